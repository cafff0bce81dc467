"""A test that takes `everywhere` is told on every framework. The rest need only one."""

import pytest

from haltwire.testing.slack import Screenplay
from tests.support.backends import BACKENDS
from tests.support.stage import Stage
from tests.support.workspaces import commit


@pytest.fixture
def ledger(data_dir):
    return {"HALTWIRE_DATA_DIR": str(data_dir), "HALTWIRE_DRAIN_SECONDS": "0"}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Shared: do not change it."""
    files = {"shop.py": b"total = 1\n", "AGENTS.md": b"Prices are in cents.\n"}
    return commit(tmp_path_factory.mktemp("shop"), files)


@pytest.fixture
def model(provider):
    provider.script = Screenplay()
    return provider.script


@pytest.fixture
async def stage(slack, model, haltwire, tmp_path, shop):
    stage = Stage(slack, model, haltwire, tmp_path / "slack", shop, "pydantic-ai")
    yield stage
    await stage.drop()


@pytest.fixture(params=BACKENDS)
def everywhere(request, stage):
    stage.backend = request.param
    return stage
