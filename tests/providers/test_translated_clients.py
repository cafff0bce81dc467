"""Each official client, through the proxy, on a model of the other format."""

import json

import anthropic
import openai
import pytest

from haltwire.testing import RawReply, Reply, ToolCall

CLAUDE, GPT = "claude-sonnet-4-5", "gpt-4.1"
PRICES = {
    CLAUDE: {"inputPerM": 3, "cacheReadPerM": 0.3, "cacheWritePerM": 3.75, "outputPerM": 15},
    GPT: {"inputPerM": 2, "cacheReadPerM": 0.5, "outputPerM": 8},
}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
CALLS = [ToolCall("weather", {"city": "Zürich"}), ToolCall("clock", {})]
POLICY = """
schemaVersion: 1
policies:
  - name: default
    rules: [{name: no-clock, tool: clock, then: block, reason: Time is private.}]
"""


class OpenAI:
    model, provider, path = CLAUDE, "anthropic", "/v1/messages"
    errors = openai

    def __init__(self, url, way):
        self.client = openai.AsyncOpenAI(base_url=f"{url}/r/run/v1", api_key="x", max_retries=0)
        self.way, self.history = way, [{"role": "user", "content": "Weather?"}]

    async def turn(self):
        """The text, the calls, whether the model wants their results, and the cached input."""
        create = self.client.chat.completions
        functions = [{"name": call.name, "parameters": SCHEMA} for call in CALLS]
        tools = [{"type": "function", "function": function} for function in functions]
        request = {"model": self.model, "messages": self.history, "tools": tools}
        usage = {"stream_options": {"include_usage": True}}
        if self.way == "plain":
            reply = await create.create(**request)
        elif self.way == "events":
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            async for chunk in await create.create(**request, **usage, stream=True):
                state.handle_chunk(openai.types.chat.ChatCompletionChunk(**chunk.to_dict()))
            reply = state.get_final_completion()
        else:
            async with create.stream(**request, **usage) as stream:
                reply = await stream.get_final_completion()
        (choice,) = reply.choices
        made = choice.message.tool_calls or []
        self.history.append(choice.message.model_dump())
        self.history += [{"role": "tool", "tool_call_id": c.id, "content": "12"} for c in made]
        calls = [ToolCall(c.function.name, json.loads(c.function.arguments)) for c in made]
        cached = reply.usage.prompt_tokens_details.cached_tokens
        tokens = reply.usage.prompt_tokens - cached, cached, reply.usage.completion_tokens
        return choice.message.content, calls, choice.finish_reason == "tool_calls", tokens


class Anthropic:
    model, provider, path = GPT, "openai", "/v1/chat/completions"
    errors = anthropic

    def __init__(self, url, way):
        self.client = anthropic.AsyncAnthropic(base_url=f"{url}/r/run", api_key="x", max_retries=0)
        self.way, self.history = way, [{"role": "user", "content": "Weather?"}]

    async def turn(self):
        tools = [{"name": call.name, "input_schema": SCHEMA} for call in CALLS]
        request = {"model": self.model, "max_tokens": 99, "messages": self.history, "tools": tools}
        if self.way == "plain":
            reply = await self.client.messages.create(**request)
        elif self.way == "events":
            reply = _assembled(
                [e async for e in await self.client.messages.create(**request, stream=True)]
            )
        else:
            async with self.client.messages.stream(**request) as stream:
                reply = await stream.get_final_message()
        uses = [block for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": u.id, "content": "12"} for u in uses]
        self.history += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": results},
        ]
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls, usage = [ToolCall(use.name, use.input) for use in uses], reply.usage
        tokens = usage.input_tokens, usage.cache_read_input_tokens, usage.output_tokens
        return text, calls, reply.stop_reason == "tool_use", tokens


def _assembled(events):
    message, arguments = events[0].message, ""
    for event in events[1:]:
        if event.type == "content_block_start":
            assert event.index == len(message.content)
            message.content.append(event.content_block)
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            message.content[-1].text += event.delta.text
        elif event.type == "content_block_delta":
            arguments += event.delta.partial_json
        elif event.type == "content_block_stop" and arguments:
            message.content[-1].input, arguments = json.loads(arguments), ""
        elif event.type == "message_delta":
            message.stop_reason, message.usage = event.delta.stop_reason, event.usage
    assert events[-1].type == "message_stop"
    return message


@pytest.fixture(params=[OpenAI, Anthropic])
async def connect(request):
    agents = []

    def connect(haltwire, way):
        agents.append(request.param(haltwire.url, way))
        return agents[-1]

    yield connect
    for agent in agents:
        await agent.client.close()


every_way = pytest.mark.parametrize("way", ["plain", "events", "accumulated"])


@every_way
async def test_a_tool_loop_runs_and_the_ledger_equals_the_bill(start, provider, connect, way):
    provider.script = [
        Reply("Let me look.", tool_call=CALLS, input_tokens=50),
        Reply("It is 12 °C.", input_tokens=90, cache_read_tokens=40),
    ]
    haltwire = await start(PRICES)
    agent = connect(haltwire, way)

    assert await agent.turn() == ("Let me look.", CALLS, True, (50, 0, 3))
    assert await agent.turn() == ("It is 12 °C.", [], False, (50, 40, 4))

    second = provider.calls[1]
    assert (second.path, second.body.count(b"reply_1_2")) == (agent.path, 2)
    assert second.output_limit
    assert [row["provider"] for row in await haltwire.ledger("run")] == [agent.provider] * 2
    assert (await haltwire.usage("run"))["dollars"] == provider.bill > 0


@every_way
async def test_the_tool_gate_judges_the_translated_reply(start, provider, connect, way, tmp_path):
    provider.script = Reply("Let me look.", tool_call=CALLS)
    (tmp_path / "policy.yaml").write_text(POLICY)
    haltwire = await start(PRICES, HALTWIRE_POLICY_FILE=str(tmp_path / "policy.yaml"))

    text, calls, _, _ = await connect(haltwire, way).turn()

    assert "clock" not in [call.name for call in calls]
    assert text.startswith("Let me look.") and "Time is private." in text
    assert (await haltwire.usage("run"))["dollars"] == provider.bill > 0


async def test_a_providers_error_keeps_its_status_and_words(start, provider, connect):
    body = b'{"error": {"type": "rate_limit_error", "message": "Slow down."}}'
    provider.script = RawReply(body, 429, {"Retry-After": "7"})
    haltwire = await start(PRICES)
    agent = connect(haltwire, "events")

    with pytest.raises(agent.errors.RateLimitError, match="Slow down") as raised:
        await agent.turn()

    response = raised.value.response
    assert response.headers["Retry-After"] == "7"
    assert (response.json().get("type") == "error") == (agent.errors is anthropic)
    assert (await haltwire.usage("run"))["dollars"] == 0


async def test_a_broken_stream_raises_in_the_client(start, provider, connect):
    provider.script = Reply("one two three", break_after=1)
    agent = connect(await start(PRICES), "accumulated")

    with pytest.raises(agent.errors.APIError, match="ended before its reply did"):
        await agent.turn()


async def test_an_error_event_of_the_providers_raises_in_the_client(start, provider, connect):
    error = b'{"type": "error", "error": {"type": "overloaded_error", "message": "Too busy."}}'
    provider.script = RawReply([b"data: " + error + b"\n\n"])
    agent = connect(await start(PRICES), "accumulated")

    with pytest.raises(agent.errors.APIError, match="Too busy"):
        await agent.turn()
