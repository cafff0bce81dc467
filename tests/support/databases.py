"""Which databases a test runs on. Unless its folder or a mark says otherwise, that is both."""

import pytest

on_sqlite = pytest.mark.parametrize("ledger", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("ledger", ["postgres"], indirect=True)
on_both = pytest.mark.parametrize("ledger", ["sqlite", "postgres"], indirect=True)


def new_ledger(request, data_dir):
    """For a `ledger` fixture. It is on SQLite unless the fixture's parameter says otherwise."""
    environment = {"HALTWIRE_DATA_DIR": str(data_dir)}
    if getattr(request, "param", "") == "postgres":
        server = request.getfixturevalue("postgres")
        environment["HALTWIRE_DATABASE_URL"] = server.url(server.empty_database())
    return environment
