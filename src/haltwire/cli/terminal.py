"""Output. Names come from agents and providers, so they reach the terminal as text only."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

UNFOLDED_WIDTH = 2000

# The last two ranges reorder what is shown.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def plain(text: str) -> str:
    """The text with each control character spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def write_text(text: str) -> None:
    """A pipe gets it exactly. A terminal gets its lines and tabs, and no other control."""
    if sys.stdout.isatty():
        text = _CONTROLS.sub(lambda control: plain(control[0]), text)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def console() -> "Console":
    from rich.console import Console

    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> "Table":
    """A heading that starts with `>` makes a column of numbers."""
    from rich.table import Table

    result = Table(box=None, pad_edge=False, header_style="dim")
    for heading in columns:
        if heading.startswith(">"):
            result.add_column(heading[1:], justify="right", no_wrap=True)
        else:
            result.add_column(heading, overflow="fold")
    for row in rows:
        result.add_row(*map(plain, row))
    return result


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], minor: Sequence[str]
) -> None:
    """Never folds a cell. On a narrow terminal, the `minor` columns go, in that order."""
    screen, cells = console(), [dict(zip(columns, row, strict=True)) for row in rows]
    room = screen.width if sys.stdout.isatty() else UNFOLDED_WIDTH
    screen.width = UNFOLDED_WIDTH
    for dropped in range(len(minor) + 1):
        kept = [column for column in columns if column not in minor[:dropped]]
        fitted = table(kept, ([row[column] for column in kept] for row in cells))
        if screen.measure(fitted).maximum <= room:
            break
    screen.print(fitted)


def print_json(value: object) -> None:
    print(json.format(json.encode(value)).decode())
