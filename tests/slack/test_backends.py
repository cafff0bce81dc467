"""The contract between the core and each framework."""

import asyncio
import json

import pytest

from haltwire.slack.backends import load_backend
from haltwire.slack.backends.protocol import Job, ModelError, ToolSpec
from haltwire.slack.transcript import Call, Prompt, Reply, Result
from haltwire.testing import RawReply, ToolCall
from haltwire.testing import Reply as Says
from tests.support.backends import BACKENDS
from tests.support.client import until

LOOK = ToolSpec("look", "Look.", {"type": "object", "properties": {"at": {"type": "string"}}})


@pytest.fixture(params=BACKENDS)
async def carry_on(request, provider, tmp_path):
    backend = load_backend(request.param, tmp_path)

    async def carry_on(transcript, answer):
        model = BACKENDS[request.param]
        job = Job(model, provider.url, "the-token", "Be brief.", [LOOK], transcript, answer)
        await backend.carry_on(job)

    yield carry_on
    await backend.close()


async def test_the_core_sees_each_whole_reply_and_the_model_gets_its_results(carry_on, provider):
    both = [ToolCall("look", {"at": "sky"}), ToolCall("look", {"at": 7})]
    provider.script = [Says("Looking.", tool_call=both), Says("Blue.")]
    replies = []

    async def answer(reply):
        replies.append(reply)
        return {call.id: f"saw {call.arguments['at']}" for call in reply.calls} or None

    await carry_on([Prompt("What colour?")], answer)

    assert [reply.text for reply in replies] == ["Looking.", "Blue."]
    assert [(c.tool, c.arguments) for c in replies[0].calls] == [
        ("look", {"at": "sky"}),
        ("look", {"at": 7}),
    ]
    first, second = provider.calls
    assert b"Be brief." in first.body and b"What colour?" in first.body
    assert b"saw sky" in second.body and b"saw 7" in second.body
    for call in provider.calls:
        assert "the-token" in call.headers.get("x-api-key", call.headers.get("Authorization"))


@pytest.mark.parametrize("more", [[], [Prompt("And the sea?"), Prompt("Quickly.")]])
async def test_any_transcript_is_carried_on_and_none_ends_the_job(carry_on, provider, more):
    provider.script = Says("", tool_call=ToolCall("look", {"at": "sea"}))
    earlier = Reply("Looking.", [Call("call_1", "look", {"at": "sky"})], native="no longer read")
    transcript = [Prompt("What colour?"), earlier, Result("call_1", "look", "saw blue"), *more]

    async def pause(reply):
        return None

    await carry_on(transcript, pause)

    (call,) = provider.calls
    sent = json.dumps(call.json)
    for text in ("What colour?", "Looking.", "call_1", "sky", "saw blue", *(p.text for p in more)):
        assert text in sent


async def test_a_spent_budget_is_told_by_its_status_and_not_tried_again(carry_on, provider):
    body = b'{"type": "error", "error": {"type": "billing_error", "message": "Spent."}}'
    provider.script = RawReply(body, 402, {"X-Should-Retry": "false"})

    with pytest.raises(ModelError) as refusal:
        await carry_on([Prompt("Hello.")], None)

    assert refusal.value.status == 402
    assert len(provider.calls) == 1


async def test_cancelling_a_job_hangs_up_on_the_model(carry_on, provider):
    provider.script = Says(delay_s=600)
    job = asyncio.create_task(carry_on([Prompt("Hello.")], None))
    await until(lambda: provider.calls)

    job.cancel()

    with pytest.raises(asyncio.CancelledError):
        await job
    await until(lambda: not provider.calls[0].is_open)
