"""Steps that are done once, across restarts."""

import json
import subprocess
import sys
from pathlib import Path

import openai
import pytest

from haltwire import AsyncClient, Halted, Unfinished, tool
from haltwire.testing import Reply
from tests.support.databases import on_sqlite

EXAMPLE = Path(__file__).parents[2] / "examples" / "release.py"


def fail():
    raise ConnectionError


async def test_a_run_opened_again_skips_what_it_has_finished(client):
    done = []

    async def count(what, *, times):
        done.append(what)
        return {"pair": (what, times), 1: None}

    for _ in range(2):
        async with client.run(id="job") as run:
            assert await run.once("a", count, "x", times=2) == {"pair": ["x", 2], "1": None}
            assert await run.once("nothing", done.append, "y") is None
    async with client.run(id="another") as run:
        await run.once("a", count, "z", times=1)

    assert done == ["x", "y", "z"]


async def test_a_step_that_never_finished_is_reported_unless_it_is_safe_to_repeat(client):
    async with client.run() as run:
        for name in ("charge", "fetch"):
            with pytest.raises(ConnectionError):
                await run.once(name, fail)

        with pytest.raises(Unfinished, match=r"run\.forget\('charge'\)") as doubt:
            await run.once("charge", pytest.fail)
        assert await run.once("fetch", lambda: 1, repeatable=True) == 1
        assert await run.once("fetch", pytest.fail, repeatable=True) == 1
        await run.forget("charge")
        assert await run.once("charge", lambda: 2) == 2

    assert doubt.value.name == "charge"


@on_sqlite
@pytest.mark.parametrize(
    ("result", "words"),
    [({1, 2}, "Return plain data"), (float("inf"), "Return plain data"), ("x" * 2**20, "MiB")],
    ids=["a set", "infinity", "too large"],
)
async def test_a_result_that_cannot_be_stored_is_not_lost(client, result, words):
    async with client.run() as run:
        with pytest.raises(Unfinished, match=words) as error:
            await run.once("notes", lambda: result)

    assert error.value.result is result


@on_sqlite
async def test_a_halted_run_gives_what_it_has_stored_and_begins_nothing(client, operator):
    async def last_straw(run):
        await run.cancel()
        return "paid for"

    async with client.run(id="job") as run:
        assert await run.once("first", last_straw, run) == "paid for"

    async with client.run(id="job") as run:
        for _ in range(2):  # Before the halt is latched, and after.
            assert await run.once("first", pytest.fail) == "paid for"
            with pytest.raises(Halted):
                await run.once("second", pytest.fail)


async def test_a_reply_that_was_cut_short_is_never_stored_as_finished(client, provider):
    async def write(parent):
        async with parent.child() as run, openai.AsyncOpenAI(**run.openai_options()) as model:
            messages = [{"role": "user", "content": "Write"}]
            reply = await model.chat.completions.create(model="test-chat", messages=messages)
        return reply.choices[0].message.content

    async with client.run(dollars=0.02) as run:
        assert await run.once("short", write, run) == "ok"
        provider.script = Reply(output_tokens=100_000)
        with pytest.raises(Unfinished, match="cut short") as error:
            await run.once("long", write, run)

        assert error.value.result.startswith("word word")
        assert await run.once("short", write, run) == "ok"
        with pytest.raises(Unfinished, match="never finished"):
            await run.once("long", write, run)


@on_sqlite
async def test_a_tool_as_a_step_is_approved_once_and_not_begun_while_it_waits(client, operator):
    class Cluster:
        deployed = 0

        @tool(timeout=0.01)
        def deploy(self, to):
            self.deployed += 1
            return to

    cluster = Cluster()
    async with client.run() as run:
        with pytest.raises(Exception, match="nobody approved it"):
            await run.once("deploy", cluster.deploy, "prod")
        await operator.approve(*await operator.approvals())

        assert [await run.once("deploy", cluster.deploy, "prod") for _ in "12"] == ["prod"] * 2
        assert (cluster.deployed, await operator.approvals()) == (1, [])


async def test_a_program_killed_while_it_waits_finishes_without_paying_or_asking_twice(
    ledger, provider, data_dir, tmp_path, monkeypatch
):
    provider.prices = {"gpt-4o-mini": {"inputPerM": 2, "outputPerM": 10}}
    provider.script = Reply("Faster, and safer.")
    (data_dir / "prices.json").write_text(json.dumps(provider.prices))
    own = {"HOME": str(tmp_path), "OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": "no"}
    for name, value in ledger.items():
        monkeypatch.setenv(name, value)

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, EXAMPLE], env=own | ledger, cwd=tmp_path, **pipes)

    async with AsyncClient() as operator:
        with start() as program:
            waiting = program.stderr.readline()
            program.kill()
        (asked,) = await operator.approvals()
        with start() as program:
            assert program.stderr.readline() == waiting
            await operator.approve(asked)
            said, _ = program.communicate()
        run = await operator.status(asked.run_id)

    assert asked.id in waiting
    assert (program.returncode, said) == (0, "Deploying 1.2: Faster, and safer.\n")
    assert (run.status, len(provider.calls)) == ("completed", 1)
    assert run.usage.dollars == float(provider.bill)
