"""Masks personal data and secrets with placeholders such as `[EMAIL]`.

A text's result depends on that text and the set of detectors alone, so a conversation is masked
the same way on every turn and prompt caches still hit.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Raw, Struct

if TYPE_CHECKING:
    from haltwire.kernel.scanner import Masked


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
        masked, names = self.changed([value]).get(0, (value, []))
        if counts is not None:
            counts.update(names)
        return masked

    def worth_decoding(self, documents: Sequence[bytes | Raw]) -> list[int]:
        """The indices of the JSON texts that may hold something to mask, in order.

        That includes JSON within one of their strings. Much cheaper than decoding them.
        """
        return self._scanner.sifter.suspects(documents)

    def changed(self, values: Sequence[Any]) -> dict[int, tuple[Any, list[str]]]:
        """By index: each value that masking changes, and the detector behind each placeholder.

        Much cheaper than a call for each.
        """
        # A string stands at its own index. What the other values hold comes after them all.
        texts = [value if isinstance(value, str) else "" for value in values]
        holders = [index for index, value in enumerate(values) if not isinstance(value, str)]
        keys: list[str] = []
        text_ends, key_ends = [], []
        for index in holders:
            _gather((values[index],), texts, keys)
            text_ends.append(len(texts))
            key_ends.append(len(keys))
        distinct_keys = list(set(keys))
        text_count = len(texts)
        texts += distinct_keys
        found = self._scanner.mask(texts)
        labels = self._scanner.labels_among(distinct_keys)
        results: dict[int, tuple[Any, list[str]]] = {}
        names: list[str] = []
        suspects = set()
        changes, key_changes = {}, {}
        for place, change in found.items():
            if place < len(values):
                results[place] = change
            elif place < text_count:
                suspects.add(holders[bisect_right(text_ends, place)])
                # By identity, since hashing a long text takes as long as searching it.
                changes[id(texts[place])] = change
            else:
                key_changes[texts[place]] = change
        if telling := labels.union(key_changes):
            told = (place for place, key in enumerate(keys) if key in telling)
            suspects.update(holders[bisect_right(key_ends, place)] for place in told)

        def applied(change: "Masked | None", item: Any) -> Any:
            if change is None:
                return item
            names.extend(change[1])
            return change[0]

        def rewrite(item: Any, key: str = "") -> Any:
            if isinstance(item, dict):
                members = [rewrite(member, _name_of(item, name)) for name, member in item.items()]
                if not key_changes:
                    return dict(zip(item, members, strict=True))
                masked = [applied(key_changes.get(name), name) for name in item]
                return dict(zip(_distinct(item, masked), members, strict=True))
            if isinstance(item, (list, tuple)):
                return [rewrite(member, key) for member in item]
            labelled = self._scanner.mask_labelled(key, item) if key in labels else None
            return applied(labelled or changes.get(id(item)), item)

        for index in sorted(suspects):
            count = len(names)
            masked = rewrite(values[index])
            if len(names) > count:
                results[index] = masked, names[count:]
        return results


def _gather(items: Iterable[Any], texts: list[str], keys: list[str]) -> None:
    """Adds the strings and the keys at any depth."""
    for item in items:
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            keys += item
            if "value" in item:
                keys.append(_name_of(item, "value"))
            _gather(item.values(), texts, keys)
        elif isinstance(item, (list, tuple)):
            _gather(item, texts, keys)


def _name_of(members: dict[str, Any], key: str) -> str:
    """Variables and headers often come as pairs: `{"name": "DB_PASSWORD", "value": ...}`."""
    name = members.get("name", members.get("key")) if key == "value" else key
    return name if isinstance(name, str) else key


def _distinct(keys: Collection[str], masked_keys: Iterable[str]) -> Iterator[str]:
    """The masked keys, numbered where two would be the same."""
    taken = set(keys)
    number = 1
    for key, masked in zip(keys, masked_keys, strict=True):
        unique = masked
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


def may_hold_secrets(document: bytes | Raw) -> bool:
    """If not, `mask_secrets` would leave this JSON's value as it is."""
    return bool(_secrets().worth_decoding([document]))


@cache
def _secrets() -> Redactor:
    return Redactor([Detector("secret")], for_approver=True)
