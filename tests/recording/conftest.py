import pytest

from haltwire.runtime.recording import cue
from haltwire.testing import Reply
from tests.guarding.conftest import hang_ups_are_noticed_soon
from tests.mcp.conftest import configure, upstream
from tests.run.conftest import shell
from tests.support.control import open_run

__all__ = ["configure", "hang_ups_are_noticed_soon", "shell", "upstream"]


@pytest.fixture(autouse=True)
def waits_are_short(monkeypatch):
    monkeypatch.setattr(cue, "LOOK_S", 0.02)


@pytest.fixture
def numbered(provider):
    """Each reply says which live call it answers."""
    provider.script = lambda received: Reply(f"reply{len(provider.calls)}")


@pytest.fixture
async def run(haltwire, numbered):
    return await open_run(haltwire, record=True, budget={"dollars": 1})
