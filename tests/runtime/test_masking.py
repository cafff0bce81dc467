"""A long request is masked in parts, and the parts are remembered."""

import asyncio
import gc
import json
import random
import tracemalloc

import msgspec
import pytest
from msgspec import Raw

from haltwire.dialects import Chat, Messages, Responses
from haltwire.dialects.decoding import fields_of
from haltwire.dialects.redacting import redact_request
from haltwire.dialects.redacting_parts import MAX_ITEMS, Cut
from haltwire.kernel.redaction import Detector, redactor_for
from haltwire.kernel.scanner import BUILT_IN
from haltwire.runtime.masking import Masker
from tests.support.redacting import BODIES, KEPT, MASKED, chat

EMAIL = frozenset({Detector("email")})
LONG = "words " * 3000


def saying(*texts):
    turns = [{"role": "user", "content": text} for text in texts]
    return json.dumps({"model": "m", "messages": turns}).encode()


def spelled(body):
    """The JSON, with its members in their order and its numbers as written."""
    return json.loads(body, object_pairs_hook=tuple, parse_int=str.encode, parse_float=str.encode)


async def assert_masked_as_whole(masker, dialect, body, detectors=EMAIL):
    whole, counts = redact_request(dialect, body, redactor_for(detectors))

    in_parts, counted = await masker.masked(dialect, body, detectors, "key")

    assert (spelled(in_parts), counted) == (spelled(whole), counts)
    assert (in_parts is body) == (whole is body)


async def bytes_kept_after(requests):
    masker = Masker()
    tracemalloc.start()
    with pytest.MonkeyPatch.context() as patch:  # A thread holds its last result for a moment.
        patch.setattr("haltwire.runtime.offloading.INLINE_BYTES", 2**30)
        for body, key in requests:
            detectors = frozenset(map(Detector, BUILT_IN))  # Each verdict makes its own.
            await masker.masked(Chat, body, detectors, key)
    gc.collect()
    full, _ = tracemalloc.get_traced_memory()
    del masker
    freed = full - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return freed


@pytest.mark.parametrize("dialect", [Chat, Messages, Responses])
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")], ids=["tight", "spaced"])
async def test_a_growing_conversation_is_masked_in_parts_as_it_would_be_whole(dialect, separators):
    masker, field, chance = Masker(), dialect.conversation_field, random.Random(1)
    request, turns = {"model": KEPT, **BODIES[dialect], MASKED: 1}, []

    for _ in range(12):
        turns += chance.sample(request[field], 2)
        turns.append({"role": "user", "content": "words " * chance.choice([9, 900, 3000])})
        body = json.dumps({**request, field: turns}, separators=separators).encode()
        for detectors in (EMAIL, frozenset({Detector("iban")})):
            await assert_masked_as_whole(masker, dialect, body, detectors)
    assert len(Cut(dialect, body).parts) > 5


async def test_an_item_is_spelled_the_same_on_every_turn():
    """Where it is translated, a tool's input becomes a string, which a prompt cache must know."""
    masker, texts, earlier = Masker(), [], b""

    for text in ("größe", MASKED, "hi", LONG, "hi", MASKED, "hi"):
        masked, _ = await masker.masked(Chat, saying(*texts, text), EMAIL, "key")
        items = b",".join(msgspec.json.decode(fields_of(masked)["messages"], type=list[Raw]))

        assert items.startswith(earlier)
        texts, earlier = [*texts, text], items


async def test_a_conversation_of_too_many_items_to_cut_is_masked_whole():
    body = saying(*["hi"] * MAX_ITEMS, MASKED)

    assert len(Cut(Chat, body).parts) == 1
    await assert_masked_as_whole(Masker(), Chat, body)


@pytest.mark.parametrize(
    "members",
    [
        '"input":TEXT',
        '"input":{"content":TEXT}',
        '"input":[],"instructions":TEXT',
        '"input":[TEXT,TEXT,TEXT]',
        '"input":[null,-0,1.10,1E+400,[],[[TEXT]],true]',
        '\r\n"\\u0069nput" : [ TEXT ,\t"hi" ] ',
    ],
)
async def test_a_conversation_of_any_shape_is_masked_as_it_would_be_whole(members):
    body = "{" + members.replace("TEXT", f'"{LONG}{MASKED}"') + "}"

    await assert_masked_as_whole(Masker(), Responses, body.encode())


@pytest.mark.parametrize("spare_quotes", ["", r'"\u0022\u0022\u0022\u0022":1,'])
@pytest.mark.parametrize("twice", ['"messages":["%s"],', '"system":"%s","system":1,'])
async def test_in_a_long_request_a_repeated_key_hides_nothing(twice, spare_quotes):
    body = chat(json.dumps(LONG), spare_quotes + twice % MASKED)

    redacted, _ = await Masker().masked(Messages, body, EMAIL, "key")

    assert json.loads(redacted) == json.loads(body) and MASKED.encode() not in redacted


async def test_a_detector_whose_pattern_has_changed_reads_every_part_again():
    masker, body = Masker(), saying(LONG, "E1")

    for pattern in (r"F\d", r"E\d"):
        await assert_masked_as_whole(masker, Chat, body, frozenset({Detector("staff", pattern)}))


async def test_what_one_format_leaves_alone_is_still_masked_in_another():
    masker, body = Masker(), chat(f'"{LONG}","tool_call_id":"{MASKED}"')

    for dialect in (Chat, Messages):
        await assert_masked_as_whole(masker, dialect, body)


async def test_calls_that_push_out_each_others_parts_are_all_masked(monkeypatch):
    monkeypatch.setattr("haltwire.runtime.masking.REMEMBERED_BYTES", 50_000)
    masker = Masker()
    bodies = [saying(LONG + MASKED, f"{number} {LONG}{MASKED}") for number in range(8)]

    await assert_masked_as_whole(masker, Chat, bodies[0])
    await asyncio.gather(*(assert_masked_as_whole(masker, Chat, body) for body in bodies))


@pytest.mark.parametrize(
    ("text", "calls"),
    [("Hi.", 500), (MASKED, 500), (LONG + MASKED, 30)],
    ids=["nothing to mask", "short", "long"],
)
async def test_what_is_remembered_takes_no_more_memory_than_its_bound(text, calls, monkeypatch):
    monkeypatch.setattr("haltwire.runtime.masking.REMEMBERED_BYTES", bound := 200_000)
    requests = ((saying(LONG, f"{number} {text}"), "key") for number in range(calls))

    assert bound / 3 < await bytes_kept_after(requests) <= bound


async def test_a_part_is_remembered_once_for_each_key_that_sends_it():
    body = saying(LONG + MASKED)

    kept = await bytes_kept_after((body, key) for key in ("ann", "bob", "ann"))

    assert kept // len(body) == 2
