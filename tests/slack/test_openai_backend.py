"""What the OpenAI Agents SDK sends, and what it keeps to itself."""

import json
from unittest.mock import create_autospec

import pytest

from haltwire.slack.backends import load_backend
from haltwire.slack.transcript import Prompt, Result
from haltwire.testing import RawReply, ToolCall
from haltwire.testing import Reply as Says
from tests.support.backends import next_reply

HELLO = [Prompt("Hello.")]


@pytest.fixture
async def ask(provider, tmp_path):
    backend = load_backend("openai-agents", tmp_path)
    yield lambda transcript, model="test-chat": next_reply(backend, model, provider.url, transcript)
    await backend.close()


async def test_nothing_is_traced_and_nothing_is_stored_at_openai(ask, provider):
    import agents

    uploader = create_autospec(agents.TracingProcessor, instance=True)
    agents.set_trace_processors([uploader])

    await ask(HELLO)

    assert not uploader.method_calls
    assert provider.calls[0].json["store"] is False


async def test_reasoning_is_sent_back_and_broken_arguments_are_shown_as_none(ask, provider):
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"},
        {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": '{"at": '},
    ]
    response = {"id": "resp_1", "status": "completed", "output": output}
    event = json.dumps({"type": "response.completed", "response": response})
    provider.script = [RawReply([f"data: {event}\n\n".encode()]), Says("Blue.")]

    reply = await ask(HELLO)
    await ask([*HELLO, reply, Result("call_1", "look", "Try again.")])

    assert [call.arguments for call in reply.calls] == [{}]
    assert provider.calls[1].json["input"][1:3] == output


async def test_a_model_may_be_reached_by_chat_completions(ask, provider):
    provider.script = [Says("Looking.", tool_call=ToolCall("look", {"at": "sky"})), Says("Blue.")]

    first = await ask(HELLO, "openai-chat:test-chat")
    transcript = [*HELLO, first, Result(first.calls[0].id, "look", "saw blue")]
    second = await ask(transcript, "openai-chat:test-chat")

    assert (first.calls[0].arguments, second.text) == ({"at": "sky"}, "Blue.")
    assert {(c.path, c.model) for c in provider.calls} == {("/v1/chat/completions", "test-chat")}
    assert provider.calls[1].json["messages"][-1]["content"] == "saw blue"
