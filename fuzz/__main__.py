"""`python -m fuzz [TARGET ...]` prints the shortest case that it found of each distinct fault."""

import argparse
import sys
import traceback
from collections.abc import Callable
from random import Random
from time import process_time
from typing import Any

from fuzz import bodies, commands, replies, reports, texts

TARGETS: dict[str, tuple[Callable[[Random], Any], Callable[[Any], None]]] = {
    "meters": (replies.reply, replies.check_meter),
    "gates": (replies.gated_reply, replies.check_gate),
    "translated-replies": (replies.translated_reply, replies.check_translator),
    "mcp": (replies.mcp_stream, replies.check_mcp),
    "bounds": (bodies.request, bodies.check_bound),
    "translated-requests": (bodies.request, bodies.check_translation),
    "redaction": (bodies.conversation, bodies.check_redaction),
    "commands": (commands.command, commands.check_command),
    "markdown": (texts.markdown, texts.check_markdown),
    "sql": (texts.sql, texts.check_sql),
    "growth": (texts.repeated, texts.check_growth),
    "openbox": (reports.event, reports.check_event),
    "otlp": (reports.traces, reports.check_traces),
}


def fuzz(name: str, seconds: float, random: Random) -> int:
    make, check = TARGETS[name]
    faults: dict[object, tuple[str, str]] = {}
    cases, end = 0, process_time() + seconds
    while process_time() < end:
        case, cases = make(random), cases + 1
        try:
            check(case)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[:8]
            place = type(error), frames[-1].filename, frames[-1].lineno
            found = repr(case), "".join(traceback.format_exception(error, limit=-3))
            faults[place] = min(faults.get(place, found), found, key=lambda each: len(each[0]))
    for case, trace in faults.values():
        print(case, trace, sep="\n")
    print(f"{name}: {cases:,} cases, {len(faults)} faults", flush=True)
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if unknown := set(given.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)!r}. Choose from {', '.join(TARGETS)}.")
    names = given.targets or TARGETS
    sys.exit(bool(sum(fuzz(name, given.seconds, Random(given.seed)) for name in names)))
