"""Output. Names come from agents and providers, so they reach the terminal as text only."""

import re
import sys
from collections.abc import Iterable, Sequence
from io import TextIOWrapper
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import json

from haltwire.kernel.spelling import plain as plain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

GAP = "  "

# The last two ranges reorder what is shown.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def escape_what_cannot_be_shown() -> None:
    """As Python does for stderr, so that a name outside the locale's characters is no fault."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write_text(text: str) -> None:
    """A pipe gets it exactly. A terminal gets its lines and tabs, and no other control."""
    if sys.stdout.isatty():
        text = _CONTROLS.sub(lambda control: plain(control[0]), text)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width, stderr=stderr)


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
    from rich.cells import cell_len  # Rich's own tables take 0.1 s to load and lay out 50 rows.

    lines = [[c.removeprefix(">") for c in columns], *([*map(plain, row)] for row in rows)]
    padded = {}
    for column, cells in zip(columns, zip(*lines, strict=True), strict=True):
        width = max(map(cell_len, cells))
        pad = str.rjust if column.startswith(">") else str.ljust
        padded[column] = [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]
    for column in minor if sys.stdout.isatty() else ():
        if cell_len(GAP.join(cells[0] for cells in padded.values())) > get_terminal_size().columns:
            padded.pop(column, None)
    heading, *body = (GAP.join(cells).rstrip() for cells in zip(*padded.values(), strict=True))
    typer.secho(heading, dim=True)
    for line in body:
        print(line)


def print_json(value: object) -> None:
    """JSON is UTF-8 in any locale."""
    write_text(json.format(json.encode(value)).decode() + "\n")


def note(text: str) -> None:
    """A line for the person, and not for a script that reads the output."""
    print(plain(text), file=sys.stderr)
