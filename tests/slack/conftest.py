import pytest

from haltwire.testing.slack import Slack


@pytest.fixture
async def slack():
    async with Slack() as slack:
        yield slack
