"""Everything a run found, as tables for people and as JSON for scripts."""

import os
import platform
from dataclasses import astuple, dataclass, field
from pathlib import Path

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table

from bench.cancel import CANCELS, STREAMS_AT_ONCE, Cancels
from bench.cpu import Plan, Result
from bench.memory import ALL_RUNS, CALLS_PER_RUN, EARLY_RUNS, Memory
from bench.open_streams import OPEN_STREAMS, OpenStreams
from bench.startup import Startup

_LEAST_WIDTH = 110


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    return (
        f"{processor}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


@dataclass
class Report:
    plan: Plan
    machine: str = field(default_factory=_machine)
    versions: dict[str, str] = field(default_factory=dict)
    cpu: list[Result] = field(default_factory=list)
    startup: list[Startup] = field(default_factory=list)
    memory: list[Memory] = field(default_factory=list)
    open_streams: list[OpenStreams] = field(default_factory=list)
    cancels: list[Cancels] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    """A target's name, and what went wrong with it."""

    def write_json(self, path: Path) -> None:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    def show(self) -> None:
        console = Console(markup=False, highlight=False)
        console.width = max(console.width, _LEAST_WIDTH)
        console.print(self.machine)
        console.print("; ".join(f"{name}: {version}" for name, version in self.versions.items()))
        tables = (
            *(self._cpu_table, self._ratios, self._startups, self._cancels),
            *(self._open_streams, self._memories),
        )
        for table in (make() for make in tables):
            if table.row_count:
                console.print("", table)
        for target, reason in self.failures:
            console.print(f"\nFAILED {target}: {reason}")

    def _cpu_table(self) -> Table:
        table = _table(
            f"Server CPU per request: median of {self.plan.rounds} x {self.plan.round_s:g} s",
            ("Workload", "Target"),
            ("CPU µs", "Range µs", "Calls/s", "p50 ms", "p99 ms", "RSS MB"),
        )
        for result in self.cpu:
            if (figures := result.median) is None:
                table.add_row(result.workload, result.target, "failed")
                continue
            rounds_us = [each.cpu_us for each in result.rounds]
            table.add_row(
                result.workload,
                result.target,
                f"{figures.cpu_us:,.0f}",
                f"{min(rounds_us):,.0f} to {max(rounds_us):,.0f}",
                f"{figures.requests_per_s:,.0f}",
                f"{figures.p50_ms:,.1f}",
                f"{figures.p99_ms:,.1f}",
                f"{figures.rss_mb:,.0f}",
            )
        return table

    def _ratios(self) -> Table:
        cpu_us = {(r.workload, r.target): r.median.cpu_us for r in self.cpu if r.median}
        others = [name for name in self.versions if name != "haltwire"]
        table = _table("haltwire: times less CPU than", ("Workload",), tuple(others))
        for (workload, target), ours_us in cpu_us.items():
            theirs_us = [cpu_us.get((workload, other)) for other in others]
            if target == "haltwire" and ours_us and any(theirs_us):
                table.add_row(workload, *(f"{us / ours_us:.2f}" if us else "" for us in theirs_us))
        return table

    def _startups(self) -> Table:
        table = _table(
            f"Start-up: median of {self.plan.rounds}",
            ("Target", "Data directory"),
            ("Listening ms", "First reply ms", "Idle RSS MB", "run ms", "run CPU ms"),
        )
        for each in self.startup:
            for label, start, run in (
                ("fresh", each.fresh, each.fresh_run),
                ("second start", each.second, each.second_run),
            ):
                values = *astuple(start), *astuple(run)
                table.add_row(each.target, label, *(f"{value:,.0f}" for value in values))
        return table

    def _cancels(self) -> Table:
        table = _table(
            f"Cancel through another daemon: {CANCELS:,} streams, {STREAMS_AT_ONCE} at a time",
            ("Target",),
            ("p50 ms", "p99 ms", "Longest ms"),
        )
        for each in self.cancels:
            table.add_row(each.target, *(f"{ms:.0f}" for ms in astuple(each)[1:]))
        return table

    def _open_streams(self) -> Table:
        table = _table(
            f"RSS with {OPEN_STREAMS:,} streams open",
            ("Target", "Requests"),
            ("Idle MB", "Peak MB", "Allowed MB"),
        )
        for each in self.open_streams:
            table.add_row(each.target, each.workload, *(f"{mb:.0f}" for mb in astuple(each)[2:]))
        return table

    def _memories(self) -> Table:
        early, final = EARLY_RUNS * CALLS_PER_RUN, ALL_RUNS * CALLS_PER_RUN
        table = _table(
            f"Leaks: RSS after {early:,} and {final:,} calls; handles idle and after",
            ("Target",),
            ("RSS MB", "Growth", "Connections", "Other files", "Threads", "Verdict"),
        )
        for each in self.memory:
            handles = zip(astuple(each.idle), astuple(each.final), strict=True)
            table.add_row(
                each.target,
                f"{each.early_rss_mb:.1f} → {each.final_rss_mb:.1f}",
                f"{each.final_rss_mb / each.early_rss_mb - 1:+.1%}",
                *(f"{idle} → {final}" for idle, final in handles),
                "failed" if each.problems else "passed",
            )
        return table


def _table(title: str, labels: tuple[str, ...], numbers: tuple[str, ...]) -> Table:
    table = Table(*labels, title=title, title_justify="left", box=box.MARKDOWN)
    table.min_width = len(title)
    for heading in numbers:
        table.add_column(heading, justify="right")
    return table
