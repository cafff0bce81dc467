"""A client gives up on a reply that waits for a person, and sends its request again."""

import asyncio
from base64 import b64decode

import pytest

from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import HELD_REPLIES
from haltwire.testing import Reply
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.gating import data_in
from tests.support.guarding import (
    ASK_TO_DEPLOY,
    DEPLOY,
    DEPLOYED,
    SHIPPING,
    abandoned,
    decide,
    govern,
    rule,
    waiting,
)
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

QUESTION = {"role": "user", "content": "hi"}
CUT_OFF = "<system-reminder>That reply was cut. Go on.</system-reminder>"


@pytest.fixture
async def haltwire(haltwire, provider):
    await govern(haltwire, **ASK_TO_DEPLOY)
    provider.script = SHIPPING
    return haltwire


async def held_replies(haltwire):
    return await haltwire.governor.store.read(HELD_REPLIES.select, "")


@on_sqlite
@every_wire
@plain_and_streamed
async def test_a_retry_with_its_keys_reordered_gets_the_held_reply_once(
    haltwire, provider, seen, wire, stream
):
    await decide(haltwire, await abandoned(haltwire, haltwire.call(wire, "run", stream=stream)))
    provider.script = Reply("Something new.")
    reordered = dict(reversed(wire.body(stream=stream).items()))

    retry = await haltwire.request("POST", f"/r/run{wire.path}", json=reordered)

    reply = seen(wire, retry)
    assert (reply.text, reply.calls) == ("Shipping.", DEPLOYED)
    assert retry.headers["X-Haltwire-Replayed"] == "true"
    assert (len(provider.calls), (await haltwire.usage("run"))["loops"]) == (1, 1)
    again = seen(wire, await haltwire.call(wire, "run", stream=stream))
    assert (again.text, again.calls) == ("Something new.", [])


@plain_and_streamed
async def test_of_two_retries_on_two_daemons_one_gets_the_call(
    haltwire, start, provider, seen, stream
):
    approval = await abandoned(haltwire, haltwire.call(CHAT, "run", stream=stream))
    daemons = haltwire, await start()
    retries = [(await waiting(d, d.call(CHAT, "run", stream=stream)))[0] for d in daemons]

    await decide(haltwire, approval)

    replies = sorted([seen(CHAT, await retry) for retry in retries], key=lambda r: len(r.calls))
    assert [reply.calls for reply in replies] == [[], DEPLOYED]
    assert "An identical request has been given this call already." in replies[0].text
    assert len(provider.calls) == 1


@plain_and_streamed
async def test_a_held_reply_outlives_its_daemon(haltwire, start, provider, seen, stream):
    first, approval = await waiting(haltwire, haltwire.call(CHAT, "run", stream=stream))
    await haltwire.stop()
    assert b"shutting_down" in (await first).body and b"deploy" not in (await first).body

    haltwire = await start()
    await decide(haltwire, approval)

    assert seen(CHAT, await haltwire.call(CHAT, "run", stream=stream)).calls == DEPLOYED
    assert len(provider.calls) == 1


@on_sqlite
async def test_a_stream_of_messages_can_be_retried_as_a_plain_call(haltwire, provider, seen):
    await decide(haltwire, await abandoned(haltwire, haltwire.call(MESSAGES, "run", stream=True)))

    retry = await haltwire.call(MESSAGES, "run", limit=500)

    assert retry.headers["Content-Type"] == "application/json"
    reply = seen(MESSAGES, retry)
    assert (reply.text, reply.calls, reply.ending) == ("Shipping.", DEPLOYED, "tool_use")
    assert len(provider.calls) == 1


@on_sqlite
@pytest.mark.parametrize(("last", "is_retry"), [(CUT_OFF, True), ("Never mind.", False)])
async def test_a_retry_may_quote_the_cut_reply_as_claude_code_does(
    haltwire, provider, seen, last, is_retry
):
    def marked(text):
        block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        return {"role": "user", "content": [block]}

    first = haltwire.call(MESSAGES, "run", stream=True, prompt=[marked("hi")])
    await decide(haltwire, await abandoned(haltwire, first))
    provider.script = Reply("Something new.")
    turns = [QUESTION, {"role": "assistant", "content": "Shipping."}, marked(last)]

    reply = seen(MESSAGES, await haltwire.call(MESSAGES, "run", stream=True, prompt=turns))

    assert reply.calls == (DEPLOYED if is_retry else [])


@on_sqlite
async def test_a_retry_is_not_sent_the_items_that_it_quotes_as_codex_does(haltwire, provider):
    await decide(haltwire, await abandoned(haltwire, haltwire.call(RESPONSES, "run", stream=True)))
    text = [{"type": "output_text", "text": "Shipping."}]
    quoted = {"type": "message", "id": "msg_1", "role": "assistant", "content": text}

    retry = await haltwire.call(RESPONSES, "run", stream=True, prompt=[QUESTION, quoted])

    done = [e["item"] for e in data_in(retry.body) if e["type"] == "response.output_item.done"]
    assert [item.get("name") for item in done] == ["deploy"]
    assert len(provider.calls) == 1


@on_sqlite
@plain_and_streamed
async def test_a_denial_made_while_nobody_waited_stands(haltwire, provider, seen, stream):
    approval = await abandoned(haltwire, haltwire.call(MESSAGES, "run", stream=stream))
    await decide(haltwire, approval, "deny")

    reply = seen(MESSAGES, await haltwire.call(MESSAGES, "run", stream=stream))

    assert reply.calls == [] and "A person denied it." in reply.text
    assert len(provider.calls) == 1


@on_sqlite
async def test_only_the_same_request_on_the_same_run_and_key_finds_it(haltwire, provider):
    agent, other = await haltwire.new_key("agent"), await haltwire.new_key("other")
    await decide(haltwire, await abandoned(haltwire, agent.call(CHAT, "run")))
    provider.script = Reply("Something new.")

    assert b"Something new." in (await agent.call(CHAT, "run", prompt="hello")).body
    assert b"Something new." in (await agent.call(CHAT, "second")).body
    assert (await other.call(CHAT, "run")).status == 403
    await haltwire.operator.request("DELETE", "/v1/keys/agent")
    assert (await agent.call(CHAT, "run")).status == 401


@on_sqlite
async def test_a_stream_that_was_not_kept_is_asked_for_anew(haltwire, provider, seen):
    await govern(haltwire, rule("block", tool="shell"))
    provider.script = [Reply("Shipping.", tool_call=DEPLOY, delay_s=0.3), SHIPPING]
    first = asyncio.create_task(abandoned(haltwire, haltwire.call(CHAT, "run", stream=True)))
    await until(lambda: provider.calls)
    await govern(haltwire, **ASK_TO_DEPLOY)
    await decide(haltwire, await first)

    assert seen(CHAT, await haltwire.call(CHAT, "run", stream=True)).calls == DEPLOYED
    assert len(provider.calls) == 2


@on_sqlite
@plain_and_streamed
async def test_no_text_of_a_prompt_or_a_reply_is_stored_in_clear(
    haltwire, provider, data_dir, stream
):
    provider.script = Reply("quokka-answer", tool_call=DEPLOY)
    await abandoned(haltwire, haltwire.call(CHAT, "run", stream=stream, prompt="quokka-question"))

    (held,) = await held_replies(haltwire)

    files = b"".join(path.read_bytes() for path in data_dir.iterdir() if path.is_file())
    assert held.id.encode() in files
    assert b"quokka" not in files + b64decode(held.sealed)


async def test_a_reply_that_nobody_comes_back_for_is_discarded(haltwire, clock):
    await abandoned(haltwire, haltwire.call(CHAT, "run"))
    await discard_expired(haltwire.governor.store)
    assert len(await held_replies(haltwire)) == 1

    clock.advance(2 * 86_400 + 1)
    await discard_expired(haltwire.governor.store)

    assert await held_replies(haltwire) == []
