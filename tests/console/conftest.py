import pytest

from tests.support.databases import new_ledger
from tests.support.shell import Shell


@pytest.fixture
def shell(tmp_path, ledger):
    shell = Shell(tmp_path, {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), **ledger})
    with shell.started:
        yield shell


@pytest.fixture
def ledger(request, data_dir):
    """SQLite, unless a test is marked with `on_both`."""
    return new_ledger(request, data_dir)
