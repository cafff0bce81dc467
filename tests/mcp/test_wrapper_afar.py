"""`haltwire mcp` with a key and no ledger: who may use the daemon, and what ends it."""

import asyncio
import gc
import json
import sys
from asyncio.subprocess import PIPE

import psutil
import pytest
from aiohttp import WSMsgType, web

from haltwire.runtime.mcp.child import Child
from haltwire.wire.wrapping import PATH
from tests.mcp.peers import SERVER, call, said
from tests.support.client import until
from tests.support.databases import on_sqlite

OPENING = {"name": "cat:0123abcd", "runId": "", "parentId": "", "policy": "", "readOnly": []}


class Wrapper:
    def __init__(self, process):
        self.process = process

    def say(self, line):
        self.process.stdin.write(line.encode())

    async def hear(self):
        return json.loads(await asyncio.wait_for(self.process.stdout.readline(), 30))

    async def ask(self, id, tool):
        self.say(call(id, tool))
        return await self.hear()

    async def complaint(self):
        """Its last line, once it has failed by itself."""
        errors = await asyncio.wait_for(self.process.stderr.read(), 30)
        assert await self.process.wait() == 1
        return errors.decode().splitlines()[-1]


@pytest.fixture
async def wrap(tmp_path):
    started = []

    async def wrap(url, key, *options, server=SERVER):
        command = sys.executable, "-m", "haltwire", "mcp", "--read-only", "read", *options
        env = {"HOME": str(tmp_path / "afar"), "HALTWIRE_URL": url, "HALTWIRE_KEY": key}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), PIPE)
        process = await asyncio.create_subprocess_exec(
            *command, "--", *server, env=env | {"COPY": key}, limit=2**26, **pipes
        )
        started.append(process)
        return Wrapper(process)

    yield wrap
    for process in started:
        await process.communicate(b"")
    assert not (tmp_path / "afar").exists()


def key_of(client):
    return client.headers["X-Haltwire-Key"]


async def test_calls_are_recorded_under_the_key_in_a_run_that_ends_with_the_client(haltwire, wrap):
    agent = await haltwire.new_key("ann")
    wrapper = await wrap(haltwire.url, key_of(agent))

    seen = (await wrapper.ask(1, "read"))["result"]["structuredContent"]["env"]
    wrapper.process.stdin.close()

    assert await wrapper.process.wait() == 0
    assert key_of(agent) not in json.dumps(seen)
    (run,) = (await agent.get("/v1/runs")).json
    (recorded,) = (await agent.get(f"/v1/runs/{run['id']}/tool-calls")).json
    assert (run["key"], run["status"], recorded["tool"]) == ("ann", "completed", "read")


@on_sqlite
async def test_large_messages_cross_in_both_directions_at_once(haltwire, wrap):
    wrapper, message = await wrap(haltwire.url, ""), json.loads(call(1, "read"))
    message["params"]["arguments"] = {"text": "words " * 900_000}

    for id in range(4):
        wrapper.say(json.dumps(message | {"id": id}) + "\n")
    answers = [await wrapper.hear() for _ in range(4)]

    assert [answer["id"] for answer in answers] == [0, 1, 2, 3]
    assert answers[-1]["result"]["structuredContent"]["params"] == message["params"]


@on_sqlite
async def test_a_cancel_withdraws_only_its_own_clients_call(haltwire, wrap):
    one, two = [await wrap(haltwire.url, "", "--run", "job") for _ in range(2)]
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    one.say(call(1, "write"))
    (approval,) = await until(lambda: pending(haltwire))

    two.say(json.dumps(cancel) + "\n")
    await two.ask(2, "read")
    await haltwire.operator.post("/v1/runs/job/approve", approvalId=approval, decision="approve")

    assert "structuredContent" in (await one.hear())["result"]


async def has_ended(haltwire):
    return [run["status"] for run in (await haltwire.get("/v1/runs")).json] == ["completed"]


async def pending(haltwire):
    return [each["id"] for each in (await haltwire.operator.get("/v1/approvals")).json]


@on_sqlite
async def test_an_agents_choice_of_bundle_spares_it_no_approval(start, wrap, tmp_path):
    file = {"schemaVersion": 1, "policies": [{"name": "loose", "unattended": ["write"]}]}
    (path := tmp_path / "file").write_text(json.dumps(file))
    haltwire = await start(HALTWIRE_POLICY_FILE=str(path), HALTWIRE_MCP_APPROVAL_TIMEOUT="1")
    wrapper = await wrap(haltwire.url, "", "--policy", "loose")

    assert "approval" in said(await wrapper.ask(1, "write"))
    assert len(await pending(haltwire)) == 1


@on_sqlite
@pytest.mark.parametrize("ending", ["revoked", "shut down"])
async def test_without_the_daemon_the_server_is_stopped(haltwire, wrap, ending):
    wrapper = await wrap(haltwire.url, key_of(await haltwire.new_key("ann")))
    pid = (await wrapper.ask(1, "read"))["result"]["structuredContent"]["pid"]

    if ending == "revoked":
        await haltwire.operator.request("DELETE", "/v1/keys/ann")
        wrapper.say(call(2, "read"))
    else:
        await haltwire.stop()

    cause = "key is not valid" if ending == "revoked" else "shutting down"
    assert cause in await wrapper.complaint()
    assert await wrapper.process.stdout.read() == b"" and not psutil.pid_exists(pid)


async def test_so_it_is_if_the_daemon_dies(spawn, wrap):
    daemon = spawn()
    wrapper = await wrap(daemon.url, "")
    pid = (await wrapper.ask(1, "read"))["result"]["structuredContent"]["pid"]

    daemon.kill()

    assert "was lost" in await wrapper.complaint() and not psutil.pid_exists(pid)


@on_sqlite
async def test_a_wrapper_that_is_killed_leaves_no_run_open_and_no_call_waiting(haltwire, wrap):
    wrapper = await wrap(haltwire.url, "")
    wrapper.say(call(1, "write"))
    await until(lambda: pending(haltwire))

    wrapper.process.kill()

    await until(lambda: has_ended(haltwire))
    assert not haltwire.governor.approvals.has_waiters.is_set()


@on_sqlite
async def test_whoever_is_refused_starts_no_server(haltwire, wrap, tmp_path):
    ann, bob = await haltwire.new_key("ann"), await haltwire.new_key("bob")
    approver, run = await haltwire.new_key("pat", role="approver"), await ann.new_run()
    touching = "/bin/sh", "-c", f": > {tmp_path}/started"

    for key, cause in (
        ("", "needs a key"),
        (key_of(approver), "Set HALTWIRE_KEY to a key with the agent role"),
        (key_of(bob), "is not this key's"),
    ):
        wrapper = await wrap(haltwire.url, key, "--run", run, server=touching)
        assert cause in await wrapper.complaint()
    assert not (tmp_path / "started").exists()


@on_sqlite
async def test_idle_wrappers_take_no_calls_place_and_are_limited_apart(start, wrap):
    haltwire = await start(HALTWIRE_MAX_CALLS="2")
    wrappers = [await wrap(haltwire.url, "") for _ in range(2)]
    await until(lambda: has_runs(haltwire, 2))

    for wrapper in wrappers:
        assert "structuredContent" in (await wrapper.ask(1, "read"))["result"]
    assert "Close some clients" in await (await wrap(haltwire.url, "")).complaint()


async def has_runs(haltwire, count):
    return len((await haltwire.get("/v1/runs")).json) == count


@on_sqlite
async def test_a_client_that_reads_late_loses_no_answer(start, wrap):
    haltwire = await start(HALTWIRE_DRAIN_SECONDS="5")
    wrapper, message = await wrap(haltwire.url, ""), json.loads(call(1, "read"))
    message["params"]["arguments"] = {"text": "words " * 40_000}
    wrapper.process.stdout._transport.pause_reading()

    for id in range(6):
        wrapper.say(json.dumps(message | {"id": id}) + "\n")
    wrapper.process.stdin.close()
    await until(lambda: has_ended(haltwire))

    wrapper.process.stdout._transport.resume_reading()
    assert ["structuredContent" in (await wrapper.hear())["result"] for _ in range(6)] == [True] * 6


@on_sqlite
async def test_a_line_that_is_too_long_is_named_as_the_cause(haltwire, wrap):
    endless = f"import sys; input(); sys.stdout.write('x' * {2**26 + 9}); input()"
    wrapper = await wrap(haltwire.url, "", server=(sys.executable, "-c", endless))

    assert "a message of over 64 MiB" in said(await wrapper.ask(1, "read"))


@on_sqlite
async def test_nothing_of_a_wrapper_is_kept_once_it_has_gone(haltwire, wrap):
    def children():
        gc.collect()
        return sum(isinstance(each, Child) for each in gc.get_objects())

    before, wrapper = children(), await wrap(haltwire.url, "", "--trust-hints")
    wrapper.say(call(1, "write"))
    await until(lambda: pending(haltwire))
    assert children() == before + 1

    await wrapper.process.communicate(b"")

    await until(lambda: children() == before, seconds=10)


@pytest.mark.parametrize(
    ("status", "cause"), [(307, "with status 307"), (404, "Upgrade that daemon")]
)
async def test_what_is_no_daemon_is_named_and_not_followed(upstream, wrap, status, cause):
    async def point_elsewhere(request):
        return web.Response(status=status, headers={"Location": upstream.url})

    runner = web.ServerRunner(web.Server(point_elsewhere))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    wrapper = await wrap("http://{}:{}".format(*runner.addresses[0]), "hw_key_made-up")

    assert cause in await wrapper.complaint() and not upstream.seen
    await runner.cleanup()


@on_sqlite
@pytest.mark.parametrize(
    ("opening", "then", "cause"),
    [
        ({"name": "box"}, [], "not valid"),
        ({"parentId": "theirs"}, [], "no run 'theirs'"),
        ({}, [b"?"], "not what `haltwire mcp` would send"),
        ({}, [b"c", b"c{}"], "not what `haltwire mcp` would send"),
    ],
)
async def test_the_daemon_takes_nothing_on_a_wrappers_word(haltwire, opening, then, cause):
    ann, bob = await haltwire.new_key("ann"), await haltwire.new_key("bob")
    await bob.post("/v1/runs", id="theirs")
    first = json.dumps(OPENING | {"trustsHints": False} | opening).encode()

    async with haltwire.session.ws_connect(haltwire.url + PATH, headers=ann.headers) as socket:
        for frame in (b"o" + first, *then):
            await socket.send_bytes(frame)
        frames = [each.data async for each in socket if each.type is WSMsgType.BINARY]

    assert frames[-1][:1] == b"e" and cause in json.loads(frames[-1][1:])["message"]
