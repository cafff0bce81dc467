import json
from contextlib import closing

import pytest

from tests.cli.conftest import cli
from tests.riskkernel.datafile import DataFile

__all__ = ["cli"]


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    with closing(DataFile(tmp_path / "old" / "riskkernel.db")) as file:
        yield file


@pytest.fixture
def bring(cli, old, ledger):
    """Import the file, and give the report."""

    def bring(*options, **environment):
        return json.loads(cli("import", str(old.path), "--json", *options, **ledger, **environment))

    return bring
