import json
from contextlib import closing

import pytest

from tests.riskkernel.datafile import DataFile


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    with closing(DataFile(tmp_path / "old" / "riskkernel.db")) as file:
        yield file


@pytest.fixture
def verify(cli, ledger):
    """Fail the test unless `audit verify` passes."""

    def verify():
        output = cli("audit", "verify", **ledger)
        assert output.startswith("Verified"), output

    return verify


@pytest.fixture
def bring(cli, old, ledger, verify):
    """Import the file, and give the report. The ledger must verify after every import."""

    def bring(*options, **environment):
        output = cli("import", str(old.path), "--json", *options, **ledger, **environment)
        verify()
        return json.loads(output)

    return bring
