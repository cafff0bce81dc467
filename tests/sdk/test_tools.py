"""`@haltwire.tool`, and asking for approval."""

import asyncio
import threading
from pathlib import Path

import openai
import pydantic
import pytest

from haltwire import ApprovalTimeout, AsyncClient, Blocked, Denied, Halted, NoRun, tool
from haltwire.sdk.gate import gate_of
from haltwire.testing import Reply, ToolCall
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule


@pytest.fixture
def done():
    return []


@pytest.fixture
def deploy(done):
    @tool
    async def deploy(to: str, force: bool = False) -> str:
        done.append(to)
        return f"Deployed to {to}."

    return deploy


async def tool_calls(operator, run):
    await run.status()
    return await operator.request("GET", f"/v1/runs/{run.id}/tool-calls")


async def test_a_tool_with_a_side_effect_waits_for_a_person_and_runs_once(
    client, operator, deploy, done
):
    async with client.run() as run:
        deploying = asyncio.create_task(deploy("prod"))
        (asked,) = await operator.approvals(wait=30)
        assert (asked.tool, asked.args, done) == ("deploy", {"to": "prod", "force": False}, [])

        await operator.approve(asked, by="Ada")

        assert (await deploying, done) == ("Deployed to prod.", ["prod"])
        assert (await operator.approval(asked.id)).on_behalf_of == "Ada"
    events = await operator.request("GET", f"/v1/runs/{run.id}/events")
    assert [e["detail"]["outcome"] for e in events if e["kind"] == "tool_result"] == ["ok"]


@on_sqlite
async def test_a_denied_tool_never_runs_and_the_run_goes_on(client, operator, deploy, done):
    async with client.run() as run:
        deploying = asyncio.create_task(deploy("prod"))
        await operator.deny(*await operator.approvals(wait=30), "Not on a Friday.", by="Ada")

        with pytest.raises(Denied, match=r"a person denied it\. Not on a Friday\.") as denial:
            await deploying
        assert await run.step() == 1

    assert (denial.value.tool, denial.value.decided_by, done) == ("deploy", "Ada", [])


@on_sqlite
async def test_rules_see_each_argument_by_name_however_it_is_passed(client, haltwire, operator):
    class Target(pydantic.BaseModel):
        host: str

    class Shell:
        @tool(name="shell", side_effect="read")
        def run(self, command, *rest, cwd=Path("/srv"), **more):
            return command

    await govern(haltwire, rule("block", when='args.command == "rm"', reason="Keep the files."))

    async with client.run() as run:
        more = {"target": Target(host="db"), "lock": threading.Lock()}
        assert await asyncio.to_thread(Shell().run, "ls", "-l", **more) == "ls"
        with pytest.raises(Blocked, match="Keep the files") as blocked:
            await asyncio.to_thread(Shell().run, command="rm")
        first, _ = await tool_calls(operator, run)

    assert (type(blocked.value), blocked.value.tool) == (Blocked, "shell")
    assert first["arguments"] == {
        "command": "ls",
        "rest": ["-l"],
        "cwd": "/srv",
        "target": {"host": "db"},
        "lock": "<lock>",
    }


async def test_outside_a_run_a_tool_does_not_run(deploy, done):
    with pytest.raises(NoRun, match=r"with haltwire\.run"):
        await deploy("prod")
    assert done == []


def test_a_side_effect_that_is_not_given_by_name_is_refused():
    with pytest.raises(TypeError, match="options by name"):
        tool("read")


@on_sqlite
async def test_a_wait_that_times_out_leaves_the_approval_for_the_next_try(client, operator, deploy):
    async with client.run(approval_timeout=0.01):
        with pytest.raises(ApprovalTimeout) as late:
            await deploy("prod")
        await operator.approve(await operator.approval(late.value.approval_id))

        assert await deploy("prod") == "Deployed to prod."
        with pytest.raises(ApprovalTimeout):
            await deploy("prod")


@on_sqlite
async def test_a_program_can_ask_now_and_come_back_for_the_answer(client, operator):
    run = await client.open_run()

    assert await run.ask("read", side_effect="read") is None
    asked = await run.ask("merge", {"branch": "main"})
    await operator.approve(asked)
    answer = await run.ask("merge", {"branch": "main"})

    assert (asked.status, answer.id, answer.status) == ("pending", asked.id, "approved")


@on_sqlite
async def test_a_cancel_ends_a_wait_as_a_halt(client, operator, deploy, done):
    async with client.run() as run:
        deploying = asyncio.create_task(deploy("prod"))
        await operator.approvals(wait=30)
        await operator.cancel(run.id)

        with pytest.raises(Halted) as halt:
            await deploying

    assert (halt.value.reason, done) == ("cancelled", [])


@on_sqlite
async def test_an_approval_that_expires_is_a_denial(client, operator, deploy, clock):
    async with client.run():
        deploying = asyncio.create_task(deploy("prod"))
        await operator.approvals(wait=30)
        clock.advance(8 * 24 * 3600)

        with pytest.raises(Denied, match="expired"):
            await deploying


@on_sqlite
async def test_a_report_that_is_lost_hides_neither_a_result_nor_an_error(client, haltwire, caplog):
    @tool(side_effect="none")
    async def work(fails):
        await haltwire.stop()
        return 1 / (not fails)

    async with client.run(on_unreachable="allow"):
        assert await work(fails=False) == 1
        with pytest.raises(ZeroDivisionError):
            await work(fails=True)

    assert caplog.text.count("was lost") == 1


@on_sqlite
async def test_the_same_call_with_the_same_result_halts_at_the_repeat_limit(client, haltwire, done):
    await govern(haltwire, repeatLimit=3)

    @tool(side_effect="read")
    async def poll():
        done.append(1)
        return min(len(done), 3)

    with pytest.raises(Halted, match="same result 3 times") as halt:
        async with client.run():
            for _ in range(10):
                await poll()

    assert (halt.value.reason, len(done)) == ("policy_halt", 5)


async def propose(run, provider, to):
    """Have the model propose a deployment, through the proxy."""
    provider.script = Reply("", tool_call=ToolCall("deploy", {"to": to}))
    async with openai.AsyncOpenAI(**run.openai_options()) as model:
        messages = [{"role": "user", "content": "Ship it"}]
        await model.chat.completions.create(model="test-chat", messages=messages)


async def test_a_call_that_a_person_let_through_the_proxy_is_not_asked_about_again(
    client, haltwire, operator, provider, deploy, done
):
    await govern(haltwire, rule("approve", tool="deploy"))

    async with client.run(approval_timeout=0.01) as run:
        proposing = asyncio.create_task(propose(run, provider, "prod"))
        await operator.approve(*await operator.approvals(wait=30))
        await proposing

        with pytest.raises(ApprovalTimeout):
            await deploy("prod", force=True)
        await deploy("prod")
        with pytest.raises(ApprovalTimeout):
            await deploy("prod")

    assert done == ["prod"]


@on_sqlite
async def test_a_call_that_both_doors_see_counts_once_and_its_side_effect_still_asks(
    client, haltwire, provider, deploy
):
    await govern(haltwire, rule("block", tool="deploy", when='"deploy" in run.tools'))

    async with client.run(approval_timeout=0.01) as run:
        await propose(run, provider, "prod")
        await gate_of().check_tool("deploy", {"to": "prod"})
        with pytest.raises(Blocked, match="blocked the tool"):
            await gate_of().check_tool("deploy", {"to": "prod"})

    async with client.run(approval_timeout=0.01) as run:
        await propose(run, provider, "prod")
        with pytest.raises(ApprovalTimeout):
            await deploy("prod")


@on_sqlite
async def test_a_call_with_a_secret_in_it_counts_once_too(client, haltwire, provider):
    await govern(haltwire, rule("block", tool="deploy", when='"deploy" in run.tools'))
    to = "postgres://ann:hunter2@db/shop"

    async with client.run() as run:
        await propose(run, provider, to)
        await gate_of().check_tool("deploy", {"to": to})
        with pytest.raises(Blocked, match="blocked the tool"):
            await gate_of().check_tool("deploy", {"to": to})


@on_sqlite
async def test_a_tool_can_take_a_mapping_whose_keys_are_numbers(client, operator):
    async with client.run() as run:
        await run.ask("order", {"amounts": {7: 2}})

        assert [asked.args for asked in await operator.approvals()] == [{"amounts": {"7": 2}}]


@on_sqlite
async def test_a_wait_for_a_person_outlasts_a_restart(ledger, spawn, deploy, done, caplog):
    daemon = spawn(**ledger, HALTWIRE_OPERATOR_TOKEN="the-operators-own-token")
    daemon.environment["HALTWIRE_PORT"] = daemon.url.rpartition(":")[2]

    async with AsyncClient(daemon.url, "the-operators-own-token") as operator, operator.run():
        deploying = asyncio.create_task(deploy("prod"))
        (asked,) = await operator.approvals(wait=30)
        await until(lambda: f"`haltwire approvals show {asked.id}`" in caplog.text)
        await asyncio.to_thread(daemon.stop)
        await asyncio.to_thread(daemon.start)
        await operator.approve(asked)
        await deploying

    assert done == ["prod"]
