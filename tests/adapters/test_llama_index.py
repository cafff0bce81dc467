"""What is LlamaIndex's own: a bare LLM, workflows of agents, and tools that take a context."""

import asyncio
import json

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.prompts import PromptTemplate
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAIResponses
from openai import APIConnectionError
from pydantic import BaseModel

from haltwire import ApiError, Halted, HaltwireError
from haltwire.adapters.llama_index import govern
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.llama_index import AnyModel, model
from tests.support import guarding
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import rule, shell, tool_calls

pytestmark = on_sqlite


class AnyResponses(OpenAIResponses):
    metadata = AnyModel.metadata


class Unlimited(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata(model_name="test-chat")

    def complete(self, prompt, **_):
        return CompletionResponse(text="Too late.")

    stream_complete = complete


class Verdict(BaseModel):
    word: str


def responses(provider, **more):
    return AnyResponses("test-chat", api_base=f"{provider.url}/v1", api_key="made-up", **more)


async def finished(llm, method, prompt):
    """The last reply of any of the eight methods."""
    ask = getattr(llm, method)
    prompt = [ChatMessage(prompt)] if method.endswith("chat") else prompt
    if method.startswith("astream"):
        return [piece async for piece in await ask(prompt)][-1]
    if method.startswith("stream"):
        return await asyncio.to_thread(lambda: list(ask(prompt))[-1])
    return await (ask(prompt) if method.startswith("a") else asyncio.to_thread(ask, prompt))


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_each_way_to_call_an_llm_is_masked_and_charged_once_with_its_cache(
    client, haltwire, provider, api
):
    await guarding.govern(haltwire, redact=["email"])
    provider.script = Reply("Hello.", input_tokens=30, cache_read_tokens=20)
    llm = govern(model(provider.url) if api == "chat" else responses(provider))

    async with client.run(id="job"):
        for way in ("", "a", "stream_", "astream_"):
            for kind in ("chat", "complete"):
                assert "Hello." in str(await finished(llm, way + kind, "Greet ada@example.com."))

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"]) == (8, provider.bill)
    assert not any(b"@example.com" in call.body for call in provider.calls)


@pytest.mark.parametrize(
    "own", [{}, {"max_tokens": 9000}, {"additional_kwargs": {"max_completion_tokens": 9000}}]
)
async def test_a_limit_is_lowered_wherever_it_was_set_and_for_that_call_alone(
    client, provider, own
):
    provider.script = Reply(output_tokens=9000)
    llm = govern(model(provider.url, **own))

    async with client.run(dollars=0.01):
        await llm.acomplete("Go on.")

    assert 0 < provider.bill <= 0.01
    assert llm.max_tokens == own.get("max_tokens")


async def test_a_cancel_hangs_up_on_a_blocking_stream(client, haltwire, provider):
    provider.script = Reply(output_tokens=10_000, gap_s=0.02)

    with pytest.raises(Halted):
        async with client.run(id="job"):
            pieces = govern(model(provider.url)).stream_complete("Go on.")
            await asyncio.to_thread(next, pieces)
            await haltwire.cancel("job")
            await asyncio.to_thread(list, pieces)

    await until(lambda: not provider.calls[0].is_open)


async def test_structured_output_is_charged(client, haltwire, provider):
    provider.script = Reply("", tool_call=ToolCall("Verdict", {"word": "yes"}))

    async with client.run(id="job"):
        llm = govern(responses(provider))
        assert (await llm.astructured_predict(Verdict, PromptTemplate("Well?"))).word == "yes"

    assert (await haltwire.usage("job"))["dollars"] == provider.bill > 0


async def test_a_hosted_tool_is_refused(client, provider):
    llm = govern(responses(provider, built_in_tools=[{"type": "web_search"}]))

    with pytest.raises(ApiError, match="web_search"):
        async with client.run():
            await llm.acomplete("Look it up.")

    assert provider.calls == []


async def test_an_llm_that_takes_no_limit_is_refused_at_no_cost(client, haltwire):
    with pytest.raises(ApiError, match="Unlimited has no `max_tokens`"):
        async with client.run(id="job"):
            await govern(Unlimited()).acomplete("Go on.")

    assert (await haltwire.usage("job"))["dollars"] == 0


@pytest.mark.parametrize("kind", ["message", "message_delta"])
async def test_anthropics_counts_are_taken_only_with_those_of_its_cache(client, haltwire, kind):
    cache = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
    usage = {"input_tokens": 10, "output_tokens": 1} | (cache if kind == "message" else {})

    class Claude(Unlimited):
        max_tokens: int = 500

        def complete(self, prompt, **_):
            return CompletionResponse(text="Hello.", raw={"type": kind, "usage": usage})

    async with client.run(id="job"):
        await govern(Claude()).acomplete("Hello.")

    (row,) = await haltwire.ledger("job")
    assert row["estimated"] == (kind == "message_delta")
    assert row["estimated"] or (await haltwire.usage("job"))["tokens"] == 1111


async def test_an_llm_bound_to_a_run_leaves_the_original_free_for_another(
    client, haltwire, provider
):
    llm = model(provider.url)

    async with client.run(id="outer") as outer, client.run(id="inner") as inner:
        first, _ = govern(llm, run=outer), govern(llm, run=inner)
        await first.acomplete("Hello.")

    assert [len(await haltwire.ledger(run)) for run in ("outer", "inner")] == [1, 0]


async def test_a_workflow_governs_the_agent_that_it_hands_off_to(client, haltwire, provider):
    async def note(ctx: Context, text: str) -> str:
        await ctx.store.set("note", text)
        return "Noted."

    llm = model(provider.url)
    agents = [
        FunctionAgent(name="front", description="Greets.", llm=llm),
        FunctionAgent(name="back", description="Notes.", llm=llm, tools=[note]),
    ]
    workflow = govern(AgentWorkflow(agents, root_agent="front"))
    provider.script = [
        Reply("", tool_call=ToolCall("handoff", {"to_agent": "back", "reason": "Notes."})),
        Reply("", tool_call=ToolCall("note", {"text": "Milk."})),
        Reply("Done."),
    ]

    async with client.run(id="job"):
        await workflow.run("Take a note.", ctx=(context := Context(workflow)))

    assert await context.store.get("note") == "Milk."
    assert await tool_calls(haltwire, "job", "tool", "arguments") == [("note", {"text": "Milk."})]
    assert (await haltwire.usage("job"))["loops"] == 3


async def test_a_react_agent_and_a_bare_llm_run_no_blocked_tool(client, haltwire, provider):
    await guarding.govern(haltwire, rule("block", tool="shell", when='args.command == "rm"'))
    ran = []
    tool = FunctionTool.from_defaults(lambda command: ran.append(command), name="shell")
    action = f"Thought: So.\nAction: shell\nAction Input: {json.dumps({'command': 'rm'})}"
    answer = Reply("Thought: So.\nAnswer: No.")
    provider.script = [Reply(action), answer, *(Reply(tool_call=shell(c)) for c in ("rm", "ls"))]
    agent = govern(ReActAgent(llm=model(provider.url), tools=[tool]))

    async with client.run():
        await agent.run("Tidy up.")
        await agent.llm.apredict_and_call([tool], "Tidy up.")
        await asyncio.to_thread(agent.llm.predict_and_call, [tool], "Tidy up.")

    assert ran == ["ls"]


async def test_a_programs_own_tool_is_checked_though_it_is_named_handoff(
    client, haltwire, provider
):
    await guarding.govern(haltwire, rule("block", tool="handoff"))
    provider.script, ran = Reply(tool_call=ToolCall("handoff", {})), []
    tool = FunctionTool.from_defaults(lambda: ran.append(True), name="handoff")

    async with client.run():
        await govern(model(provider.url)).apredict_and_call([tool], "Go.")

    assert ran == []


async def test_an_ungoverned_llm_is_refused_inside_a_run_unless_it_uses_the_proxy(client, provider):
    govern(model(provider.url))
    forgotten = model(provider.url)

    async with client.run() as run:
        for way in ("", "a", "stream_", "astream_"):
            for kind in ("chat", "complete"):
                with pytest.raises(HaltwireError, match="test-chat was not called"):
                    await finished(forgotten, way + kind, "Hello.")
        assert provider.calls == []
        options = run.anthropic_options()
        await model(options["base_url"], options["api_key"]).acomplete("Hello.")

    await forgotten.acomplete("Hello.")
    assert len(provider.calls) == 2


async def test_llama_index_does_not_retry_unseen_on_top_of_its_client(client, haltwire, provider):
    provider.script = Reply(hangs_up=True)
    llm = govern(model(provider.url, max_retries=2))

    with pytest.raises(APIConnectionError):
        async with client.run(id="job"):
            await finished(llm, "chat", "Hello.")

    assert len(provider.calls) == len(await haltwire.ledger("job")) == 3
