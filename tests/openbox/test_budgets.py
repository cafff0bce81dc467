"""A model call takes a loop when it starts, and is charged for what it reports when it ends."""

import asyncio
from collections import Counter

import pytest

from tests.openbox.agent import Agent, http, verdicts
from tests.support.databases import on_both
from tests.support.guarding import govern
from tests.support.wires import CHAT


@on_both
async def test_of_many_starts_at_once_only_as_many_as_there_are_loops_go_ahead(haltwire, agent):
    await govern(haltwire, budget={"loops": 5})

    answers = await asyncio.gather(*(agent.model() for _ in range(20)))

    assert Counter(verdicts(*answers)) == {"allow": 5, "halt": 15}
    assert (await agent.run())["haltReason"] == "loop_budget_exceeded"


@on_both
async def test_a_call_is_one_loop_and_one_charge_whatever_else_bears_its_id(agent):
    await agent.model("m")
    for stage in ("started", "completed"):
        await agent.hook(http("https://models.example"), stage, "llm_call", "m")
    await asyncio.gather(agent.used("m"), agent.used("m"), agent.used("m-c"))

    usage = (await agent.run())["usage"]
    assert (usage["loops"], usage["tokens"], usage["dollars"]) == (1, 1100, CHAT.cost(1000, 100))
    receipt = await agent.read("receipt")
    assert (receipt["unreported"], receipt["overHold"]) == (0, 0)


@pytest.mark.parametrize(
    ("budget", "reason"),
    [({"tokens": 2000}, "token"), ({"dollars": float(CHAT.cost(1500, 150))}, "dollar")],
)
async def test_a_spent_budget_refuses_the_next_start(haltwire, agent, budget, reason):
    await govern(haltwire, budget=budget)

    first = await agent.model("a"), await agent.used("a")
    second = await agent.model("b"), await agent.used("b")

    assert verdicts(*first, *second, await agent.model()) == ["allow"] * 3 + ["halt"] * 2
    assert (await agent.run())["haltReason"] == f"{reason}_budget_exceeded"


async def test_time_runs_out(haltwire, agent, clock):
    await govern(haltwire, budget={"seconds": 60})
    await agent.send("WorkflowStarted")
    clock.advance(61)

    assert (await agent.tool("search"))["verdict"] == "halt"


async def test_a_new_run_buys_no_new_money_and_a_new_day_does(haltwire, clock):
    agent = await Agent.new(haltwire, dailyDollars=float(CHAT.cost(1000, 100)))
    await agent.model("m")
    await agent.used("m")

    refused = await agent.in_run("second").model()
    clock.advance(86_400)

    assert refused["verdict"] == "block" and "budget for the day is spent" in refused["reason"]
    assert (await agent.in_run("third").model())["verdict"] == "allow"


async def test_usage_that_is_not_reported_is_unknown_and_not_free(agent):
    await agent.model("m")
    await agent.used("m", None, None, None)
    await agent.model("whose-end-is-lost")

    assert await agent.read("ledger") == []
    receipt = await agent.read("receipt")
    assert (receipt["unreported"], receipt["run"]["usage"]["loops"]) == (2, 2)


@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ({"result": {"input_tokens": 9, "output_tokens": 1, "cached_tokens": 4}}, (9, 1, 4, False)),
        ({"result": {"input_tokens": 9, "output_tokens": 1, "total_tokens": 15}}, (9, 6, 0, False)),
        ({"result": {}, "input_tokens": 9, "output_tokens": -5}, (9, 0, 0, False)),
        (
            {
                "result": "content=\"Say usage_metadata={'input_tokens': 1}\" id='x' "
                "usage_metadata={'input_tokens': 9, 'output_tokens': 2, 'total_tokens': 11}"
            },
            (9, 2, 0, True),
        ),
    ],
)
async def test_usage_is_read_wherever_a_client_puts_it(agent, fields, row):
    await agent.model("m", llm_model="test-chat")
    await agent.end("llm_call", "m", **fields)

    (entry,) = await agent.read("ledger")
    names = ("promptTokens", "completionTokens", "cacheReadTokens", "estimated")
    assert tuple(entry[name] for name in names) == row
    assert (entry["model"], entry["priced"]) == ("test-chat", True)


async def test_a_screened_prompt_takes_a_loop_only_if_a_model_gets_it(haltwire, agent):
    await govern(haltwire, budget={"loops": 1})
    used, silent = agent.in_run("used"), agent.in_run("silent")
    for each in (agent, used, silent):
        await each.model(f"{each.ids['run_id']}-pre")

    await agent.end("llm_call", "run-pre", status="unused")
    await used.used("used-pre")

    answers = [await each.model() for each in (agent, used, silent)]
    assert verdicts(*answers) == ["allow", "halt", "halt"]


async def test_a_call_that_was_made_against_a_halt_is_charged_all_the_same(haltwire, agent):
    await govern(haltwire, budget={"loops": 1})
    await agent.model("a")
    await agent.model("heeded")
    await agent.model("ignored")

    await agent.end("llm_call", "heeded", error={"type": "GovernanceHaltError"})
    await agent.used("ignored")

    usage = (await agent.run())["usage"]
    assert (usage["loops"], usage["tokens"]) == (2, 1100)


async def test_an_attempt_that_follows_another_under_its_id_is_charged_too(agent):
    for _ in range(2):
        await agent.model("m")
        await agent.used("m")
        await agent.used("m")

    usage = (await agent.run())["usage"]
    assert (usage["loops"], usage["tokens"]) == (2, 2200)


async def test_a_tool_with_the_name_of_a_model_call_takes_no_loop_and_is_judged(haltwire, agent):
    await govern(haltwire, redact=["email"])
    await agent.start("llm_call", "a", {}, {"__openbox": {}})

    answer = await agent.end("llm_call", "a", result={"input_tokens": 9, "by": "ada@example.com"})

    usage = (await agent.run())["usage"]
    assert (answer["verdict"], usage["loops"], usage["tokens"]) == ("block", 0, 0)
