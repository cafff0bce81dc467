import os

import pytest
from aiohttp import test_utils

from tests.adapters.agent_rt.rig import Relay, Rig
from tests.openbox.agent import new_token


@pytest.fixture(autouse=True)
def no_settings_of_the_developers(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENBOX_", "TRACELOOP_", "AGENT_RT_", "HALTWIRE_")):
            monkeypatch.delenv(name)


@pytest.fixture
def ledger(data_dir):
    """SQLite alone: these are tests of a client."""
    return {"HALTWIRE_DATA_DIR": str(data_dir)}


@pytest.fixture(params=["haltwire", "openbox"])
def back_end(request):
    return request.param


@pytest.fixture
async def relay(haltwire):
    relay = Relay(haltwire)
    async with test_utils.RawTestServer(relay.serve) as server:
        relay.url = str(server.make_url(""))
        yield relay


@pytest.fixture
async def rig(back_end, haltwire, relay):
    yield (rig := Rig(back_end, haltwire, relay, await new_token(haltwire)))
    await rig.close()
