import pytest

from tests.support.shell import Shell


@pytest.fixture
def shell(tmp_path, ledger):
    shell = Shell(tmp_path, {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), **ledger})
    with shell.started:
        yield shell


@pytest.fixture
def ledger(request, data_dir):
    """SQLite, unless a test is marked with `on_both_databases`."""
    environment = {"HALTWIRE_DATA_DIR": str(data_dir)}
    if getattr(request, "param", "") == "postgres":
        server = request.getfixturevalue("postgres")
        environment["HALTWIRE_DATABASE_URL"] = server.url(server.empty_database())
    return environment
