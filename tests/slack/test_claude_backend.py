"""What the Claude Agent SDK's CLI is given, and how long it lives."""

import asyncio
import json
import subprocess
import sys

import psutil
import pytest

from haltwire.slack.backends import load_backend
from haltwire.slack.backends.protocol import Job
from haltwire.slack.transcript import Prompt, Result
from haltwire.testing import RawReply, ToolCall
from haltwire.testing import Reply as Says
from tests.support.backends import LOOK, next_reply
from tests.support.client import until

HELLO = [Prompt("Hello.")]
AGENT = """
import asyncio, pathlib, sys
from haltwire.slack.backends import load_backend
from haltwire.slack.backends.protocol import Job
from haltwire.slack.transcript import Prompt

backend = load_backend("claude-agent-sdk", pathlib.Path(sys.argv[1]))
asyncio.run(backend.carry_on(Job("test-msg", sys.argv[2], "token", "", [], [Prompt("Hi.")], None)))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private").mkdir()
    return tmp_path / "private"


@pytest.fixture
def ask(provider, folder):
    backend = load_backend("claude-agent-sdk", folder)
    return lambda transcript: next_reply(backend, "test-msg", provider.url, transcript)


def processes_in(folder):
    running = psutil.process_iter(["cwd"])
    return [each for each in running if (each.info["cwd"] or "").startswith(str(folder))]


def cli_in(folder):
    return next(each for each in processes_in(folder) if each.name() == "claude")


async def test_the_cli_inherits_nothing_and_is_gone_once_its_job_is_cancelled(
    ask, provider, folder, monkeypatch
):
    for name in ("SLACK_BOT_TOKEN", "ANTHROPIC_API_KEY", "DATABASE_URL"):
        monkeypatch.setenv(name, "canary")
    provider.script = Says(delay_s=600)
    job = asyncio.create_task(ask(HELLO))
    await until(lambda: provider.calls)

    cli = cli_in(folder)
    for process in (cli, cli.parent()):
        variables = process.environ()
        assert "canary" not in variables.values()
        assert variables["HOME"] == variables["CLAUDE_CONFIG_DIR"] == process.cwd()
        assert "the-token" not in " ".join(process.cmdline())
    job.cancel()
    await asyncio.wait([job])

    assert not processes_in(folder) and not list(folder.iterdir())


@pytest.mark.parametrize("turns", range(1, 8))
async def test_a_job_cancelled_while_its_cli_starts_calls_no_model(ask, provider, folder, turns):
    job = asyncio.create_task(ask(HELLO))
    for _ in range(turns):
        await asyncio.sleep(0)

    job.cancel()
    await asyncio.wait([job])

    assert job.cancelled() and not processes_in(folder) and not provider.calls


async def test_no_cli_waits_while_the_core_runs_a_tool(provider, folder):
    provider.script = Says("", tool_call=ToolCall("look", {}))
    seen = []

    async def answer(reply):
        seen.append((processes_in(folder), list(folder.iterdir())))

    backend = load_backend("claude-agent-sdk", folder)
    await backend.carry_on(Job("test-msg", provider.url, "token", "", [LOOK], HELLO, answer))

    assert seen == [([], [])]


async def test_killing_the_agent_ends_the_cli_and_removes_its_transcript(
    provider, folder, unmeasured
):
    provider.script = Says(delay_s=600)
    with subprocess.Popen([sys.executable, "-c", AGENT, folder, provider.url], env={}) as agent:
        try:
            await until(lambda: provider.calls, seconds=120)
            assert processes_in(folder)
        finally:
            agent.kill()

    await until(lambda: not processes_in(folder) and not provider.calls[0].is_open)
    assert not list(folder.iterdir())


async def test_a_cli_that_dies_fails_its_job(ask, provider, folder):
    provider.script = Says(delay_s=600)
    job = asyncio.create_task(ask(HELLO))
    await until(lambda: provider.calls)

    cli_in(folder).kill()

    with pytest.raises(Exception, match="CLI ended early"):
        await job


async def test_thinking_is_sent_back_and_each_request_extends_the_last_so_the_cache_holds(
    ask, provider
):
    hidden = {"type": "redacted_thinking", "data": "c2VjcmV0"}
    thought = {"type": "thinking", "thinking": "Up.", "signature": "c2lnbmVk"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {"at": "sky"}}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "role": "assistant", "model": "test-msg", "content": [], "usage": usage}
    events = [
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": hidden}),
        ("content_block_stop", {"index": 0}),
        ("content_block_start", {"index": 1, "content_block": {**thought, "signature": ""}}),
        (
            "content_block_delta",
            {"index": 1, "delta": {"type": "signature_delta", "signature": "c2lnbmVk"}},
        ),
        ("content_block_stop", {"index": 1}),
        ("content_block_start", {"index": 2, "content_block": {**use, "input": {}}}),
        (
            "content_block_delta",
            {"index": 2, "delta": {"type": "input_json_delta", "partial_json": '{"at": "sky"}'}},
        ),
        ("content_block_stop", {"index": 2}),
        ("message_delta", {"delta": {"stop_reason": "tool_use"}, "usage": usage}),
        ("message_stop", {}),
    ]
    stream = [f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n".encode() for k, v in events]
    provider.script = [RawReply(stream), Says("Blue.")]

    await ask([*HELLO, await ask(HELLO), Result("toolu_1", "look", "saw blue")])

    first, second = (call.json for call in provider.calls)
    for request in (first, second):
        assert request["messages"][-1]["content"][-1].pop("cache_control")
    assert (first["system"], first["tools"]) == (second["system"], second["tools"])
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "saw blue"}
    assert second["messages"] == [
        *first["messages"],
        {"role": "assistant", "content": [hidden, thought, use]},
        {"role": "user", "content": [result]},
    ]
