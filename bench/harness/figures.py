"""What a run found. Each figure is one cell of a table, and tables are written in Markdown."""

import math
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from msgspec import Struct, json


class Figure(Struct):
    table: str
    """Its title, which names the unit unless the rows or columns do."""
    row: str
    column: str
    samples: list[float]
    """One for each round."""

    @property
    def value(self) -> float:
        return median(self.samples)

    def text(self, with_range: bool) -> str:
        low, high = min(self.samples), max(self.samples)
        spread = f" ({number(low)} to {number(high)})" if with_range and low < high else ""
        return number(self.value) + spread


class Results(Struct):
    machine: str
    versions: dict[str, str] = {}
    figures: list[Figure] = []
    failures: list[str] = []

    @property
    def setting(self) -> str:
        return "; ".join([self.machine, *map(" ".join, self.versions.items())])

    @staticmethod
    def read(path: Path) -> "Results":
        return json.decode(path.read_bytes(), type=Results)

    def write(self, path: Path) -> None:
        path.write_bytes(json.encode(self) + b"\n")


def number(value: float) -> str:
    """To three significant digits, and at most two decimals."""
    places = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{round(value, places):,.{min(max(places, 0), 2)}f}"


def by_table(figures: Iterable[Figure]) -> dict[str, list[Figure]]:
    tables: dict[str, list[Figure]] = {}
    for figure in figures:
        tables.setdefault(figure.table, []).append(figure)
    return tables


def markdown(table: list[Figure], with_ranges: bool) -> str:
    cells = {(each.row, each.column): each.text(with_ranges) for each in table}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    lines = [["", *columns], *([r, *(cells.get((r, c), "") for c in columns)] for r in rows)]
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    padded = ([name.ljust(first), *map(str.rjust, rest, widths)] for name, *rest in lines)
    return f"**{table[0].table}**\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in padded)
