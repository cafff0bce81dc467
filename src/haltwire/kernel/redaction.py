"""Masks personal data and secrets with placeholders such as `[EMAIL]`.

A text's result depends on that text and the set of detectors alone, so a conversation is masked
the same way on every turn and prompt caches still hit. Masking a result again changes nothing.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from msgspec import Struct


class Detector(Struct, frozen=True):
    name: str
    pattern: str = ""
    """In RE2's syntax. Empty for a built-in."""


class Redactor:
    """Raises ValueError for a detector that cannot be used. Safe to share between calls.

    Where a method takes `counts`, it adds how many it masked under each detector's name.
    """

    def __init__(self, detectors: Iterable[Detector]) -> None:
        # Imported here so that naming a detector loads neither RE2 nor any pattern.
        from haltwire.kernel.scanner import Scanner

        self._scanner = Scanner((detector.name, detector.pattern) for detector in detectors)

    def text(self, text: str, counts: Counter[str] | None = None) -> str:
        return self._scanner.mask(text, Counter() if counts is None else counts)

    def value(self, value: Any, counts: Counter[str] | None = None) -> Any:
        """A copy of decoded JSON with its strings and keys masked."""
        return self._value(value, "", Counter() if counts is None else counts)

    def _value(self, value: Any, name: str, counts: Counter[str]) -> Any:
        if isinstance(value, str):
            return self._scanner.mask_member(name, value, counts)
        if isinstance(value, list | tuple):
            return [self._value(item, name, counts) for item in value]
        if not isinstance(value, dict):
            return value
        members: dict[str, Any] = {}
        clashes = 1
        for key, item in value.items():
            masked = unique = self._scanner.mask(key, counts)
            while masked != key and (unique in members or unique in value):
                clashes += 1
                unique = f"{masked} {clashes}"
            members[unique] = self._value(item, key, counts)
        return members


def mask_secrets(value: Any) -> Any:
    """Tool arguments as they may be stored and shown: all of the action, and none of its keys."""
    return _secrets().value(value)


@cache
def _secrets() -> Redactor:
    return Redactor([Detector("secret")])
