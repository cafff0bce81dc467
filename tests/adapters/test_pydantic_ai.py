"""What only Pydantic AI has."""

import asyncio
from contextlib import nullcontext

import pytest
from pydantic_ai import Agent, BinaryContent, ModelAPIError, RunContext, UsageLimits
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.models import check_allow_model_requests
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.native_tools import WebSearchTool

from haltwire import ApiError, HaltwireError, tool
from haltwire.adapters.pydantic_ai import Haltwire
from haltwire.testing import RawReply, Reply, ToolCall
from tests.adapters.drivers.pydantic_ai import model_at
from tests.support.databases import on_sqlite
from tests.support.guarding import decide, govern, pending, rule

pytestmark = on_sqlite


@pytest.fixture
async def model(provider):
    async with (model := model_at(provider.url)).client:
        yield model


def agent_of(model, **options):
    return Agent(model, capabilities=[Haltwire()], **options)


async def test_one_agent_charges_each_run_its_own_stream_with_its_cached_tokens(
    client, haltwire, provider, model
):
    provider.script = Reply("Hi.", input_tokens=900, cache_read_tokens=500, cache_write_tokens=300)
    agent = agent_of(model)

    async def work(id):
        async with client.run(id=id), agent.run_stream("Hello.") as result:
            return await result.get_output()

    assert await asyncio.gather(work("a"), work("b")) == ["Hi.", "Hi."]
    assert [(await haltwire.usage(id))["dollars"] for id in "ab"] == [provider.bill / 2] * 2


async def test_masking_leaves_the_history_and_its_images_as_they_were(
    client, haltwire, provider, model
):
    await govern(haltwire, redact=["email"])
    agent = agent_of(model, instructions="Sign as bot@example.com.")
    prompt = ["Ask ada@example.com.", BinaryContent(b"PNG", media_type="image/png")]

    async with client.run():
        result = await agent.run(prompt)

    assert b"@example.com" not in provider.calls[0].body and b"image/png" in provider.calls[0].body
    assert b"ada@example.com" in result.all_messages_json()


async def test_each_model_of_a_fallback_is_held_for_by_itself(client, haltwire, provider, model):
    provider.script = [RawReply(b"{}", 500), Reply("Hi.")]

    async with client.run(id="job"):
        assert (await agent_of(FallbackModel(model, model)).run("Hello.")).output == "Hi."

    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_a_hosted_tool_needs_the_proxy(client, provider, model):
    agent = Agent(capabilities=[Haltwire(), NativeTool(WebSearchTool())])

    async with client.run() as run:
        with pytest.raises(ApiError, match=r"web_search.*proxy"):
            await agent.run("Search.", model=model)
        assert provider.calls == []
        options = run.anthropic_options()
        async with (proxied := model_at(options["base_url"], options["api_key"])).client:
            assert (await agent.run("Search.", model=proxied)).output == "ok"


async def test_an_output_function_is_checked_as_a_tool(client, haltwire, provider, model):
    await govern(haltwire, rule("block", tool="ship", when='args.to == "prod"', reason="Not yet."))
    provider.script = [
        Reply(tool_call=ToolCall("final_result", {"to": to})) for to in ("prod", "staging")
    ]
    shipped = []

    def ship(to: str) -> None:
        shipped.append(to)

    async with client.run():
        await agent_of(model, output_type=ship).run("Ship.")

    assert shipped == ["staging"]
    assert b"Not yet." in provider.calls[1].body


async def test_a_streamed_output_function_runs_once(client, provider, model):
    provider.script, shipped = Reply(tool_call=ToolCall("final_result", {"to": "prod"})), []

    def ship(to: str) -> str:
        shipped.append(to)
        return "Shipped."

    async with client.run(), agent_of(model, output_type=ship).run_stream("Ship.") as result:
        assert [each async for each in result.stream_output(debounce_by=None)] == ["Shipped."]

    assert shipped == ["prod"]


async def test_an_approver_sees_a_tools_defaults_and_not_its_context(
    client, haltwire, provider, model
):
    provider.script = [Reply(tool_call=ToolCall("deploy", {"to": "prod"})), Reply("Done.")]

    @tool
    async def deploy(ctx: RunContext[str], to: str, force: bool = True) -> str:
        return "Deployed."

    async with client.run():
        working = asyncio.create_task(agent_of(model, tools=[deploy]).run("Go.", deps="a secret"))
        (asked,) = await pending(haltwire)
        await decide(haltwire, asked)
        await working

    assert asked["arguments"] == {"to": "prod", "force": True}


@pytest.mark.parametrize("way", ["capability", "proxy", None])
async def test_a_delegate_is_counted_or_refused(client, haltwire, provider, model, way):
    provider.script = [Reply(tool_call=ToolCall("ask", {})), Reply("Yes."), Reply("Done.")]

    async def ask() -> str:
        options = run.anthropic_options()
        async with (proxied := model_at(options["base_url"], options["api_key"])).client:
            delegates = {"capability": agent_of(model), "proxy": Agent(proxied), None: Agent(model)}
            return (await delegates[way].run("Well?")).output

    with nullcontext() if way else pytest.raises(HaltwireError, match="nothing governs it"):
        async with client.run(id="job") as run:
            await agent_of(model, tools=[ask]).run("Go.")

    assert (await haltwire.usage("job"))["loops"] == len(provider.calls) == (3 if way else 1)


async def test_an_agent_outside_a_run_is_left_alone(client, model):
    async with client.run():
        pass

    assert (await Agent(model).run("Hello.")).output == "ok"


async def test_each_attempt_of_a_client_that_times_out_is_paid_for(
    client, haltwire, provider, model
):
    provider.script, model.client.max_retries = Reply(delay_s=60), 1

    with pytest.raises(ModelAPIError):
        async with client.run(id="job"):
            await agent_of(model).run("Hello.", model_settings={"timeout": 0.2})

    assert [row["outcome"] for row in await haltwire.ledger("job")] == ["failed"] * 2


async def test_a_prompt_is_not_sent_to_be_counted_past_the_policy(client, provider, model):
    counting = UsageLimits(count_tokens_before_request=True)

    async with client.run():
        with pytest.raises(HaltwireError, match="count_tokens_before_request"):
            await agent_of(model).run("Write to ada@example.com.", usage_limits=counting)

    assert provider.free_requests == provider.calls == []


async def test_a_request_from_a_function_that_the_adapter_does_not_know_is_refused(client):
    def send_in_a_new_way():
        check_allow_model_requests()

    def embed(self):
        check_allow_model_requests()

    async with client.run():
        embed(None)
        with pytest.raises(HaltwireError, match="nothing governs it"):
            send_in_a_new_way()
