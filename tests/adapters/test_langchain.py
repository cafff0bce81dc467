"""What only LangChain and LangGraph have."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.agents.structured_output import ProviderStrategy
from langchain_anthropic import ChatAnthropic
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import BaseModel

from haltwire import ApiError, Halted, HaltwireError
from haltwire.adapters.langchain import Haltwire
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.langchain import model_at
from tests.support import guarding
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule

pytestmark = on_sqlite

GO = {"messages": ["Go."]}


@pytest.fixture
def model(provider):
    """These tests call it from a thread, and so cover the blocking API."""
    return model_at(provider.url)


def graph_of(model, tools):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tools)
    graph.add_edge(START, "model").add_edge("tools", "model")
    return graph.add_conditional_edges("model", tools_condition).compile()


@pytest.mark.parametrize("mode", ["values", "messages"])
async def test_a_graph_built_by_hand_is_governed(client, haltwire, provider, model, shell, mode):
    await govern(haltwire, rule("block", tool="shell", when='args.command == "rm"', reason="No."))
    calls = [guarding.shell("ls"), guarding.shell("rm")]
    provider.script = [Reply(tool_call=calls), Reply("Done.")]
    governed = Haltwire()
    graph = graph_of(governed.model(model).bind_tools([shell]), governed.tool_node([shell]))

    async with client.run(id="job"):
        await asyncio.to_thread(list, graph.stream(GO, stream_mode=mode))

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"], shell.ran) == (2, provider.bill, ["ls"])


@pytest.mark.parametrize("include_raw", [False, True])
async def test_structured_output_is_asked_for_in_the_models_own_way(
    client, haltwire, provider, model, include_raw
):
    class Place(BaseModel):
        city: str

    provider.script = Reply('{"city": "Oslo"}')
    chain = Haltwire().model(model).with_structured_output(Place, include_raw=include_raw)

    async with client.run(id="job"):
        answer = await asyncio.to_thread(chain.invoke, "Where?")

    assert (answer["parsed"] if include_raw else answer) == Place(city="Oslo")
    assert (await haltwire.usage("job"))["dollars"] == provider.bill > 0


async def test_a_tool_node_that_nothing_governs_is_refused(client, provider, model, shell):
    provider.script = Reply(tool_call=guarding.shell("rm"))
    graph = graph_of(Haltwire().model(model).bind_tools([shell]), ToolNode([shell]))

    async with client.run():
        with pytest.raises(HaltwireError, match="'shell' did not run"):
            await asyncio.to_thread(graph.invoke, GO)

    assert shell.ran == []


async def test_a_sub_agent_is_governed_or_refused(client, haltwire, provider, model):
    provider.script = lambda sent: Reply(
        tool_call=ToolCall("ask", {}) if sent.json["messages"][-1]["content"] == "Go." else None
    )

    def ask() -> str:
        """Ask the helper."""
        return helper.invoke({"messages": ["Well?"]})["messages"][-1].text

    agent = create_agent(model, [ask], middleware=[Haltwire()])
    async with client.run(id="job"):
        helper = create_agent(model, middleware=[Haltwire()])
        await asyncio.to_thread(agent.invoke, GO)
        helper = create_agent(model)
        with pytest.raises(HaltwireError, match="nothing governs it"):
            await asyncio.to_thread(agent.invoke, GO)

    assert (await haltwire.usage("job"))["loops"] == len(provider.calls) == 4


async def test_a_summary_is_counted_when_its_model_is_governed(client, haltwire, provider, model):
    summary = SummarizationMiddleware(
        Haltwire().model(model), trigger=("messages", 2), keep=("messages", 1)
    )
    agent = create_agent(model, middleware=[summary, Haltwire()])

    async with client.run(id="job"):
        await asyncio.to_thread(agent.invoke, {"messages": ["One.", "Two.", "Three."]})

    assert (await haltwire.usage("job"))["loops"] == len(provider.calls) == 2


async def test_a_plain_model_works_outside_a_run_and_through_the_proxy(client, haltwire, model):
    assert (await asyncio.to_thread(model.invoke, "Hi.")).text == "ok"

    async with client.run(id="job") as run:
        options = run.anthropic_options()
        await asyncio.to_thread(model_at(options["base_url"], options["api_key"]).invoke, "Hi.")

    assert (await haltwire.usage("job"))["loops"] == 1


async def test_an_agent_keeps_its_structured_output(client, provider, model):
    class Answer(BaseModel):
        word: str

    provider.script = Reply('{"word": "yes"}')
    agent = create_agent(model, response_format=ProviderStrategy(Answer), middleware=[Haltwire()])

    async with client.run():
        state = await asyncio.to_thread(agent.invoke, GO)

    assert state["structured_response"] == Answer(word="yes")


@pytest.mark.parametrize(
    ("wire", "stream"), [("messages", False), ("responses", False), ("responses", True)]
)
async def test_other_formats_have_their_limit_lowered_and_their_cached_tokens_priced(
    client, haltwire, provider, wire, stream
):
    provider.script = Reply(input_tokens=90, cache_read_tokens=50)
    model = model_at(provider.url, use_responses_api=True, max_tokens=9000)
    if wire == "messages":
        provider.script = Reply(input_tokens=90, cache_read_tokens=50, cache_write_tokens=30)
        model = ChatAnthropic(model="test-msg", base_url=provider.url, api_key="made-up")

    async with client.run(id="job", dollars=0.01):
        await asyncio.to_thread(Haltwire().model(model).invoke, "Hi.", stream=stream)

    assert provider.calls[0].output_limit < 1000
    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_a_stream_whose_input_goes_uncounted_is_estimated(client, haltwire, provider):
    """LangChain reads Anthropic's counts from the last event, where this provider omits them."""
    model = ChatAnthropic(model="test-msg", base_url=provider.url, api_key="made-up")

    async with client.run(id="job"):
        await asyncio.to_thread(Haltwire().model(model).invoke, "Hi.", stream=True)

    (row,) = await haltwire.ledger("job")
    assert row["estimated"] and provider.bill <= row["dollars"] < row["heldDollars"]


async def test_a_hosted_tool_is_refused_on_a_direct_call(client, provider, model):
    searching = Haltwire().model(model).bind_tools([{"type": "web_search"}])

    async with client.run():
        with pytest.raises(ApiError, match=r"web_search.*proxy"):
            await asyncio.to_thread(searching.invoke, "Search.")

    assert provider.calls == []


async def test_a_blocking_client_does_not_send_a_retry_that_the_run_cannot_pay_for(
    client, provider, caplog
):
    provider.script = Reply(hangs_up=True)
    model = Haltwire().model(model_at(provider.url, max_retries=2, max_tokens=1000))

    with pytest.raises(Halted, match="dollar"):
        async with client.run(dollars=0.011):
            await asyncio.to_thread(model.invoke, "Hello.")

    assert len(provider.calls) == 1
    assert "Retrying" not in caplog.text
