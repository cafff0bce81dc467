import json

import pytest
from aiohttp import web

from haltwire.server.listeners import listen, url_of
from tests.mcp.peers import Agent, Upstream
from tests.support import measuring


@pytest.fixture
async def upstream():
    scripted, app = Upstream(), web.Application()
    app.router.add_route("*", "/", scripted.handle)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    (listener,) = listen("127.0.0.1", 0)
    await web.SockSite(runner, listener).start()
    scripted.url = url_of(listener)
    yield scripted
    await runner.cleanup()


@pytest.fixture
def configure(tmp_path, upstream):
    """Write a policy file with the server `box`: the scripted one, unless another is described."""

    def configure(policy=None, **server):
        if "command" not in server:
            server.setdefault("url", upstream.url)
        file = {
            "schemaVersion": 1,
            "policies": [{"name": "default", **(policy or {})}],
            "mcpServers": [{"name": "box", "readOnly": ["read"], **server}],
        }
        (path := tmp_path / "haltwire.yaml").write_text(json.dumps(file))
        return str(path)

    return configure


@pytest.fixture
def gateway(upstream, start, configure):
    """Start haltwire in front of `box`, and give a client of it."""

    async def gateway(policy=None, settings=None, **server):
        file = configure(policy, **server)
        return Agent(await start(HALTWIRE_POLICY_FILE=file, **settings or {}))

    return gateway


@pytest.fixture
def user_environment(tmp_path, data_dir):
    """For a command in a process of its own, on the SQLite ledger."""
    return measuring.variables() | {"HOME": str(tmp_path), "HALTWIRE_DATA_DIR": str(data_dir)}
