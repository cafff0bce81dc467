"""What is stored of a model's reply, and what a replay of it costs."""

import asyncio
import json

import pytest

from haltwire.kernel import recording
from haltwire.runtime.recording import cue
from haltwire.testing import RawReply, Reply
from tests.support.books import connect
from tests.support.client import until
from tests.support.control import endless_stream, events, open_run, run_token
from tests.support.databases import on_sqlite
from tests.support.recording import is_replayed, number_of, play, resume, stored
from tests.support.wires import CHAT, DONE, MESSAGES, RESPONSES, reply_with, usage


async def test_every_kind_of_reply_is_replayed_byte_for_byte_and_free(haltwire, provider, run):
    async def program():
        embed = {"model": "test-embed", "input": "hi"}
        path = f"/r/{run}/v1/embeddings"
        return [await haltwire.post(path, **embed)] + [
            await haltwire.call(wire, run, stream=stream)
            for wire in (CHAT, RESPONSES, MESSAGES)
            for stream in (False, True)
        ]

    first = await program()
    before = (await resume(haltwire, run))["usage"]
    second = await program()

    assert [a.body for a in second] == [a.body for a in first]
    assert [a.headers["Content-Type"] for a in second] == [a.headers["Content-Type"] for a in first]
    assert all(map(is_replayed, second)) and not any(map(is_replayed, first))
    assert len(provider.calls) == 7 and await haltwire.usage(run) == before
    assert len(await events(haltwire, run, "replayed")) == 7
    assert (await haltwire.get(f"/v1/runs/{run}/receipt")).json["replayedCalls"] == 7


@on_sqlite
@pytest.mark.parametrize(("wire", "model"), [(CHAT, "test-msg"), (MESSAGES, "test-chat")])
async def test_a_translated_reply_is_replayed_as_translated(start, provider, wire, model):
    other = "anthropic" if wire is CHAT else "openai"
    haltwire = await start(HALTWIRE_DEFAULT_PROVIDER=other)
    run = await open_run(haltwire, record=True)

    first = [await haltwire.call(wire, run, model=model, stream=s) for s in (True, False)]
    await resume(haltwire, run)
    second = [await haltwire.call(wire, run, model=model, stream=s) for s in (True, False)]

    assert [call.path == wire.path for call in provider.calls] == [False, False]
    assert [a.body for a in second] == [a.body for a in first]


@on_sqlite
async def test_a_run_that_does_not_ask_stores_nothing(haltwire, numbered, ledger):
    run = await open_run(haltwire)

    assert await play(haltwire, run, "a") == [1]
    shown = await resume(haltwire, run)

    assert await play(haltwire, run, "a") == [2]
    assert not shown["record"] and "recording" not in shown
    with connect(ledger) as db:
        assert db.execute("SELECT id FROM takes UNION SELECT id FROM tapes") == []


@on_sqlite
async def test_key_order_and_session_marks_do_not_matter_but_a_limit_does(haltwire, run):
    def marks(session):
        codex = {"prompt_cache_key": session, "client_metadata": {"id": session}}
        codex["input"] = [{"type": "message", "id": session, "role": "user", "content": "hi"}]
        return (MESSAGES, {"metadata": {"user_id": session}}), (RESPONSES, codex)

    for wire, fields in marks("one"):
        await haltwire.call(wire, run, **fields)
    await haltwire.call(MESSAGES, run, prompt="last")
    await haltwire.call(RESPONSES, run, input=[{"type": "item_reference", "id": "one"}])
    await resume(haltwire, run)

    for wire, fields in marks("two"):
        body = json.dumps(dict(reversed(wire.body(**fields).items())), indent=1)
        assert is_replayed(await haltwire.request("POST", f"/r/{run}{wire.path}", data=body))
    others = await asyncio.gather(
        haltwire.call(MESSAGES, run, prompt="last", limit=5),
        haltwire.call(RESPONSES, run, input=[{"type": "item_reference", "id": "two"}]),
    )
    assert not any(map(is_replayed, others))


@on_sqlite
async def test_a_stream_answers_a_plain_request_only_where_it_converts(haltwire, run):
    await play(haltwire, run, "a", MESSAGES, stream=True)
    await play(haltwire, run, "b", MESSAGES)
    await play(haltwire, run, "c", stream=True)
    await resume(haltwire, run)

    converted = await haltwire.call(MESSAGES, run, prompt="a")
    others = await asyncio.gather(
        haltwire.call(MESSAGES, run, prompt="b", stream=True), haltwire.call(CHAT, run, prompt="c")
    )

    assert converted.json["content"] == [{"type": "text", "text": "reply1"}]
    assert not any(map(is_replayed, others))


@on_sqlite
async def test_errors_and_replies_that_were_cut_are_not_stored(haltwire, provider):
    run = await open_run(haltwire, record=True, budget={"dollars": 0.05})
    for script, stream in (
        (RawReply(b'{"error": "busy"}', 500), False),
        (RawReply(b'{"error": {"message": "busy"}}'), False),
        (RawReply([b'data: {"error": {"message": "busy"}}\n\n', DONE]), True),
        (Reply(output_tokens=9, break_after=3), True),
    ):
        provider.script = script
        await haltwire.call(CHAT, run, stream=stream, limit=300)
    provider.script = Reply(output_tokens=10_000)
    for stream in (False, True):
        tight = await open_run(haltwire, parentId=run, budget={"dollars": 0.005})
        await haltwire.call(CHAT, tight, stream=stream, limit=None)
        assert (await haltwire.ledger(tight))[0]["cutShort"]

    assert await stored(haltwire, run) == 0
    await haltwire.call(CHAT, run, limit=10)  # The program's own limit is no fault.
    assert await stored(haltwire, run) == 1


async def test_a_stream_is_stored_before_its_client_sees_the_end(haltwire, provider, run):
    provider.script = RawReply(reply_with(CHAT, usage(CHAT, 5, 5), stream=True), gap_s=0.05)

    async with haltwire.stream(CHAT, run) as reply:
        assert b'"finish_reason": "stop"' in await reply.content.readline()
        assert await stored(haltwire, run) == 1


async def test_a_plain_call_that_outlives_its_client_is_waited_for_on_any_worker(
    start, haltwire, provider, run
):
    other = await start()
    provider.script = Reply("reply1", delay_s=0.4)
    call = asyncio.create_task(haltwire.call(CHAT, run))
    await until(lambda: provider.calls)
    call.cancel()

    await resume(other, run)

    assert is_replayed(await other.call(CHAT, run))
    assert len(provider.calls) == 1


async def test_a_sibling_that_was_in_flight_at_the_crash_spoils_nothing(haltwire, provider, run):
    script = provider.script
    async with endless_stream(haltwire, provider, run):
        provider.script = script
        await play(haltwire, run, "ab")
    await until(lambda: not haltwire.governor.flights)
    await resume(haltwire, run)

    assert number_of(await haltwire.call(CHAT, run, stream=True, limit=16_000)) == 4
    assert await play(haltwire, run, "ab") == [2, 3]


@on_sqlite
async def test_what_is_past_a_size_limit_is_delivered_and_counted(
    haltwire, provider, run, monkeypatch
):
    monkeypatch.setattr(cue, "MAX_REPLY_BYTES", 2000)
    monkeypatch.setattr(recording, "MAX_TAPE_BYTES", 1200)
    provider.script = Reply(output_tokens=500)
    large = [await haltwire.call(CHAT, run, stream=stream) for stream in (False, True)]
    provider.script = Reply("reply1")
    await play(haltwire, run, "ab")

    shown = (await haltwire.run(run))["recording"]
    assert [answer.body.count(b"word") for answer in large] == [500, 500]
    assert (shown["replies"], shown["tooLarge"]) == (1, 3)


async def test_a_halted_run_replays_up_to_its_refusal_and_loses_nothing(haltwire, numbered):
    run = await open_run(haltwire, record=True, budget={"loops": 2})
    await play(haltwire, run, "ab")
    assert (await haltwire.call(CHAT, run, prompt="c")).status == 402
    await haltwire.post(f"/v1/runs/{run}/finish", status="failed")

    await resume(haltwire, run)
    assert await play(haltwire, run, "a") == [1]
    assert (await haltwire.call(CHAT, run, prompt="c")).code == "loop_budget_exceeded"

    await haltwire.operator.post(f"/v1/runs/{run}/extend", loops=1)
    await resume(haltwire, run)
    assert await play(haltwire, run, "abc") == [1, 2, 3]


@on_sqlite
async def test_nothing_is_replayed_after_a_stop_a_deadline_or_a_cancel(haltwire, numbered, clock):
    run = await open_run(haltwire, record=True, budget={"seconds": 60})
    await play(haltwire, run, "ab")
    await resume(haltwire, run)

    await haltwire.operator.post("/v1/stop")
    assert (await haltwire.call(CHAT, run, prompt="a")).code == "global_stop"
    await haltwire.operator.request("DELETE", "/v1/stop")
    clock.advance(61)
    assert (await haltwire.call(CHAT, run, prompt="a")).code == "time_budget_exceeded"
    await haltwire.operator.post(f"/v1/runs/{run}/extend", seconds=60)
    assert await play(haltwire, run, "a") == [1]
    await haltwire.cancel(run)
    assert (await haltwire.call(CHAT, run, prompt="b")).code == "cancelled"


@on_sqlite
async def test_only_its_owner_resumes_a_run_or_gets_its_replies(haltwire, numbered):
    ours, theirs = await haltwire.new_key("ours"), await haltwire.new_key("theirs")
    run = await open_run(ours, record=True)
    token = await run_token(ours, run)
    await play(token, run, "a")

    assert (await resume(token, run))["recording"]["attempt"] == 1
    assert (await theirs.post(f"/v1/runs/{run}/resume")).status == 404
    await resume(ours, run)
    assert (await theirs.call(CHAT, run, prompt="a")).status == 403
    await haltwire.operator.request("DELETE", "/v1/keys/ours")
    assert (await token.call(CHAT, run, prompt="a")).status == 401
