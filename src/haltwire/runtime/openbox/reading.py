"""What an event says, in haltwire's terms. What cannot be read raises `Refused`."""

import re
from typing import NamedTuple, TypeVar

from msgspec import Raw, ValidationError, json

from haltwire.dialects.decoding import UNREADABLE, decode_reply, unreadable
from haltwire.kernel.accounts import Ending
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import mask_secrets
from haltwire.runtime.actions import Arguments
from haltwire.wire.openbox import NULL, Event, Poll, Span

Decoded = TypeVar("Decoded")

MAX_ARGUMENT_BYTES = 2**20
MAX_LABEL = 256
MODEL_CALL = "llm_call"
MARKER = "__openbox"

_PRINTED = ("content=", "Command(")
"""How LangChain's results start, which arrive as Python prints them."""
_PRINTED_ESCAPE = re.compile(r"\\([nrt'\\])")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "'": "'", "\\": "\\"}
_PAUSE = "(Interrupt("
"""How LangGraph's pause for a person prints. It is raised like an error, and no model reads it."""

_EVENT = json.Decoder(Event)
_POLL = json.Decoder(Poll)
_SPAN = json.Decoder(Span)
_PARTS = json.Decoder(list[Raw])
_ANY = json.Decoder(float_hook=float)


class Prompt(NamedTuple):
    text: str
    model: str
    can_be_replaced: bool = True


class ToolStart(NamedTuple):
    arguments: Arguments
    side_effect: str


def read_event(body: bytes) -> Event:
    event = _decode(_EVENT, body)
    required = [] if event.event_type == "Handoff" else ["workflow_id", "run_id"]
    if event.event_type.startswith("Activity"):
        required += ["activity_id", "activity_type"]
    for field in required + ["spans"] * bool(event.hook_trigger):
        if not getattr(event, field):
            raise Refused("bad_request", f"The event is not valid: it needs `{field}`.")
    return event


def read_poll(body: bytes) -> Poll:
    return _decode(_POLL, body)


def spans_of(event: Event) -> list[Span]:
    return [_decode(_SPAN, bytes(span)) for span in event.spans or ()]


def start_of(event: Event) -> Prompt | ToolStart:
    parts = _parts(event.activity_input)
    # The first part is the model's own writing, so a marker counts only after it.
    last = value_of(parts[-1]) if len(parts) > 1 else None
    marker = last.get(MARKER) if isinstance(last, dict) else None
    if marker is None:
        is_model_call = event.activity_type == MODEL_CALL
        return _prompt(event, parts) if is_model_call else ToolStart(_arguments(parts), "")
    side_effect = (marker.get("side_effect") or "") if isinstance(marker, dict) else None
    if not isinstance(side_effect, str):
        raise Refused("bad_request", f"`{MARKER}` is an object, and its `side_effect` is text.")
    return ToolStart(_arguments(parts[:-1]), side_effect[:MAX_LABEL])


def signalled_prompt(event: Event) -> Prompt:
    return _prompt(event, _parts(event.signal_args))


def result_of(event: Event) -> object:
    return value_of(event.activity_output if event.result == NULL else event.result)


def tool_result_of(event: Event, has_run: bool) -> object:
    """What a model may be shown: the result, or else the error of a tool that has run."""
    result, error = result_of(event), event.error
    if isinstance(result, str) and result.startswith(_PRINTED):
        return _PRINTED_ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], result)
    if result is not None or not has_run:
        return result
    message = text_of(error.get("message", error) if isinstance(error, dict) else error)
    return message if message and not message.startswith(_PAUSE) else None


def ending_of(event: Event) -> tuple[Ending, str]:
    """With the agent's word on why. An error's message can quote anything, so it is left out."""
    output, error = value_of(event.workflow_output), event.error
    reason = event.termination_reason
    if isinstance(output, dict):
        reason = reason or output.get("termination_reason")
    if isinstance(error, dict):
        reason = reason or error.get("type")
    has_failed = error or event.event_type == "WorkflowFailed" or event.status == "failed"
    return Ending.FAILED if has_failed else Ending.COMPLETED, mask_secrets(label(reason))


def label(value: object) -> str:
    """A name that only describes something, cut to what a ledger and a terminal can take."""
    return "".join(filter(str.isprintable, value[:MAX_LABEL])) if isinstance(value, str) else ""


def text_of(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.encode(value).decode()


def value_of(raw: Raw) -> object:
    return _decode(_ANY, bytes(raw))


def _prompt(event: Event, parts: list[Raw]) -> Prompt:
    values, model = [value_of(part) for part in parts], label(event.llm_model)
    match values:
        case []:
            return Prompt("", model)
        case [str(text)]:
            return Prompt(text, model)
        case [{"prompt": str(text), **rest}]:
            return Prompt(text, model or label(rest.get("llm_model") or rest.get("model")))
    return Prompt(text_of(values), model, can_be_replaced=False)


def _arguments(parts: list[Raw]) -> Arguments:
    """What is not one object is shown to rules as `args.input`."""
    if sum(map(len, parts)) > MAX_ARGUMENT_BYTES:
        raise Refused("request_too_large", "A tool's arguments are larger than 1 MiB. Send less.")
    if len(parts) == 1 and bytes(parts[0]).startswith(b"{"):
        return Arguments.read(parts[0])
    given = {"input": parts[0] if len(parts) == 1 else parts} if parts else {}
    return Arguments.read(json.encode(given))


def _parts(raw: Raw) -> list[Raw]:
    try:
        return [] if raw == NULL else _PARTS.decode(raw)
    except ValidationError:
        return [raw]


def _decode(decoder: "json.Decoder[Decoded]", text: bytes) -> Decoded:
    """Clients write NaN and half emoji, as Python does."""
    try:
        return decode_reply(decoder, text)
    except (*UNREADABLE, ValueError) as error:
        raise unreadable(error) from None
