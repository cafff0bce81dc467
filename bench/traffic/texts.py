"""Kinds of text that tools return. Each is an endless supply of lines, the same on every run."""

import argparse
import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path
from pydoc_data.topics import topics
from uuid import UUID

from bench.traffic.conversation import SERIAL, Conversation, agent_session

Lines = Iterator[str]

BYTES_PER_TURN = 3_750

_ALPHABETS = (
    "абвгдежзиклмнопрстуфхцчшыэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "aàâäçeéèêiîoôöuùüßnrst",
    "請求書確認顧客注文配送金額日本語のをにはがしてください",
    "ابتثجحخدذرزسشصضطعغفقكلمنهوي",
)


def prose() -> Lines:
    """The reference manual of Python."""
    return cycle("".join(topics.values()).splitlines())


def code() -> Lines:
    for path in cycle(sorted(Path(argparse.__file__).parent.glob("*.py"))):
        yield from path.read_text(errors="replace").splitlines()


def records() -> Lines:
    chance = random.Random(0)
    for number in count():
        order = {
            "id": str(UUID(int=chance.getrandbits(128))),
            "created": 1_790_000_000 + 37 * number,
            "status": chance.choice(("open", "paid", "shipped")),
            "total": round(chance.uniform(1, 5000), 2),
            "url": f"https://shop.example/orders/{number}?page={chance.randrange(50)}",
            "items": [{"sku": f"SKU-{chance.randrange(10**6)}", "count": chance.randrange(9)}],
        }
        yield json.dumps(order)


def logs() -> Lines:
    chance = random.Random(0)
    for number in count():
        minutes, seconds = divmod(number % 3600, 60)
        yield (
            f"2026-03-14T09:{minutes:02}:{seconds:02}.{chance.randrange(10**6):06}Z INFO "
            f"[{chance.randrange(65536)}] GET /v2/orders/{chance.randrange(10**9)} 200 "
            f"{chance.uniform(0, 900):.3f}ms bytes={chance.randrange(10**7)} "
            f"trace={chance.getrandbits(64):016x} at={1_790_000_000_000 + 991 * number}"
        )


def access_logs() -> Lines:
    """Every line has an address to mask."""
    chance = random.Random(0)
    return (f"198.51.{chance.randrange(256)}.{chance.randrange(256)} {line}" for line in logs())


def coloured_logs() -> Lines:
    """Two words of each line are in colour."""
    return (re.sub("INFO|GET", "\x1b[32m\\g<0>\x1b[0m", line) for line in logs())


def letters() -> Lines:
    """About twenty addresses to mask in 200 KB."""
    for number, line in enumerate(prose()):
        yield line if number % 200 else f"Write to reader{number}@example.com about it."


def other_scripts() -> Lines:
    chance = random.Random(0)
    for alphabet in cycle(_ALPHABETS):
        words = ("".join(chance.choices(alphabet, k=chance.randint(2, 9))) for _ in range(9))
        yield f"{' '.join(words)}, № {chance.randrange(1000)}. 🚀"


TEXTS: dict[str, Callable[[], Lines]] = {
    "prose": prose,
    "code": code,
    "JSON": records,
    "logs, mostly digits": logs,
    "logs in colour": coloured_logs,
    "non-ASCII": other_scripts,
    "prose, a few addresses": letters,
    "logs, an IP on each line": access_logs,
}


CONTRIVED = {
    "one run of digits": "4",
    "one word": "a",
    "at signs": "a@",
    "cards that fail the check": "4111 ",
    "IBANs that fail the check": "BE00 1234 5678 9012 ",
    "versions, one a line": "version 1.2.3.4\n",
    "key headers": "-----BEGIN PRIVATE KEY-----",
    "options": " -u a:bbbbbb --token aaaaaa",
    "escapes": "\\u0040",
    "nothing but addresses": "a@b.co ",
}
"""Each is repeated, to make a search as slow as it can be."""


def session(kind: Callable[[], Lines], size_bytes: int, is_new: bool) -> Conversation:
    """An agent reads and writes this kind of text. If it `is_new`, no text is ever sent twice."""
    shape, lines, parts = agent_session(size_bytes // BYTES_PER_TURN), kind(), count()

    def text(size_bytes: int) -> str:
        taken = [f"Part {next(parts)} {SERIAL * is_new}"]
        while size_bytes > 0:
            taken.append(line := next(lines))
            size_bytes -= len(line.encode()) + 1
        return "\n".join(taken)

    turns = (
        replace(turn, arguments=turn.arguments | {"text": text(500)}, result=text(2400))
        for turn in shape.turns
    )
    return replace(shape, system=text(6000), turns=tuple(turns))
