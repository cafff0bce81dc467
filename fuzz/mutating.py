"""Small changes to JSON and to bytes, most of which leave the rest readable."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any

ODD_VALUES: tuple[object, ...] = (
    *(None, True, False, 0, 1, 2, -1, 1.5, 10**9, 2**63, 10**30),
    *("", " ", "0", "{}", "[]", "null", "\n", "\0", "é\u2028", "\ud83d", "\ufeff"),
    *([], {}, [None], [[]], [{}], [""], {"": None}),
)
ODD_SPELLINGS = (
    *(b"NaN", b"-Infinity", b"1e999", b"-0", b"1.0", b"9" * 5000, b'"\xff"', b"{\n}"),
    *(b"[" * depth + b"]" * depth for depth in (90, 400, *range(976, 1000, 2))),
)
"""What `json.dumps` would not write. The string `<<3>>` stands for the fourth."""

_STAND_IN = re.compile(rb'"<<(\d+)>>"')
_AGAIN = "<<again>>"


class Mutator:
    """Draws new members and values from the seeds, so that they mean something to the parser."""

    def __init__(self, seeds: object) -> None:
        members = [(key, holder[key]) for holder, key in places(seeds) if isinstance(key, str)]
        self._members = list({json.dumps(member): member for member in members}.values())

    def written(self, random: Random, value: object, changes: int) -> bytes:
        root = [_copy(value)]
        for _ in range(changes):
            self._change(random, *random.choice(list(places(root))), root)
        data = json.dumps(root[0]).replace(_AGAIN, "").encode()
        data = _STAND_IN.sub(lambda found: ODD_SPELLINGS[int(found[1])], data)
        if changes and random.random() < 0.05:
            letter = random.choice(b"_acelstu")
            data = data.replace(b"%c" % letter, b"\\u%04x" % letter)
        return damaged(random, data) if changes and random.random() < 0.05 else data

    def _change(self, random: Random, holder: Any, key: Any, root: object) -> None:
        name, known = _copy(random.choice(self._members))
        odd = _copy(random.choice(ODD_VALUES))
        match random.randrange(8):
            case 0 if holder is not root:
                del holder[key]
            case 1:
                holder[key] = f"<<{random.randrange(len(ODD_SPELLINGS))}>>"
            case 2 | 3 if alike := [value for each, value in self._members if each == key]:
                holder[key] = _copy(random.choice(alike))
            case 4 if isinstance(holder, dict):
                holder[key + _AGAIN] = random.choice((known, odd))
            case 5 | 6 if isinstance(holder, dict):
                holder[name] = random.choice((known, known, odd))
            case 4 | 5 if holder is not root:
                holder.insert(key, _copy(random.choice(holder)))
            case _:
                holder[key] = odd


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each holder and key, at any depth."""
    pending = [value]
    while pending:
        if isinstance(holder := pending.pop(), dict | list):
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                yield holder, key
                pending.append(holder[key])


def damaged(random: Random, data: bytes) -> bytes:
    at = random.randint(0, len(data))
    new = random.choice((b"", b"\n", b"\r", b"\0", b'"', b"\xef\xbb\xbf", random.randbytes(1)))
    return data[:at] + new + data[at + random.choice((0, 0, 1, 8, len(data))) :]


def cut(random: Random, data: bytes) -> list[bytes]:
    """Into chunks, most often beside a line's end."""
    ends = [found.end() for found in re.finditer(rb"[\r\n]", data) if random.random() < 0.4]
    cuts = sorted({0, len(data), *ends, *(random.randint(0, len(data)) for _ in range(4))})
    return [data[start:end] for start, end in pairwise(cuts)]


def phrase(random: Random, words: Sequence[str], most: int) -> list[str]:
    return random.choices(words, k=random.randint(1, most))


def _copy(value: Any) -> Any:
    return json.loads(json.dumps(value))
