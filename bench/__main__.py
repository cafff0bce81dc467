"""Runs the chosen parts, and prints the tables of each as it ends."""

import os
import platform
import re
import sys
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import uvloop

from bench.harness.figures import Results, by_table, markdown
from bench.harness.lab import Lab
from bench.harness.server import fresh_home, serving
from bench.options import Options, parse_options
from bench.targets.target import Direct
from haltwire.server.listeners import allow_sockets

_MOST_CALLS = 2_000


async def run(options: Options) -> Results:
    results = Results(_machine(), {"haltwire": options.haltwire.prepare()})
    allow_sockets(_MOST_CALLS)  # The mock inherits it.
    with ExitStack() as whole_run:
        home = whole_run.enter_context(fresh_home())
        async with serving(Direct().launch(home, ""), home) as mock:
            lab = Lab(options, results, mock, whole_run)
            for part in options.parts:
                await _run_part(lab, part)
                if options.json:
                    results.write(options.json)
    return results


async def _run_part(lab: Lab, part: str) -> None:
    print(f"## {part}\n", flush=True)
    shown, started = len(lab.results.figures), time.monotonic()
    async with lab.attempt(part):
        await import_module(f"bench.parts.{part}").measure(lab)
    for table in by_table(lab.results.figures[shown:]).values():
        print(markdown(table, with_ranges=True))
    print(f"It took {time.monotonic() - started:.0f} s.\n", flush=True)


def _machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Linux, Python {platform.python_version()}"


if __name__ == "__main__":
    found = uvloop.run(run(parse_options()))
    print(found.setting)
    sys.exit("\n".join(f"FAILED {failure}" for failure in found.failures) or None)
