import pytest

from tests.openbox.agent import Agent
from tests.support.databases import new_ledger


@pytest.fixture
def ledger(request, data_dir):
    """SQLite, unless the test asks for both databases with `on_both`."""
    return new_ledger(request, data_dir)


@pytest.fixture
async def agent(haltwire):
    return await Agent.new(haltwire)
