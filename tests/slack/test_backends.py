"""The contract between the core and each framework."""

import asyncio
import json
import subprocess
import sys

import pytest

from haltwire.slack.backends import load_backend
from haltwire.slack.backends.protocol import Job, ModelError
from haltwire.slack.transcript import Call, Prompt, Reply, Result
from haltwire.testing import RawReply, ScriptedProvider, ToolCall
from haltwire.testing import Reply as Says
from tests.support.backends import BACKENDS, LOOK
from tests.support.client import until


@pytest.fixture(params=BACKENDS)
async def carry_on(request, provider, tmp_path):
    backend = load_backend(request.param, tmp_path)

    async def carry_on(transcript, answer):
        """As the core does: again with the longer transcript, until an answer is None."""
        model, transcript = BACKENDS[request.param], [*transcript]

        async def keep(reply):
            results = await answer(reply)
            transcript.append(reply)
            transcript.extend(Result(c.id, c.tool, results[c.id]) for c in reply.calls if results)
            return results

        while not isinstance(transcript[-1], Reply):
            job = Job(model, provider.url, "the-token", "Be brief.", [LOOK], [*transcript], keep)
            await backend.carry_on(job)

    yield carry_on
    await backend.close()


async def replies_to(carry_on, prompt):
    replies = []

    async def pause(reply):
        replies.append(reply)

    await carry_on([Prompt(prompt)], pause)
    return replies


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


async def test_a_call_to_a_tool_that_does_not_exist_is_shown_to_the_core(carry_on, provider):
    provider.script = Says("", tool_call=ToolCall("Bash", {"command": "true"}))

    (reply,) = await replies_to(carry_on, "Hello.")

    assert [(c.tool, c.arguments) for c in reply.calls] == [("Bash", {"command": "true"})]
    (call,) = provider.calls
    assert [tool["name"] for tool in call.json["tools"]] == ["look"]


async def test_a_reply_that_meets_the_output_limit_is_shown_as_far_as_it_got(carry_on, provider):
    def script(call):
        call.json["max_tokens"] = 3  # As haltwire lowers it, when little is left to spend.
        return Says("Half of it is said.")

    provider.script = script

    (reply,) = await replies_to(carry_on, "Hello.")

    assert reply.text.strip() == "Half of it"


async def test_a_reply_whose_stream_breaks_is_not_taken_for_a_whole_one(carry_on, provider):
    provider.script = Says("All is well, except", break_after=3)

    with pytest.raises(ModelError):
        await replies_to(carry_on, "Hello.")


@pytest.mark.parametrize("lead", ["/context", "Read"])
async def test_a_prompt_is_only_text_though_it_names_a_command_or_a_file(
    carry_on, provider, tmp_path, lead
):
    (tmp_path / "notes").write_text("canary")

    await replies_to(carry_on, prompt := f"{lead} @{tmp_path}/notes")

    (call,) = provider.calls
    assert prompt.encode() in call.body and b"canary" not in call.body


async def test_no_key_address_or_proxy_in_the_environment_is_used(carry_on, provider, monkeypatch):
    with ScriptedProvider() as elsewhere:
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
            monkeypatch.setenv(name, "canary")

        await replies_to(carry_on, "Hello.")

    (call,) = provider.calls
    assert not [value for value in call.headers.values() if "canary" in value]
    assert not [*elsewhere.calls, *elsewhere.free_requests, *provider.free_requests]


@pytest.mark.parametrize("name", BACKENDS)
def test_a_missing_framework_is_answered_with_the_command_that_installs_it(name):
    program = (
        "import sys; sys.modules.update(agents=None, claude_agent_sdk=None, pydantic_ai=None)\n"
        f"from haltwire.slack.backends import load_backend; load_backend({name!r}, None)"
    )

    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert f"pip install '.[{name}]'" in ended.stderr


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
