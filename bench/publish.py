"""Writes the figures of saved runs into docs/performance.md, and draws its chart.

A table replaces the one of the same title, on the page or in an earlier file. So a part can be
measured again alone.
"""

import argparse
import re
import sys
from pathlib import Path

from bench.chart import chart
from bench.harness.figures import Figure, Results, by_table, markdown
from bench.harness.server import ROOT

_MARKED = re.compile(r"(<!-- (table[ a-z]*|machine)(?:: (.*))? -->\n)(?s:.*?)(?=<!-- end -->)")


def publish(runs: list[Results], docs: Path) -> list[str]:
    """Gives the names of what the runs had no figures for, which is left as it was."""
    tables: dict[str, list[Figure]] = {}
    whole = Results(runs[-1].machine)
    for run in runs:
        tables |= by_table(run.figures)
        whole.versions |= run.versions
    missing = []

    def rewrite(marked: re.Match[str]) -> str:
        marker, kind, title = marked.groups()
        if kind == "machine":
            return f"{marker}{whole.setting}.\n"
        if title in tables:
            return marker + markdown(tables[title], with_ranges=kind != "table") + "\n"
        missing.append(title)
        return marked[0]

    page = docs / "performance.md"
    page.write_text(_MARKED.sub(rewrite, page.read_text()))
    try:
        (docs / "performance.svg").write_text(chart(tables))
    except KeyError:
        missing.append("the chart")
    return missing


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.publish", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="from --json")
    for name in publish([*map(Results.read, parser.parse_args().files)], ROOT / "docs"):
        print(f"Left as it was: {name}", file=sys.stderr)
