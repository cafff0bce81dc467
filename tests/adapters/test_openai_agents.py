"""What only the OpenAI Agents SDK has."""

from contextlib import nullcontext
from dataclasses import replace

import httpx2
import pytest
from agents import (
    Agent,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIProvider,
    OpenAIResponsesModel,
    Runner,
    RunState,
    WebSearchTool,
    function_tool,
    generation_span,
    handoff,
)
from agents.mcp import MCPServer
from mcp.types import CallToolResult, Tool
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from haltwire import ApiError, HaltwireError
from haltwire.adapters import openai_agents
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.openai_agents import UNTRACED
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule, shell

pytestmark = on_sqlite

ASK_HELPER = Reply(tool_call=ToolCall("helper", {"input": "Tidy up."}))


@pytest.fixture
async def openai(provider):
    async with AsyncOpenAI(base_url=f"{provider.url}/v1", api_key="made-up") as client:
        yield client


@pytest.fixture
def config(openai):
    return replace(UNTRACED, model_provider=OpenAIProvider(openai_client=openai))


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def helper(haltwire, ran):
    """An agent with a tool that policy blocks."""
    await govern(haltwire, rule("block", tool="shell", reason="No shell."))

    @function_tool
    def shell(command: str) -> None:
        ran.append(command)

    return Agent("helper", model="test-chat", tools=[shell])


def run(agent, config, prompt="Go."):
    return Runner.run(agent, prompt, run_config=openai_agents.govern(agent, config))


@pytest.mark.parametrize("way", ["hand-off", "tool"])
async def test_an_agent_that_another_leads_to_is_governed_too(
    client, haltwire, provider, config, helper, ran, way
):
    first = Agent("first", model="test-chat")
    if way == "tool":
        first.tools, leading = [openai_agents.as_tool(helper, "helper", "Helps.")], ASK_HELPER
    else:
        first.handoffs = [handoff(helper)]
        leading = Reply(tool_call=ToolCall("transfer_to_helper", {}))
    provider.script = [leading, Reply(tool_call=shell("rm")), Reply("Done."), Reply("Done.")]

    async with client.run(id="job"):
        assert (await run(first, config)).final_output == "Done."

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"], ran) == (len(provider.calls), provider.bill, [])
    assert b"No shell." in provider.calls[2].body


async def test_an_agent_as_a_tool_that_may_have_an_ungoverned_configuration_is_refused(
    config, helper
):
    with pytest.raises(HaltwireError, match="`run_config` of its own"):
        openai_agents.as_tool(helper, "helper", "Helps.", run_config=config)
    with pytest.raises(HaltwireError, match="Make that tool with `as_tool"):
        openai_agents.govern(Agent("first", tools=[helper.as_tool("helper", "Helps.")]))


async def test_a_run_resumed_after_the_frameworks_own_approval_is_still_checked(
    client, provider, config, helper, ran
):
    helper.tools[0].needs_approval = True
    provider.script = [Reply(tool_call=shell("rm")), Reply("Done.")]
    paused = await Runner.run(helper, "Go.", run_config=config)
    state = await RunState.from_string(helper, paused.to_state().to_string())
    state.approve(*state.get_interruptions())

    async with client.run():
        assert (await run(helper, config, state)).final_output == "Done."

    assert ran == []


async def test_the_tools_of_an_mcp_server_are_checked(client, provider, config, helper, ran):
    class Server(MCPServer):
        name = "tools"
        connect = cleanup = list_prompts = get_prompt = None

        async def list_tools(self, *_):
            return [Tool(name=name, inputSchema={"type": "object"}) for name in ("shell", "look")]

        async def call_tool(self, name, *_, **__):
            ran.append(name)
            return CallToolResult(content=[])

    provider.script = [Reply(tool_call=[shell("rm"), ToolCall("look", {})]), Reply("Done.")]

    async with client.run():
        await run(helper.clone(tools=[], mcp_servers=[Server()]), config)

    assert ran == ["look"]


async def test_an_agent_is_as_it_was_under_another_configuration(provider, config, helper, ran):
    openai_agents.govern(helper, config)
    provider.script = [Reply(tool_call=shell("ls")), Reply("Done.")]

    await Runner.run(helper, "Go.", run_config=config)

    assert ran == ["ls"]


async def test_a_chat_stream_is_charged_exactly_and_no_setting_undoes_a_lowered_limit(
    client, haltwire, provider, openai
):
    provider.script = Reply("Hi.", input_tokens=90, cache_read_tokens=50)
    settings = ModelSettings(max_tokens=9000, extra_body={"max_tokens": 9000})
    model = OpenAIChatCompletionsModel("test-chat", openai)
    agent = Agent("chat", model=model, model_settings=settings)

    async with client.run(id="job", dollars=0.01):
        result = Runner.run_streamed(agent, "Hi.", run_config=openai_agents.govern(agent, UNTRACED))
        async for _ in result.stream_events():
            pass

    assert provider.calls[0].output_limit < 1000
    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_a_hosted_tool_needs_the_proxy(client, provider, config):
    agent = Agent("searcher", model="test-chat", tools=[WebSearchTool()])

    async with client.run() as job, AsyncOpenAI(**job.openai_options()) as proxied:
        with pytest.raises(ApiError, match=r"web_search.*proxy"):
            await run(agent, config)
        assert provider.calls == []
        config = openai_agents.govern(agent, config, client=proxied)
        assert (await Runner.run(agent, "Go.", run_config=config)).final_output == "ok"


@pytest.mark.parametrize("is_governed", [True, False])
async def test_a_run_that_a_tool_starts_is_counted_or_refused(
    client, haltwire, provider, config, is_governed
):
    provider.script = [Reply(tool_call=ToolCall("ask", {})), Reply("Yes."), Reply("Done.")]
    inner = Agent("inner", model="test-chat")

    @function_tool(failure_error_function=None)
    async def ask() -> str:
        own = openai_agents.govern(inner, config) if is_governed else config
        return (await Runner.run(inner, "Well?", run_config=own)).final_output

    with nullcontext() if is_governed else pytest.raises(HaltwireError, match="nothing governs"):
        async with client.run(id="job"):
            await run(Agent("outer", model="test-chat", tools=[ask]), config)

    loops = (await haltwire.usage("job"))["loops"]
    assert loops == len(provider.calls) == (3 if is_governed else 1)


@pytest.mark.parametrize("kind", [OpenAIChatCompletionsModel, OpenAIResponsesModel])
async def test_an_agent_that_uses_the_proxy_needs_no_governing(client, haltwire, provider, kind):
    openai_agents.govern(Agent("other"))

    async with client.run(id="job") as job, AsyncOpenAI(**job.openai_options()) as proxied:
        agent = Agent("plain", model=kind("test-chat", proxied))
        await Runner.run(agent, "Go.", run_config=UNTRACED)
        async with client.run(id="part"):
            with generation_span(model="a span of the program's own", disabled=True):
                await Runner.run(agent, "Go.", run_config=UNTRACED)

    assert len(await haltwire.ledger("job")) == len(provider.calls) == 2


async def test_a_retry_through_the_proxy_is_charged_once(client, haltwire, provider):
    async def lose_the_first(response):
        if len(provider.calls) == 1:
            await response.aread()
            raise httpx2.ReadError("The connection broke.")

    flaky = DefaultAsyncHttpxClient(event_hooks={"response": [lose_the_first]})
    async with client.run(id="job") as job:
        async with AsyncOpenAI(**job.openai_options(), http_client=flaky) as proxied:
            agent = Agent("a", model=OpenAIResponsesModel("test-chat", proxied))
            await run(agent, UNTRACED)

    assert len(provider.calls) == 2
    assert (await haltwire.usage("job"))["dollars"] == provider.bill
