"""No model reads a result or an earlier turn that policy has not passed, whatever is lost."""

import pytest

from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import CONVERSATIONS
from tests.openbox.agent import Agent, broken, verdicts
from tests.support.databases import on_both
from tests.support.guarding import govern, rule

EMAIL = "ada@example.com"


@pytest.fixture
async def agent(haltwire):
    await govern(haltwire, redact=["email"])
    agent = await Agent.new(haltwire)
    agent.engine = "langchain"
    return agent


@on_both
async def test_a_result_that_one_daemon_could_not_judge_stops_the_model_at_all(
    agent, start, ledger
):
    await agent.tool("query", "a")
    await agent.tool("query", "b")
    await agent.end("query", "a", result="Ada")
    with broken(ledger):
        await agent.end("query", "b", result="Ada")
    agent.haltwire = await start()

    refused = await agent.model()
    await agent.end("query", "b", result="Ada")

    assert "has not reached haltwire" in refused["reason"]
    assert verdicts(refused, await agent.model()) == ["block", "allow"]


@pytest.mark.parametrize(
    "bundle",
    [
        {"redact": ["email"], "mode": "watch"},
        {"rules": [rule("block", tool="other", stage="result")]},
    ],
)
async def test_a_lost_result_that_no_rule_could_stop_holds_nothing_up(haltwire, agent, bundle):
    await haltwire.operator.post("/v1/policies", name="default", **bundle)
    await agent.tool("query")

    assert (await agent.model(unjudged_tools=["query"]))["verdict"] == "allow"


async def test_other_clients_may_call_a_model_inside_a_tool(agent):
    agent.engine = "langgraph"
    await agent.tool("summarise")

    assert (await agent.model())["verdict"] == "allow"


async def test_a_pause_for_a_person_is_no_result(agent):
    await agent.tool("mail", "a")
    await agent.end("mail", "a", error=f"(Interrupt(value='Write to {EMAIL}?'),)")

    assert (await agent.model())["verdict"] == "allow"


async def test_with_no_signal_only_the_last_line_is_taken_for_the_newest_turn(agent):
    answers = await agent.model("a", f"{EMAIL}\nHello"), await agent.model("b", f"Hello\n{EMAIL}")

    assert verdicts(*answers) == ["block", "allow"]


async def test_a_message_that_a_graph_writes_around_the_users_is_masked_whole(agent):
    agent.engine = "langgraph"
    await agent.send("SignalReceived", signal_name="user_prompt", signal_args=[EMAIL])

    answer = await agent.model(prompt=f"Look this up:\n{EMAIL}")

    assert answer["guardrails_result"]["redacted_input"] == [{"prompt": "Look this up:\n[EMAIL]"}]


async def test_langgraphs_prompt_is_masked_while_the_store_is_down(agent, ledger):
    agent.engine = "langgraph"
    await agent.tool("search")
    await agent.model()

    with broken(ledger):
        answer = await agent.model(prompt=EMAIL)

    assert answer["verdict"] == "block"
    assert answer["guardrails_result"]["redacted_input"] == [{"prompt": "[EMAIL]"}]


@on_both
async def test_a_conversation_is_forgotten_unless_it_holds_its_run_back(haltwire, agent, clock):
    store = haltwire.governor.store
    for each in (agent, agent.in_run("other")):
        await each.send("SignalReceived", signal_name="user_prompt", signal_args=[EMAIL])
    await agent.tool("query")
    clock.advance(86_401)

    await discard_expired(store)

    (kept,) = await store.read(CONVERSATIONS.select, "")
    assert kept.id == (await agent.run())["id"] and EMAIL not in str(kept)
