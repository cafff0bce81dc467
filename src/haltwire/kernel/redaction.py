"""Masks personal data and secrets with placeholders such as `[EMAIL]`.

A text's result depends on that text and the set of detectors alone, so a conversation is masked
the same way on every turn and prompt caches still hit. Masking a result again changes nothing.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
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

    def __init__(self, detectors: Iterable[Detector], *, for_approver: bool = False) -> None:
        # Imported here so that naming a detector loads neither RE2 nor any pattern.
        from haltwire.kernel.scanner import Scanner

        self._scanner = Scanner(((each.name, each.pattern) for each in detectors), for_approver)

    def text(self, text: str, counts: Counter[str] | None = None) -> str:
        masked: str = self.value(text, counts)
        return masked

    def value(self, value: Any, counts: Counter[str] | None = None) -> Any:
        """Decoded JSON with its strings and keys masked. The original is never changed."""
        return self.changed([value], counts).get(0, value)

    def changed(self, values: Sequence[Any], counts: Counter[str] | None = None) -> dict[int, Any]:
        """The values that masking changes, by index. Much cheaper than a call for each."""
        keys: set[str] = set()
        contents = [(v,) if isinstance(v, str) else _gather((v,), [], keys) for v in values]
        changes = self._scanner.mask(set(chain.from_iterable(contents)))
        secret_names = self._scanner.secret_names(keys)
        if not (suspect := secret_names.union(changes)):
            return {}
        names: list[str] = []

        def rewrite(item: Any, key: str = "") -> Any:
            if isinstance(item, str):
                whole = self._scanner.mask_whole(key, item) if key in secret_names else None
                if change := whole or changes.get(item):
                    names.extend(change[1])
                    return change[0]
            elif isinstance(item, dict):
                members = [rewrite(member, name) for name, member in item.items()]
                is_clean = changes.keys().isdisjoint(item)
                return dict(
                    zip(item if is_clean else _distinct(item, rewrite), members, strict=True)
                )
            elif isinstance(item, (list, tuple)):
                return [rewrite(member, key) for member in item]
            return item

        results = {}
        for index, texts in enumerate(contents):
            if not suspect.isdisjoint(texts):
                count = len(names)
                masked = rewrite(values[index])
                if len(names) > count:
                    results[index] = masked
        if counts is not None:
            counts.update(names)
        return results


def _gather(items: Iterable[Any], texts: list[str], keys: set[str]) -> list[str]:
    """Adds the strings and keys at any depth to `texts`."""
    for item in items:
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            texts += item
            keys.update(item)
            _gather(item.values(), texts, keys)
        elif isinstance(item, (list, tuple)):
            _gather(item, texts, keys)
    return texts


def _distinct(keys: Collection[str], mask: Callable[[str], str]) -> Iterator[str]:
    """The masked keys, numbered where two would be the same."""
    taken = set(keys)
    number = 1
    for key in keys:
        masked = unique = mask(key)
        while masked != key and unique in taken:
            number += 1
            unique = f"{masked} {number}"
        taken.add(unique)
        yield unique


@lru_cache(maxsize=64)
def redactor_for(detectors: frozenset[Detector]) -> Redactor:
    """Building one takes as long as masking a few megabytes."""
    return Redactor(detectors)


def mask_secrets(value: Any) -> Any:
    """Tool arguments as they may be stored and shown: all of the action, and none of its keys."""
    return _secrets().value(value)


@cache
def _secrets() -> Redactor:
    return Redactor([Detector("secret")], for_approver=True)
