import json
import os
import sys

import pytest

from tests.support import measuring
from tests.support.books import audit, connect
from tests.support.providers import pointed_at
from tests.support.shell import Shell


@pytest.fixture
def shell(provider, data_dir, tmp_path):
    (data_dir / "prices.json").write_text(json.dumps(provider.prices))
    (home := tmp_path / "home").mkdir()
    variables = {
        **measuring.variables(),
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin",
        "HALTWIRE_DATA_DIR": str(data_dir),
        **pointed_at(provider),
    }
    shell = Shell(home, variables)
    with shell.started:
        yield shell
    with connect(variables) as db:
        audit(db, settled=False)
