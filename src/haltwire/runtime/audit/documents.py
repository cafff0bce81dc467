"""Signed JSON files: written a piece at a time, and checked by meaning and not by layout."""

import json
import math
from collections.abc import Callable, Container, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import astuple

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Event
from haltwire.kernel.sealing import Seal
from haltwire.runtime.audit.chains import Altered, check_seals, linked, untrusted
from haltwire.runtime.audit.signing import SigningKey, is_signed
from haltwire.wire import audit as wire

Members = Iterable[tuple[str, object]]
"""A value that is an iterator becomes an array, of any length."""
Write = Callable[[bytes], object]

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def write_document(write: Write, members: Members, key: SigningKey | None = None) -> None:
    """Indented by two spaces, and in ASCII, so that no name can steer a terminal."""
    parts, opening = {}, b"{"
    for name, value in members:
        write(b'%s\n  "%s": ' % (opening, name.encode()))
        opening = b","
        if isinstance(value, Iterator):
            parts[name] = _digest_of_array(_written_items(write, value))
        else:
            parts[name] = _digest(_written(write, value, b"\n  "))
    if key:
        write(b',\n  "signature": ')
        _written(write, wire.Signature(key.public, parts, key.sign(_message(parts))), b"\n  ")
    write(b"\n}\n")


def verify_document(path: Path, trusted: Container[str]) -> wire.Chain:
    """Check an export or a compliance report, and give the chain that it was made from."""
    document = _read(path)
    try:
        signature = msgspec.convert(document.pop("signature"), wire.Signature)
        chain = msgspec.convert(document["chain"], wire.Chain)
        seals = [Seal(*astuple(seal)) for seal in chain.seals]
        end = chain.length, chain.head, "`chain`"
        witnesses = [*check_seals(chain.run_id, seals, trusted), end]
        if "record" in document:
            rows = (msgspec.convert(row, wire.StoredEvent) for row in document["record"])
            events = (Event(*astuple(row)) for row in rows)
            for _ in linked(chain.run_id, events, chain.length, witnesses):
                pass
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise Altered(
            f"{path} is not a signed file from `haltwire audit export` or `compliance`: {cause}"
        ) from None
    if signature.signer not in trusted:
        raise Altered(f"{path}: {untrusted(signature.signer)}")
    if not is_signed(_message(signature.parts), signature.signer, signature.value):
        raise Altered(f"{path} has a false signature")
    for name in {**signature.parts, **document}:
        if name not in document or signature.parts.get(name) != _digest(document[name]):
            raise Altered(f"`{name}` was changed after the file was signed", chain.run_id)
    return chain


def _read(path: Path) -> Any:
    try:
        # From bytes, this also takes a BOM, and the UTF-16 that PowerShell's `>` writes.
        return json.loads(path.read_bytes(), parse_float=_number, object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        raise Refused("bad_request", f"{path} cannot be read as JSON: {error}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("an object has a name twice, so readers may see different values")
    return members


def _number(text: str) -> float | str:
    """1.0 and 1 are one number, which tools write either way."""
    number = float(text)
    return int(number) if number.is_integer() else number if math.isfinite(number) else text


def _written(write: Write, value: object, line_start: bytes) -> object:
    plain = json.loads(msgspec.json.encode(value), parse_float=_number)
    write(msgspec.json.format(json.dumps(plain).encode()).replace(b"\n", line_start))
    return plain


def _written_items(write: Write, items: Iterator[object]) -> Iterator[object]:
    opening = b"["
    for item in items:
        write(opening + b"\n    ")
        opening = b","
        yield _written(write, item, b"\n    ")
    write(b"[]" if opening == b"[" else b"\n  ]")


def _digest(value: object) -> str:
    if isinstance(value, list):
        return _digest_of_array(value)
    return sha256(_canonical(value).encode()).hexdigest()


def _digest_of_array(items: Iterable[object]) -> str:
    digest = sha256(b"[")
    for place, item in enumerate(items):
        digest.update(f"{',' if place else ''}{_canonical(item)}".encode())
    digest.update(b"]")
    return digest.hexdigest()


def _message(parts: dict[str, str]) -> bytes:
    return _canonical(["haltwire-file-1", parts]).encode()
