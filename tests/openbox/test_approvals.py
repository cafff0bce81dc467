"""A poll names an activity, and is told yes only for what a person has approved."""

import pytest

from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import ACTIVITIES
from tests.openbox.agent import Agent, http, verdicts
from tests.support.databases import on_both
from tests.support.guarding import govern, rule


@pytest.fixture(autouse=True)
async def policy(haltwire):
    await govern(
        haltwire,
        rule("approve", name="deploys", tool="deploy"),
        rule("approve", name="posts", when='io.operation == "POST"'),
        rule("approve", name="refunds", when='prompt.contains("refund")'),
        rule("approve", name="salaries", when='result.contains("salary")'),
        redact=["email"],
    )


@on_both
async def test_a_yes_outlives_a_restart_and_can_be_read_twice(haltwire, start, agent):
    asked = await agent.tool("deploy", "a")
    waiting = await agent.poll("a")
    await haltwire.stop()
    agent.haltwire = await start()
    await agent.decide(asked)

    answers = asked, waiting, await agent.poll("a"), await agent.poll("a")
    assert verdicts(*answers) == ["require_approval"] * 2 + ["allow"] * 2
    assert {answer["approval_id"] for answer in answers} == {asked["approval_id"]}
    assert (asked["workflow_id"], asked["run_id"], asked["activity_id"]) == ("flow", "run", "a")
    assert "approval_expiration_time" not in answers[-1]


async def test_a_no_carries_the_persons_reason(agent):
    await agent.decide(await agent.tool("deploy", "a"), "deny", reason="Not on a Friday.")

    answer = await agent.poll("a")
    assert (answer["verdict"], answer["reason"]) == (
        "block",
        "A person denied it: Not on a Friday.",
    )
    assert "expired" not in answer


async def test_an_approval_that_nobody_decides_expires(haltwire, agent, clock):
    await govern(haltwire, rule("approve", tool="deploy"), budget={"seconds": 10**7})
    await agent.tool("deploy", "a")
    clock.advance(haltwire.governor.settings.approval_ttl_s + 1)

    answer = await agent.poll("a")
    assert (answer["verdict"], answer["expired"]) == ("block", True)


async def test_ids_that_have_no_approval_are_never_told_yes(haltwire, agent):
    await agent.decide(await agent.tool("deploy", "a"))
    await agent.tool("search", "b")
    blank, other = agent.in_run(""), await Agent.new(haltwire, "other")

    answers = [await agent.poll("b"), await agent.poll(""), await blank.poll("")]
    assert verdicts(*answers, await other.poll("a")) == ["block"] * 4


async def test_identical_calls_each_need_their_own_yes(agent):
    first, _ = await agent.tool("deploy", "a"), await agent.tool("deploy", "b")
    await agent.decide(first)

    assert verdicts(await agent.poll("b"), await agent.poll("a")) == ["require_approval", "allow"]


async def test_a_yes_to_a_tool_is_no_yes_to_its_io(agent):
    await agent.decide(await agent.tool("deploy", "a"))
    await agent.poll("a")
    one, two = [await agent.hook(http("https://example.com", "POST")) for _ in range(2)]

    answers = [await agent.poll("a")]
    for asked in (two, one):
        await agent.decide(asked)
        answers += [await agent.poll("a")]

    assert verdicts(*answers) == ["require_approval", "require_approval", "allow"]


async def test_a_prompt_can_be_both_masked_and_approved(agent):
    asked = await agent.model("m", "A refund for ada@example.com")
    await agent.decide(asked)

    assert asked["guardrails_result"]["redacted_input"] == [{"prompt": "A refund for [EMAIL]"}]
    assert verdicts(asked, await agent.poll("m")) == ["require_approval", "allow"]


@pytest.mark.parametrize("closing", ["activity", "run"])
async def test_an_approval_is_withdrawn_when_its_asker_closes(agent, closing):
    asked = await agent.tool("deploy", "a")
    if closing == "run":
        await agent.send("WorkflowFailed")
    else:
        await agent.end("deploy", "a", error={"type": "CancelledError"})

    assert (await agent.decide(asked)).code == "already_resolved"
    assert (await agent.poll("a"))["verdict"] == "block"


async def test_a_yes_is_void_once_its_run_is_cancelled(haltwire, agent):
    await agent.decide(await agent.tool("deploy", "a"))
    await haltwire.operator.cancel((await agent.run())["id"])

    assert (await agent.poll("a"))["verdict"] == "halt"


@pytest.mark.parametrize(("decision", "then"), [("approve", "allow"), ("deny", "block")])
async def test_the_next_model_call_waits_for_a_result_that_its_client_did_not(
    agent, decision, then
):
    await agent.tool("query", "a")
    asked = await agent.end("query", "a", result="Ada's salary")
    held = await agent.model("m")
    await agent.decide(asked, decision)

    assert held["approval_id"] == asked["approval_id"]
    assert verdicts(await agent.poll("m"), await agent.model()) == [then, then]


@on_both
async def test_an_activity_that_is_never_closed_is_forgotten(haltwire, agent, clock):
    store = haltwire.governor.store
    await agent.tool("search")

    await discard_expired(store)
    kept = await store.read(ACTIVITIES.select, "")
    clock.advance(86_401)
    await discard_expired(store)

    assert (len(kept), await store.read(ACTIVITIES.select, "")) == (1, [])
