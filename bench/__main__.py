"""Runs the chosen measurements and reports them, failures included."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop

from bench import open_streams
from bench.cancel import measure_cancels
from bench.cpu import compare
from bench.failure import Failure
from bench.memory import measure_memory
from bench.options import Options, parse_options
from bench.report import Report
from bench.startup import measure_startup
from bench.targets.direct import Direct, mock_upstream
from bench.targets.haltwire import Haltwire
from bench.targets.target import Target
from bench.workloads import COMPARED
from haltwire.server.listeners import allow_sockets


def main() -> int:
    options = parse_options()
    report = Report(options.plan)
    allow_sockets(open_streams.OPEN_STREAMS)  # The mock inherits it.
    for target in options.targets:
        with _noting_failure(report, target, "install"):
            report.versions[target.name] = target.prepare()
    uvloop.run(_measure(options, report))
    report.show()
    if options.json:
        report.write_json(options.json)
    ours = {target.name for target in options.targets if isinstance(target, Haltwire)}
    return int(any(name in ours for name, _ in report.failures))


async def _measure(options: Options, report: Report) -> None:
    ready = [target for target in options.targets if target.name in report.versions]
    not_peers = [target for target in ready if isinstance(target, Haltwire | Direct)]
    async with mock_upstream() as upstream:
        for workload in options.workloads:
            _announce(workload.name)
            targets = ready if workload in COMPARED else not_peers
            for result in await compare(workload, targets, upstream, options.plan):
                report.cpu.append(result)
                if result.failure:
                    report.failures.append((result.target, f"{workload.name}: {result.failure}"))
        for target in (each for each in ready if isinstance(each, Haltwire)):
            if options.startup:
                _announce(f"start-up of {target.name}")
                with _noting_failure(report, target, "startup"):
                    startup = await measure_startup(target, upstream, options.plan.rounds)
                    report.startup.append(startup)
            if options.cancel:
                _announce(f"cancels across two of {target.name}")
                with _noting_failure(report, target, "cancel"):
                    report.cancels.append(await measure_cancels(target, upstream))
            if options.memory:
                _announce(f"memory of {target.name}")
                await _measure_memory(report, target, upstream)


async def _measure_memory(report: Report, target: Haltwire, upstream: str) -> None:
    for workload in open_streams.WORKLOADS:
        with _noting_failure(report, target, f"open {workload.name} streams"):
            streams = await open_streams.measure_open_streams(target, workload, upstream)
            report.open_streams.append(streams)
            if streams.peak_rss_mb > streams.allowed_mb:
                raise Failure(f"they took {streams.peak_rss_mb:.0f} MB")
    with _noting_failure(report, target, "memory"):
        memory = await measure_memory(target, upstream)
        report.memory.append(memory)
        if memory.problems:
            raise Failure("; ".join(memory.problems))


@contextmanager
def _noting_failure(report: Report, target: Target, step: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        report.failures.append((target.name, f"{step}: {failure}"))


def _announce(subject: str) -> None:
    print(f"Measuring {subject}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
