"""Rules over what tools returned, whether a request has its history or the provider does."""

import asyncio
import json

import pytest

from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import KEPT_CALLS
from haltwire.testing import Reply, ToolCall
from tests.support.databases import on_sqlite
from tests.support.guarding import (
    ASK_TO_DEPLOY,
    SHIPPING,
    abandoned,
    conversation,
    decide,
    details,
    govern,
    pending,
    results_sent,
    rule,
    shell,
    waiting,
)
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

pytestmark = on_sqlite

PRIVATE = {"when": 'result.contains("private")', "reason": "It is private."}
WITHHELD = "haltwire withheld this result: It is private."
SECRET, HARMLESS = (shell("cat a"), "private notes"), (shell("ls"), "a")
by_id_and_conversation = pytest.mark.parametrize("field", ["previous_response_id", "conversation"])


def after(haltwire, wire, *rounds):
    return haltwire.call(wire, "run", prompt=conversation(wire, *rounds))


def output(call_id, text):
    return {"type": "function_call_output", "call_id": call_id, "output": text}


def continuing(field, reply_id):
    """The fields of a request that follows this stored reply, or that starts afresh."""
    return {field: "conv_1" if field == "conversation" else reply_id}


@every_wire
async def test_a_blocked_result_is_withheld_on_every_turn_and_recorded_once(
    haltwire, provider, wire
):
    await govern(haltwire, rule("block", **PRIVATE))

    await after(haltwire, wire, SECRET)
    await after(haltwire, wire, SECRET, HARMLESS)

    assert list(map(results_sent, provider.calls)) == [[WITHHELD], [WITHHELD, "a"]]
    (verdict,) = await details(haltwire, "run", "verdict")
    assert (verdict["tool"], verdict["status"]) == ("result of shell", "blocked")
    assert "notes" not in str(verdict)


@pytest.mark.parametrize("field", ["title", "context"])
async def test_what_a_document_is_labelled_with_is_part_of_the_result(haltwire, provider, field):
    await govern(haltwire, rule("block", **PRIVATE))
    source = {"type": "text", "media_type": "text/plain", "data": "notes"}
    document = {"type": "document", "source": source, field: "private"}

    await after(haltwire, MESSAGES, (SECRET[0], [document]))

    assert list(map(results_sent, provider.calls)) == [[WITHHELD]]


@pytest.mark.parametrize("variable", ["result", "prompt"])
async def test_a_rule_reads_escaped_letters_as_a_model_would(haltwire, provider, variable):
    await govern(haltwire, rule("halt", when=f'{variable}.contains("Geschäft 🔒")'))

    answer = await after(haltwire, CHAT, (SECRET[0], json.dumps({"topic": "Geschäft 🔒"})))

    assert answer.code == "policy_halt" and not provider.calls


async def test_a_result_can_halt_the_run(haltwire, provider):
    await govern(haltwire, rule("halt", **PRIVATE))

    assert (await after(haltwire, CHAT, SECRET)).code == "policy_halt"
    assert not provider.calls


@every_wire
async def test_a_rule_masks_only_the_results_that_it_matches(haltwire, provider, wire):
    await govern(haltwire, rule("redact", tool="search", stage="result", redact=["email"]))
    found, listed = (ToolCall("search", {}), "ann@example.com"), (shell("ls"), "bob@example.com")

    await after(haltwire, wire, found)
    await after(haltwire, wire, found, listed)

    assert list(map(results_sent, provider.calls)) == [["[EMAIL]"], ["[EMAIL]", "bob@example.com"]]
    assert [d["masked"] for d in await details(haltwire, "run", "verdict")] == [{"email": 1}]


@pytest.mark.parametrize(("decision", "sent"), [("approve", SECRET[1]), ("deny", WITHHELD)])
async def test_a_persons_word_on_a_result_holds_for_later_turns(haltwire, provider, decision, sent):
    await govern(haltwire, rule("approve", **PRIVATE))
    call, approval = await waiting(haltwire, after(haltwire, CHAT, SECRET))
    assert approval["arguments"] == {"characters": 13, "start": "private notes"}

    await decide(haltwire, approval, decision)
    await call
    await after(haltwire, CHAT, SECRET, HARMLESS)

    assert list(map(results_sent, provider.calls)) == [[sent], [sent, "a"]]


async def test_a_person_is_shown_a_result_as_the_model_would_be(haltwire):
    await govern(haltwire, rule("approve", redact=["email"], **PRIVATE))
    result = SECRET[0], "private: ann@example.com \x1b[1mAKIA" + "Q7ZK2LM9XW4RT8BN"

    call, approval = await waiting(haltwire, after(haltwire, CHAT, result))
    await decide(haltwire, approval, "deny")
    await call

    assert approval["arguments"]["start"] == "private: [EMAIL] [SECRET]"


async def test_the_results_of_one_turn_are_asked_about_at_once(haltwire, provider):
    await govern(haltwire, rule("approve", **PRIVATE))
    results = [output("a", "private a"), output("b", "private b"), output("c", "private a")]
    call = asyncio.create_task(haltwire.call(RESPONSES, "run", prompt=results))
    asked = {each["arguments"]["start"]: each for each in await pending(haltwire, 2)}

    await haltwire.operator.post("/v1/teams", name="a-change-that-starts-the-request-over")
    await decide(haltwire, asked["private b"], "deny")
    await decide(haltwire, asked["private a"])

    await asyncio.wait_for(call, 10)
    assert results_sent(provider.calls[0]) == ["private a", WITHHELD, "private a"]


async def test_a_result_can_mark_the_run(haltwire, provider, seen):
    no_mail = rule("block", tool="mail", when='"saw" in run.marks')
    await govern(haltwire, rule("allow", mark="saw", **PRIVATE), no_mail)
    provider.script = Reply(tool_call=ToolCall("mail", {}))

    assert seen(CHAT, await after(haltwire, CHAT, HARMLESS)).calls == [("mail", {})]
    assert seen(CHAT, await after(haltwire, CHAT, SECRET, HARMLESS)).calls == []


async def test_a_watched_result_goes_on_unchanged(haltwire, provider):
    await govern(haltwire, rule("block", **PRIVATE), mode="watch")

    await after(haltwire, CHAT, SECRET)

    assert results_sent(provider.calls[0]) == [SECRET[1]]
    assert [d["watched"]["verdict"] for d in await details(haltwire, "run", "verdict")] == ["block"]


@pytest.mark.parametrize(
    ("fields", "harmless"),
    [
        (PRIVATE | {"tool": "shell"}, "a"),
        ({"when": 'tool == "shell" && result.contains("private")'}, "is not known"),
    ],
)
async def test_a_result_of_an_unknown_call_escapes_no_rule(haltwire, provider, fields, harmless):
    await govern(haltwire, rule("block", **fields))

    await haltwire.call(RESPONSES, "run", prompt=[output("x", "private"), output("y", "a")])

    first, second = results_sent(provider.calls[0])
    assert first.startswith("haltwire withheld")
    assert second.removesuffix(".").rpartition("result ")[2] == harmless


@by_id_and_conversation
@plain_and_streamed
async def test_a_result_is_judged_with_the_call_that_the_provider_stores(
    haltwire, start, provider, field, stream
):
    only_cat = {"tool": "shell", "stage": "result", "when": 'args.command == "cat a"'}
    await govern(haltwire, rule("block", **PRIVATE | only_cat))
    provider.script = [Reply(tool_call=[SECRET[0], HARMLESS[0]]), Reply()]
    await haltwire.call(RESPONSES, "run", stream=stream, **continuing(field, None))
    results = [output("call_reply_1_1", "notes"), output("call_reply_1_2", "a")]
    body = RESPONSES.body(results, **continuing(field, "reply_1"))

    other = await start()
    await other.post("/r/run/v1/responses/input_tokens", **body)
    await other.post("/r/run/v1/responses", **body)

    assert results_sent(provider.free_requests[0]) == [WITHHELD, "a"]
    assert results_sent(provider.calls[1]) == [WITHHELD, "a"]


@by_id_and_conversation
@plain_and_streamed
async def test_a_provider_that_stores_a_blocked_call_is_given_its_output_once(
    haltwire, provider, field, stream
):
    await govern(haltwire, rule("block", tool="shell", reason="No shell."))
    provider.script = [Reply(tool_call=shell("ls")), Reply(), Reply()]

    for last in (None, "reply_1", "reply_2"):
        await haltwire.call(RESPONSES, "run", stream=stream, **continuing(field, last))

    notice = "haltwire blocked the call to `shell`: No shell."
    assert list(map(results_sent, provider.calls)) == [[], [notice], []]
    assert provider.calls[1].json["input"][0]["call_id"] == "call_reply_1_1"


@plain_and_streamed
async def test_the_same_goes_for_a_call_denied_in_a_replayed_reply(haltwire, provider, stream):
    await govern(haltwire, **ASK_TO_DEPLOY)
    provider.script = [SHIPPING, Reply()]
    approval = await abandoned(haltwire, haltwire.call(RESPONSES, "run", stream=stream))
    await decide(haltwire, approval, "deny")

    await haltwire.call(RESPONSES, "run", stream=stream)
    await haltwire.call(RESPONSES, "run", previous_response_id="reply_1")

    (notice,) = results_sent(provider.calls[1])
    assert "A person denied it." in notice


async def test_a_call_that_a_request_only_refers_to_is_known(haltwire, provider):
    await govern(haltwire, rule("block", when='args.command == "cat a"', stage="result"))
    provider.script = [Reply(tool_call=[SECRET[0], HARMLESS[0]]), Reply()]
    made = (await haltwire.call(RESPONSES, "run")).json["output"][-2:]
    references = [{"type": "item_reference", "id": call["id"]} for call in made]

    results = [output(call["call_id"], "a") for call in made]
    await haltwire.call(RESPONSES, "run", prompt=references + results)

    assert [sent == "a" for sent in results_sent(provider.calls[1])] == [False, True]


async def test_calls_are_kept_no_longer_than_the_provider_keeps_them(haltwire, provider, clock):
    await govern(haltwire, rule("block", **PRIVATE))
    provider.script, store = Reply(tool_call=shell("ls")), haltwire.governor.store
    await haltwire.call(RESPONSES, "run")

    for days, left in (29, True), (2, False):
        clock.advance(days * 86_400)
        await discard_expired(store)
        assert bool(await store.read(KEPT_CALLS.select, "")) == left
