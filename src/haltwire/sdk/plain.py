"""A tool's arguments as JSON, for rules and people to read."""

import os
from collections.abc import Mapping

from msgspec import Raw, json, to_builtins


def _describe(value: object) -> object:
    """The same in the next process too, or an approval would not be found again after a crash."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if callable(dump := getattr(value, "model_dump", None)) and not isinstance(value, type):
        return dump()
    shown = repr(value)
    return f"<{type(value).__qualname__}>" if " at 0x" in shown else shown


ENCODER = json.Encoder(enc_hook=_describe, order="deterministic")


def as_json(value: object) -> Raw:
    plain = to_builtins(value, str_keys=True, enc_hook=_describe, order="deterministic")
    return Raw(ENCODER.encode(plain))
