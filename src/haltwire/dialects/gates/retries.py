"""Know a request when it comes again, in the forms that clients give a retry.

Keys can be in another order. Claude Code moves its cache marks, and may ask for a plain reply with
another limit. Both it and Codex append whatever text of the cut reply had reached them in full.
"""

from collections.abc import Collection, Iterator
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from msgspec import json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import unreadable
from haltwire.dialects.gates import reading
from haltwire.dialects.gates.pieces import READERS, Speaker
from haltwire.dialects.gates.reading import Json
from haltwire.dialects.messages import Messages
from haltwire.dialects.redacting_json import decode
from haltwire.dialects.responses import Responses
from haltwire.kernel.errors import Refused

MAX_EARLIER_FORMS = 16
"""Each takes a pass over the request."""
_SESSION_FIELDS = ("prompt_cache_key", "client_metadata", "user", "safety_identifier")


class Form(NamedTuple):
    fingerprint: bytes
    quoted_ids: frozenset[str] = frozenset()
    """Of the items that have been appended to the request since it had this form."""


def fingerprint(dialect: type[Call], body: bytes) -> bytes:
    """The same for a request and its retry, unless that has appended something."""
    return forms(dialect, body, earlier=0)[0].fingerprint


def lasting_fingerprint(dialect: type[Call], body: bytes) -> bytes:
    """The same when a program is started anew and asks again, with new marks of its session.

    Of a request for a message, it leaves out whether that is to be streamed.
    """
    field = dialect.conversation_field
    try:
        request, _ = decode(body)
        request |= dict.fromkeys(("metadata", "stream") if dialect is Messages else _SESSION_FIELDS)
        if dialect is Responses and isinstance(items := request.get(field), list):
            request[field] = list(map(_unnamed, items))
        return _digest(dialect, request)
    except UnicodeEncodeError:
        return sha256(body).digest()
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None


def forms(dialect: type[Call], body: bytes, earlier: int = MAX_EARLIER_FORMS) -> list[Form]:
    """The request as it is, then as it may have been before a reply to it was cut."""
    field = dialect.conversation_field
    try:
        request, _ = decode(body)
        items = request.get(field)
        if dialect is Messages:
            request |= {"stream": None, "max_tokens": None}
            if isinstance(items, list):
                request[field] = items = list(map(_unmarked, items))
        found = [Form(_digest(dialect, request))]
        for place in islice(_cuts(dialect, items), earlier):
            ids = frozenset(item["id"] for item in items[place:] if type(item.get("id")) is str)
            found.append(Form(_digest(dialect, request | {field: items[:place]}), ids))
        return found
    except UnicodeEncodeError:
        return [Form(sha256(body).digest())]
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None


def without_items(events: bytes, ids: Collection[str]) -> bytes:
    """A Responses stream less these items, since the provider refuses a history with one twice."""

    def is_new(event: bytes) -> bool:
        text = reading.data_of(event)
        data = reading.decode(text) if text.startswith(b"{") else {}
        return str(data.get("item_id") or reading.object_of(data.get("item")).get("id")) not in ids

    return b"".join(e for e in reading.split_events(events) if is_new(e)) if ids else events


def _digest(dialect: type[Call], request: Json) -> bytes:
    return sha256(json.encode((dialect.path, request), order="sorted")).digest()


def _unmarked(message: Any) -> Any:
    """A text becomes a list of one block in order to carry a cache mark."""
    if not (isinstance(message, dict) and isinstance(blocks := message.get("content"), list)):
        return message
    for block in blocks:
        if isinstance(block, dict):
            block.pop("cache_control", None)
    match blocks:
        case [{"type": "text", "text": str(text), **others}] if not others:
            return message | {"content": text}
    return message


def _unnamed(item: Any) -> Any:
    """Codex makes up an id for each item. Where an id stands for stored content, it counts."""
    if isinstance(item, dict) and item.get("type") not in (None, "item_reference", "reasoning"):
        item.pop("id", None)
    return item


def _cuts(dialect: type[Call], items: object) -> Iterator[int]:
    """Last first, the places from which on the model speaks, and no user, call or result does."""
    if not (isinstance(items, list) and dialect in READERS):
        return
    for place in reversed(range(len(items))):
        item = items[place]
        try:
            if not isinstance(item, dict) or any(
                piece is not Speaker.MODEL for piece in READERS[dialect](item)
            ):
                return
        except Refused:
            return
        if item.get("role") in (None, "assistant"):
            yield place
