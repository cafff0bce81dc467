"""The official client through the gateway, to the official Python server and server-everything."""

import asyncio
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
import uvicorn
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from haltwire.server.listeners import listen, url_of
from tests.mcp.peers import HERE, said
from tests.mcp.toolbox import toolbox
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.postgres import unavailable

pytestmark = on_sqlite

EVERYTHING = HERE.parents[1] / ".node/node_modules/@modelcontextprotocol/server-everything"
POLICY = {"redact": ["email"], "toolAllowlist": ["look_up", "linger", "paint"]}


async def choose(context, params):
    return ElicitResult(action="accept", content={"colour": "red", "name": "Ann"})


async def sample(context, params):
    content = TextContent(type="text", text="dark")
    return CreateMessageResult(role="assistant", content=content, model="made-up")


def connect(server, mode="auto"):
    return Client(server, mode=mode, elicitation_callback=choose, sampling_callback=sample)


def words(result):
    return " ".join(block.text for block in result.content)


@pytest.fixture
def journal(tmp_path):
    (path := tmp_path / "journal").touch()
    return path


@pytest.fixture
async def toolbox_url(journal):
    (listener,) = listen("127.0.0.1", 0)
    app = toolbox(journal).streamable_http_app()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    server.capture_signals = suppress
    serving = asyncio.create_task(server.serve([listener]))
    yield f"{url_of(listener)}/mcp"
    server.should_exit = True
    await serving


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
@pytest.mark.parametrize("way", ["http", "stdio", "wrapper", "wrapper afar"])
async def test_the_python_server_works_whole(
    toolbox_url, gateway, configure, journal, user_environment, way, mode, version
):
    program = [str(HERE / "toolbox.py"), str(journal)]
    where = {"command": sys.executable, "args": program} if way == "stdio" else {"url": toolbox_url}
    agent = await gateway(POLICY, trustHints=True, **where)
    server = agent.haltwire.url + agent.path
    if way == "wrapper afar":
        user_environment |= {"HALTWIRE_URL": agent.haltwire.url}
    if way.startswith("wrapper"):
        wrapper = ["-m", "haltwire", "mcp", "--run", "job", "--trust-hints", "--", sys.executable]
        server = StdioServerParameters(
            command=sys.executable, args=wrapper + program, env=user_environment
        )
    progress = asyncio.Queue()

    async def on_progress(done, total, message):
        progress.put_nowait(message)

    async with connect(server, mode) as client:
        assert client.protocol_version == version
        assert [tool.name for tool in (await client.list_tools()).tools] == POLICY["toolAllowlist"]
        found = await client.call_tool("look_up", {"who": "ann@example.com"})
        assert found.structured_content == {"result": "Write to [EMAIL]"}
        assert (await client.read_resource("notes://owner")).contents[0].text == "[EMAIL]"
        assert (await client.get_prompt("greeting")).messages[0].content.text == "Greet [EMAIL]"
        assert "did not run this call" in words(await client.call_tool("wipe"))

        painting = asyncio.create_task(client.call_tool("paint"))
        await agent.decide()
        assert words(await painting) == "painted dark red"

        waiting = asyncio.create_task(client.call_tool("paint"))
        await until(agent.approvals)
        waiting.cancel()
        await until(lambda: not agent.haltwire.governor.approvals.has_waiters.is_set())

        for stops, stop in enumerate(("by the client", "by the operator"), 1):
            lingering = asyncio.create_task(client.call_tool("linger", {}, None, on_progress))
            assert await progress.get() == "Calling [EMAIL]"
            if stop == "by the client":
                lingering.cancel()
            else:
                await agent.haltwire.operator.cancel("job")
                assert "it was cancelled" in words(await lingering)
            await until(lambda stops=stops: journal.read_text().count("stopped") == stops)

    assert journal.read_text().splitlines()[:3] == [
        "looked up [EMAIL]",
        "painted dark red",
        "stopped lingering",
    ]
    outcomes = [outcome for outcome in await agent.outcomes() if outcome != "input_required"]
    assert outcomes == ["ok", "ok", "withdrawn", "cancelled"]


@pytest.fixture(params=["http", "stdio"])
def everything(request, tmp_path):
    """How to describe the server in the file."""
    if not ((node := shutil.which("node")) and EVERYTHING.exists()):
        unavailable("server-everything is not installed (with node and npm: make test)")
    script = str(EVERYTHING / "dist/index.js")
    if request.param == "stdio":
        yield {"command": shutil.which("env"), "args": ["-i", node, script, "stdio"]}
        return
    command = [node, "--require", HERE / "on_loopback.cjs", script, "streamableHttp"]
    with subprocess.Popen(
        command, env={"PORT": "0"}, cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield {"url": next(line.strip() for line in process.stdout if line.startswith("http"))}
        finally:
            process.kill()


async def test_server_everything_works_whole(everything, gateway):
    tools = ["echo", "trigger-*-request", "trigger-long-running-operation", "simulate-research-*"]
    policy = {"redact": ["email"], "unattended": tools}
    agent = await gateway(policy, toolAllowlist=tools, **everything)
    steps = []

    async def on_progress(done, total, message):
        steps.append(done)

    async with connect(agent.haltwire.url + agent.path) as client:
        assert client.protocol_version == "2025-11-25"
        assert (
            words(await client.call_tool("echo", {"message": "a@example.com"})) == "Echo: [EMAIL]"
        )
        assert "get-env" not in [tool.name for tool in (await client.list_tools()).tools]
        assert "Ann" in words(await client.call_tool("trigger-elicitation-request"))
        assert "dark" in words(await client.call_tool("trigger-sampling-request", {"prompt": "?"}))
        brief = {"duration": 0.1, "steps": 2}
        await client.call_tool("trigger-long-running-operation", brief, None, on_progress)
        assert steps == [1, 2]

    hello = {"capabilities": {"tasks": {}}, "clientInfo": {"name": "test", "version": "1"}}
    await agent.open(protocolVersion="2025-11-25", **hello)
    await agent.post("notifications/initialized")
    handle = await agent.call("simulate-research-query", {"topic": "moss"}, task={"ttl": 60_000})
    report = await agent.ask("tasks/result", taskId=handle["result"]["task"]["taskId"])
    assert "moss" in said(report)
    assert await agent.outcomes(6) == ["ok"] * 4 + ["task", "ok"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_client_is_told_that_no_server_has_that_name(haltwire, mode):
    told = pytest.RaisesExc(MCPError, match="No MCP server is named 'EV'")

    with pytest.RaisesGroup(told, flatten_subgroups=True, allow_unwrapped=True):
        async with connect(f"{haltwire.url}/mcp/EV", mode):
            pass
