"""The headline figures as an SVG. It has a ground of its own, so it reads on any page."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from bench.harness.figures import Figure, number
from bench.parts.cpu import CPU
from bench.parts.promises import CAP_USED, LATENCY, OVERSHOOT, STOP

_WIDTH, _MARGIN, _GAP = 1040, 24, 32
_HEADING, _BAR_STEP = 46, 36
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px; font-weight: 600 } .note { fill: #59636e } .value { text-anchor: end }
.ground { fill: #fff; stroke: #d1d9e0 } .track { fill: #eff2f5 }
.ours { fill: #0969da } .theirs { fill: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .ground { fill: #0d1117; stroke: #3d444d }
  .track { fill: #212830 } .ours { fill: #4493f8 } .theirs { fill: #768390 }
}
"""
_WORKLOADS = {"small": "a small request", "agent": "an agent's request", "stream": "a stream"}


class _Panel(NamedTuple):
    title: str
    note: str
    unit: str
    bars: dict[str, float]
    full: float = 0
    """What a whole bar stands for, if that is more than the largest."""
    has_peers: bool = False


def chart(tables: dict[str, list[Figure]]) -> str:
    """Raises `KeyError` for a table that the run did not make."""

    def column(title: str, name: str) -> dict[str, float]:
        return {each.row: each.value for each in tables[title] if each.column == name}

    def worst(title: str, is_high_worse: bool) -> dict[str, float]:
        figures = sorted(tables[title], key=lambda each: each.value, reverse=not is_high_worse)
        return {each.row: 0.0 for each in tables[title]} | {e.row: e.value for e in figures}

    database = tables[LATENCY][0].column
    peers = [
        _Panel(f"CPU for {label}", "Less is better", " µs", column(CPU, name), has_peers=True)
        for name, label in _WORKLOADS.items()
    ]
    promises = [
        _Panel("Added latency", f"Median, on {database}", " ms", column(LATENCY, database)),
        _Panel("Overshoot", "64 callers on a $1 cap, at worst", "¢", worst(OVERSHOOT, True), 100),
        _Panel("Share of the cap used", "The same, at worst", "%", worst(CAP_USED, False), 100),
        _Panel("Time to stop", f"Median, on {database}", " ms", column(STOP, database)),
    ]
    shapes, top = [], _MARGIN
    for panels in (peers, promises):
        width = (_WIDTH - 2 * _MARGIN + _GAP) // len(panels) - _GAP
        for place, panel in enumerate(panels):
            shapes.append(f'<g transform="translate({_MARGIN + place * (width + _GAP)} {top})">')
            shapes += [*_draw(panel, width), "</g>"]
        top += _HEADING + _BAR_STEP * max(len(panel.bars) for panel in panels) + _MARGIN
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {top}" role="img">',
        f"<title>haltwire's measured figures</title><style>{_STYLE}</style>",
        f'<rect class="ground" x=".5" y=".5" width="{_WIDTH - 1}" height="{top - 1}" rx="8"/>',
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])


def _draw(panel: _Panel, width: int) -> Iterator[str]:
    yield f'<text class="title" y="14">{escape(panel.title)}</text>'
    yield f'<text class="note" y="32">{escape(panel.note)}</text>'
    full = max([panel.full, *panel.bars.values()])
    for place, (label, value) in enumerate(panel.bars.items()):
        y = _HEADING + place * _BAR_STEP + 12
        kind = "theirs" if panel.has_peers and label != "haltwire" else "ours"
        yield f'<text y="{y}">{escape(label)}</text>'
        yield f'<text class="value" x="{width}" y="{y}">{number(value)}{panel.unit}</text>'
        for style, length in (("track", width), (kind, width * max(value, 0) / full)):
            yield f'<rect class="{style}" y="{y + 6}" width="{length:.1f}" height="9" rx="2"/>'
