import pytest

from tests.openbox.agent import Agent


@pytest.fixture
def ledger(request, data_dir):
    """SQLite, unless the test asks for both databases with `on_both`."""
    environment = {"HALTWIRE_DATA_DIR": str(data_dir)}
    if getattr(request, "param", "") == "postgres":
        server = request.getfixturevalue("postgres")
        environment["HALTWIRE_DATABASE_URL"] = server.url(server.empty_database())
    return environment


@pytest.fixture
async def agent(haltwire):
    return await Agent.new(haltwire)
