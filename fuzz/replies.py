"""What a provider or an MCP server sends: through the meters, the gates and the translators."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any, NamedTuple

from msgspec.structs import astuple

from fuzz.mutating import Mutator, cut, damaged
from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.converse import Converse
from haltwire.dialects.frames import take_frames
from haltwire.dialects.gates import GATES, Allow, Block, Decision, Gate
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.dialects.mcp.streams import EventReader
from haltwire.dialects.messages import Messages
from haltwire.dialects.responses import Responses
from haltwire.dialects.translation import DIRECTIONS
from haltwire.kernel.errors import Refused
from haltwire.testing import converse, formats
from haltwire.testing.script import Received, Reply, ToolCall

ASKED = b'{"model":"m","messages":[],"stream":true}'
WRITERS: dict[type[Call], tuple[Any, Any]] = {
    Chat: (formats.chat, formats.chat_events),
    Responses: (formats.responses, formats.responses_events),
    Messages: (formats.messages, formats.messages_events),
    Converse: (converse.converse, converse.converse_events),
}
OTHER_MEMBERS = [
    {"error": {"message": "no"}, "incomplete": True, "function_call": {"name": "f"}},
    {"custom": {"name": "c", "input": "x"}, "finish_reason": "length", "status": "incomplete"},
    {"stop_reason": "max_tokens", "audio_tokens": 7, "extra_content": {"a": 1}},
    {"iterations": [{"type": "compaction", "input_tokens": 3}], "citation": {}},
    {"cache_creation": {"ephemeral_1h_input_tokens": 9}, "cacheDetails": [{"inputTokens": 9}]},
    [{"type": kind} for kind in ("error", "ping", "custom_tool_call", "shell_call", "thinking")],
]
PLAIN_CALLS = {
    Chat: ("choices.message.tool_calls", "choices.message.function_call"),
    Responses: ("output.type",),
    Messages: ("content.type",),
}
STREAMED_CALLS = {
    Chat: ("choices.delta.tool_calls", "choices.delta.function_call"),
    Responses: ("item.type", "response.output.type"),
    Messages: ("content_block.type", "message.content.type"),
}
CALL_TYPES = {Responses: ("function_call", "custom_tool_call"), Messages: ("tool_use",)}


class Sent(NamedTuple):
    dialect: type[Call]
    chunks: list[bytes]
    is_stream: bool


@cache
def _seeds(dialect: type[Call]) -> tuple[list[tuple[Any, list[Any]]], Mutator]:
    """Each reply whole, and as its events' names and data."""
    request = Received("", "", {}, b'{"model":"m","stream_options":{"include_usage":true}}')
    calls, seeds = [ToolCall("rm", {"p": 1}), ToolCall("ls", {})], []
    for tokens, made in ((["a"], 0), ([], 1), (["a"], 2)):
        reply = Reply(tool_call=calls[:made], cache_read_tokens=2)
        answer = formats.Answer(request, reply, "r", 9, tokens, at_limit=False)
        whole, events = WRITERS[dialect]
        stream = b"".join(event for event, _ in events(answer))
        if dialect is Converse:
            frames = take_frames(bytearray(stream))
            named = [[head[":event-type"], json.loads(data)] for head, data in frames]
        else:
            named = [[data.get("type"), data] for data in _data_in(stream)]
        seeds.append((whole(answer), named))
    return seeds, Mutator([[list(seed) for seed in seeds], OTHER_MEMBERS])


def reply(random: Random, among: tuple[type[Call], ...] = tuple(WRITERS)) -> Sent:
    seeds, mutator = _seeds(dialect := random.choice(among))
    whole, events = random.choice(seeds)
    if random.random() < 0.25:
        return Sent(dialect, [mutator.written(random, whole, random.randint(1, 3))], False)
    events = list(events)
    while random.random() < 0.4:
        at, other = random.randrange(len(events)), random.choice(random.choice(seeds)[1])
        events[at : at + random.randint(0, 1)] = [other] * random.randint(len(events) == 1, 1)
    end, stream = random.choice((b"\n", b"\n", b"\r\n", b"\r")), b""
    for name, value in events:
        changes = random.randint(1, 3) if random.random() < 1.5 / len(events) else 0
        data = mutator.written(random, value, changes)
        if dialect is Converse:
            stream += converse.frame({":message-type": "event", ":event-type": name}, data)
        else:
            head = b"event: %b\n" % name.encode() if name else random.choice((b"", b"", b"id: 1\n"))
            event = head + b"data: %b\n\n" % data.replace(b"\n", b"\ndata: ")
            stream += event.replace(b"\n", end)
    stream += (b"data: [DONE]" + end + end) * (dialect is Chat)
    stream = damaged(random, stream) if random.random() < 0.1 else stream
    return Sent(dialect, cut(random, stream), True)


def gated_reply(random: Random) -> tuple[Sent, list[Decision]]:
    choices: list[Decision] = [Block("no"), Block("no"), Allow(), Allow({"input": "new"})]
    return reply(random, tuple(GATES)), random.choices(choices, k=2)


def translated_reply(random: Random) -> Sent:
    return reply(random, (Chat, Messages, Converse))


def mcp_stream(random: Random) -> list[bytes]:
    lines = (b'data: {"jsonrpc":"2.0","id":1,', b'data:"result":{}}', b"data", b"id: 1", b":")
    words = (*lines, b"event: x", b"event:", b"retry: 5", b"\xef\xbb\xbf", b"\xff")
    stream = b"".join(random.choices((*words, *[b"\n", b"\r", b"\r\n"] * 4), k=20))
    return cut(random, stream)


def check_meter(sent: Sent) -> None:
    def metered(chunks: list[bytes]) -> object:
        meter, passed = _call(sent.dialect).meter(), b""
        if sent.is_stream:
            passed = b"".join(map(meter.feed, chunks)) + meter.finish()
        else:
            meter.read(chunks[0])
        assert not meter.usage or min(astuple(meter.usage)) >= 0
        assert meter.usage or not meter.exact
        return vars(meter) | {"partial": None}, _events_in(passed)

    with suppress(Refused):
        assert metered(sent.chunks) == metered([b"".join(sent.chunks)])


def check_gate(case: tuple[Sent, list[Decision]]) -> None:
    sent, choices = case

    def gated(chunks: list[bytes]) -> tuple[bytes, list[str]]:
        gate, ahead = _through_gate(sent._replace(chunks=chunks))
        decisions = [
            Block("unreadable") if call.unreadable else choices[number % 2]
            for number, call in enumerate(gate.calls)
        ]
        pairs = zip(gate.calls, decisions, strict=True)
        allowed = [call.name for call, decision in pairs if isinstance(decision, Allow)]
        assert not _shows_call(sent, ahead)
        return ahead + gate.release(decisions), allowed

    try:
        passed, allowed = gated(sent.chunks)
    except Refused:
        return
    assert _events_in(passed) == _events_in(gated([b"".join(sent.chunks)])[0])
    assert allowed or not _shows_call(sent, passed)
    with suppress(Refused):
        if sent.dialect is Messages and sent.is_stream:
            assemble_message(passed)
    with suppress(Refused):
        again, _ = _through_gate(sent._replace(chunks=[passed]))
        assert {call.name for call in again.calls} == set(allowed)


def check_translator(sent: Sent) -> None:
    client = Messages if sent.dialect is Chat else Chat

    def translated(chunks: list[bytes]) -> bytes:
        meter = _call(sent.dialect).meter()
        translator = DIRECTIONS[client, sent.dialect.format].reply(_call(client), meter)
        if not sent.is_stream:
            translator.error(500, chunks[0])
            meter.read(chunks[0])
            return _sse(translator.whole(chunks[0]))
        passed = b"".join(translator.feed(meter.feed(chunk)) for chunk in chunks)
        return passed + translator.finish(meter.finish())

    try:
        passed = translated(sent.chunks)
    except Refused:
        return
    for lines in _events_in(passed):
        assert all(line.startswith((b"data:", b"event:")) for line in lines)
        with suppress(RecursionError):
            text = lines[-1][5:].decode(errors="replace")
            assert text == " [DONE]" or json.loads(text, parse_int=str)
    open_block, blocks = None, 0
    for data in _data_in(passed):
        for choice in data.get("choices", ()):
            assert isinstance(choice.get("delta", {}).get("content"), str | None)
        if data.get("type") == "content_block_start":
            assert (open_block, data["index"]) == (None, blocks)
            open_block, blocks = blocks, blocks + 1
        elif "index" in data:
            assert data["index"] == open_block
            open_block = None if data["type"] == "content_block_stop" else open_block


def check_mcp(chunks: list[bytes]) -> None:
    def read(chunks: list[bytes]) -> list[bytes]:
        reader = EventReader()
        return [event.framed() for chunk in chunks for event in reader.feed(chunk)]

    events = read(chunks)
    assert events == read([b"".join(chunks)])
    assert len(read(events)) == len(events)


@cache
def _call(dialect: type[Call]) -> Call:
    return Converse(ASKED, "m") if dialect is Converse else dialect(ASKED)


def _through_gate(sent: Sent) -> tuple[Gate, bytes]:
    gate, meter = GATES[sent.dialect](), _call(sent.dialect).meter()
    if not sent.is_stream:
        gate.read(sent.chunks[0])
        return gate, b""
    ahead = b"".join(gate.feed(meter.feed(chunk)) for chunk in sent.chunks)
    ahead += gate.feed(meter.finish())
    gate.finish()
    return gate, ahead


def _sse(body: bytes) -> bytes:
    return b"data:%b\n\n" % b" ".join(body.splitlines())


def _events_in(stream: bytes) -> list[list[bytes]]:
    """The lines of each event that has data, however they end."""
    events = b"\n".join(stream.splitlines()).split(b"\n\n")
    return [event.strip(b"\n").split(b"\n") for event in events if b"data:" in event]


def _data_in(stream: bytes) -> Iterator[Any]:
    for lines in _events_in(stream):
        data = b"\n".join(line[5:] for line in lines if line.startswith(b"data:"))
        with suppress(ValueError, RecursionError):
            yield json.loads(data.decode(errors="replace"))


def _shows_call(sent: Sent, passed: bytes) -> bool:
    """Whether a client of this format would find one."""
    events = _data_in(passed if sent.is_stream else _sse(passed))
    paths = (STREAMED_CALLS if sent.is_stream else PLAIN_CALLS)[sent.dialect]
    found = [each for data in events for path in paths for each in _at(data, path)]
    if sent.dialect is Chat:
        return any(found)
    return any(kind in found for kind in CALL_TYPES[sent.dialect])


def _at(data: Any, path: str) -> list[Any]:
    found = [data]
    for field in path.split("."):
        members = [each.get(field) for each in found if isinstance(each, dict)]
        found = [item for each in members for item in (each if isinstance(each, list) else [each])]
    return found
