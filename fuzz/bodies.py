"""What a client sends to a model: bounded, translated and redacted."""

import json
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

from fuzz.mutating import Mutator
from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.gates import edit_results, repeats, results_in
from haltwire.dialects.messages import Messages
from haltwire.dialects.outline import Pieces
from haltwire.dialects.prompt import ModelLimits
from haltwire.dialects.redacting import prompt_text, redact_request
from haltwire.dialects.redacting_json import decode, encode
from haltwire.dialects.redacting_parts import Cut, redact_parts
from haltwire.dialects.responses import Responses
from haltwire.dialects.translation import Target, translate
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Detector, redactor_for

Request = tuple[type[Call], bytes]

EMAIL = "ann@example.org"
SAID = f"Write to {EMAIL} " + "soon " * 40
LIMITS = ModelLimits(context_tokens=10**7, output_tokens=1000, image_tokens=1000)

_TEXT = {"type": "text", "text": SAID, "cache_control": {"type": "ephemeral"}}
_URL = "data:image/png;base64,AAAA"
_SOURCE = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
_CALLED = {"name": "f", "arguments": json.dumps({"to": EMAIL})}
_FORMAT = {"type": "json_schema", "json_schema": {"schema": {"description": 1}, "description": "d"}}
_COMMON = {"model": "m", "stream": True, "temperature": 0.5}
SEEDS: dict[type[Call], dict[str, Any]] = {
    Chat: {
        "messages": [
            {"role": "user", "content": [_TEXT, {"type": "image_url", "image_url": {"url": _URL}}]},
            {"role": "assistant", "tool_calls": [{"id": "c", "function": _CALLED}]},
            {"role": "tool", "tool_call_id": "c", "content": SAID},
        ],
        "tools": [{"type": "function", "function": {"name": "f", "parameters": {"a": 1}}}],
        "max_tokens": 5000,
        "response_format": _FORMAT,
    },
    Responses: {
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": SAID}]},
            {"type": "function_call", "call_id": "c", **_CALLED},
            {"type": "function_call_output", "call_id": "c", "output": SAID},
        ],
        "tools": [{"type": "function", "name": "f"}, {"type": "web_search"}],
        "max_output_tokens": 5000,
    },
    Messages: {
        "system": [_TEXT],
        "messages": [
            {"role": "user", "content": [_TEXT, {"type": "image", "source": _SOURCE}]},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {"to": EMAIL}}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": SAID}],
            },
        ],
        "tools": [{"name": "f", "input_schema": {"a": 1}}],
        "thinking": {"type": "enabled", "budget_tokens": 4000},
        "max_tokens": 5000,
    },
}
OTHER_MEMBERS = [
    {"n": 2, "n_predict": 9000, "max_completion_tokens": 7, "max_tool_calls": 9, "max_uses": 9},
    {"stream_options": {"include_usage": False}, "service_tier": "auto", "stop": ["x"]},
    {"tool_choice": "required", "input_audio": {"data": "AAAA"}, "file": {"file_data": _URL}},
    {"id": "c--extra--eyJhIjoxfQ", "role": "system", "signature": "s", "reasoning_effort": "none"},
    [{"type": kind} for kind in ("document", "input_audio", "file", "web_search_1", "thinking")],
]


@cache
def _mutator() -> Mutator:
    return Mutator([_COMMON, *SEEDS.values(), OTHER_MEMBERS])


def request(random: Random, rounds: int = 1) -> Request:
    dialect = random.choice(list(SEEDS))
    seed, field = _COMMON | SEEDS[dialect], dialect.conversation_field
    seed[field] = SEEDS[dialect][field] * rounds
    return dialect, _mutator().written(random, seed, random.randint(1, 4))


def conversation(random: Random) -> Request:
    """Some are long enough to be cut into several parts."""
    return request(random, random.choice((1, 1, 1, 16)))


def check_bound(case: Request) -> None:
    dialect, body = case
    try:
        call = dialect(body)
        pieces = Pieces(call)
        new = pieces.prompt_of(dict(pieces.outline.keys))
        read = prompt_text(dialect, body)
        call.pin_variant()
        edited = call.edited(2000, 2)
    except Refused:
        return
    for prompt in (call.prompt, new):
        assert prompt.bound(LIMITS) >= read.count(SAID) * len(SAID)
    sent = dialect(edited)
    assert sent.limit is not None and sent.limit <= 2000
    assert not (isinstance(sent, Chat) and sent.adds_usage)
    with suppress(Refused):
        if results_in(dialect, body):
            dialect(edit_results(dialect, body, {0: "withheld"})[0])
        repeats(dialect, body)


def check_translation(case: Request) -> None:
    dialect, body = case
    for format in ("openai", "anthropic", "bedrock"):
        try:
            sent = translate(dialect(body), Target("p", format, "m")).sent
            edited = sent.edited(2000, 0)
        except Refused:
            continue
        assert sent.prompt.bound(LIMITS) >= len(SAID) * min(1, edited.count(b"soon"))
        with suppress(RecursionError):
            assert json.loads(edited.decode(errors="replace"), parse_int=str)


def check_redaction(case: Request) -> None:
    (dialect, body), redactor = case, redactor_for(frozenset({Detector("email")}))
    try:
        masked, _ = redact_request(dialect, body, redactor)
        read = prompt_text(dialect, masked)
    except Refused:
        return
    assert EMAIL not in read or b"signature" in body
    assert redact_request(dialect, masked, redactor)[0] == masked
    with suppress(Refused):
        cut = Cut(dialect, body)
        joined = cut.joined(redact_parts(cut.parts, redactor))
        with suppress(RecursionError):  # Only in reading both again, to compare them.
            assert encode(decode(joined)[0]) == encode(decode(masked)[0])
