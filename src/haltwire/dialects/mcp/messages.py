"""JSON-RPC messages. A client's is refused unless every server would read it as haltwire does."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from msgspec import UNSET, DecodeError, Raw, Struct, UnsetType, ValidationError, json

from haltwire.dialects.redacting_json import decode, encode

Members = dict[str, Raw]
"""An object, each of its values still as its bytes."""
Id = int | str

CALL = "tools/call"
CANCELLED = "notifications/cancelled"
PROGRESS = "notifications/progress"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR, HEADER_MISMATCH = -32700, -32600, -32603, -32020
BLOCKED, UNDECIDED, DENIED = -32001, -32002, -32003

_CALL_PARAMS = ("name", "arguments", "_meta", "task", "inputResponses", "requestState")


class Invalid(Exception):
    """A request that is not sent on, and the HTTP status that says so."""

    def __init__(self, message: str, code: int = INVALID_REQUEST, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class Message(Struct, omit_defaults=True):
    jsonrpc: Literal["2.0"] | UnsetType = UNSET
    id: Id | UnsetType | None = UNSET
    method: str = ""
    params: Members | None = None
    result: Members | None = None
    error: Members | None = None

    @property
    def is_request(self) -> bool:
        return bool(self.method) and self.id is not UNSET

    @property
    def is_response(self) -> bool:
        return self.result is not None or self.error is not None

    @property
    def meta(self) -> Members:
        return members((self.params or {}).get("_meta"))

    @property
    def is_stateless(self) -> bool:
        """Whether it is of the family that has no handshake."""
        return VERSION_KEY in self.meta

    def param(self, name: str) -> Id | None:
        return scalar((self.params or {}).get(name))

    def line(self) -> bytes:
        """In JSON a line break can only be spacing, and to both transports it ends a message."""
        line = json.encode(self)
        return b" ".join(line.splitlines()) if b"\n" in line or b"\r" in line else line


_MESSAGE = json.Decoder(Message)
_MEMBERS = json.Decoder(Members)
_ID = json.Decoder(Id)


def read_request(body: bytes) -> Message:
    """Anything that a client sends. Raises `Invalid`."""
    try:
        value, has_duplicates = decode(body)
        if isinstance(value, list):
            raise Invalid("haltwire takes no batches. Send each message by itself.")
        message = _MESSAGE.decode(body)
    except ValidationError as error:
        raise Invalid(f"This is not a JSON-RPC 2.0 message: {error}.") from None
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Invalid(f"This is not JSON in UTF-8: {cause}.", PARSE_ERROR) from None
    if has_duplicates:
        raise Invalid("An object in this message has the same key twice. Keep one of them.")
    _refuse_respelling(value, Message.__struct_fields__)
    if bool(message.method) == message.is_response:
        raise Invalid("A message has a `method`, or else a `result` or an `error`.")
    _refuse_respelling([message.method], [CALL])
    if message.method == CALL:
        _check_call(message, value.get("params") or {})
    return message


def read_reply(data: bytes) -> Message | None:
    """Anything that a server sends; None if it is no JSON-RPC message."""
    try:
        try:
            message = _MESSAGE.decode(data)
        except ValidationError:
            return None
        except DecodeError:  # Tools write half emoji and NaN, which clients take.
            message = _tolerantly(decode(data)[0])
    except (ValueError, RecursionError):
        return None
    return message if bool(message.method) != message.is_response else None


def members(raw: Raw | bytes | None) -> Members:
    """Empty for anything but an object."""
    try:
        return _MEMBERS.decode(raw) if raw else {}
    except ValidationError:
        return {}
    except DecodeError:
        return _members_of(decode(bytes(raw or b""))[0]) or {}


def items(raw: Raw | None) -> list[Raw]:
    """Empty for anything but a list."""
    value = decode(bytes(raw))[0] if raw else None
    return list(map(raw_of, value)) if isinstance(value, list) else []


def scalar(raw: Raw | None) -> Id | None:
    try:
        value: Id | None = _ID.decode(raw) if raw else None
    except DecodeError:
        return None
    return value


def is_true(raw: Raw | None) -> bool:
    return raw == Raw(b"true")


def raw_of(value: object) -> Raw:
    return Raw(encode(value))


def request(method: str, params: Mapping[str, object], id: Id | UnsetType = UNSET) -> Message:
    """With no id, it is a notification."""
    return Message("2.0", id, method, _members_of(dict(params)))


def error_reply(id: Id | UnsetType | None, code: int, text: str, **data: str) -> Message:
    error = {"code": code, "message": text} | ({"data": data} if data else {})
    return Message("2.0", None if id is UNSET else id, error=_members_of(error))


def failed_call(id: Id | UnsetType | None, text: str) -> Message:
    """A refusal that a model gets to read, in either family."""
    content = [{"type": "text", "text": text}]
    result = {"content": content, "isError": True, "resultType": "complete"}
    return Message("2.0", id, result=_members_of(result))


def _check_call(message: Message, params: dict[str, Any]) -> None:
    if not isinstance(message.id, Id):
        raise Invalid("A tools/call needs an `id`, so that it can be answered.")
    _refuse_respelling(params, _CALL_PARAMS)
    name, arguments = params.get("name"), params.get("arguments")
    if not (isinstance(name, str) and 0 < len(name) <= 256 and name.isprintable()):
        raise Invalid("A tools/call needs the tool's `name`, as up to 256 printable characters.")
    if not isinstance(arguments, dict | None):
        raise Invalid("`arguments` must be a JSON object.")
    if arguments and len({key.casefold() for key in arguments}) < len(arguments):
        raise Invalid("Two `arguments` differ only in letter case. Keep one of them.")


def _refuse_respelling(written: Iterable[str], known: Collection[str]) -> None:
    """Go's decoder, for one, matches keys in any letter case."""
    for name in written:
        for right in () if name in known else known:
            if name.strip().casefold() == right.casefold():
                raise Invalid(f"Write {name.strip()!r} exactly as `{right}`.")


def _tolerantly(value: Any) -> Message:
    fields = _members_of(value) or {}
    if not fields:
        return Message()
    parts = (_members_of(value.get(name)) for name in ("params", "result", "error"))
    id = scalar(fields["id"]) if "id" in fields else UNSET
    return Message("2.0", id, str(scalar(fields.get("method")) or ""), *parts)


def _members_of(value: object) -> Members | None:
    if not isinstance(value, dict):
        return None
    return {key.encode(errors="replace").decode(): raw_of(v) for key, v in value.items()}
