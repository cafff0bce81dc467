"""Fills a ledger with a month of charges, to measure a daemon on one that has long been in use."""

import random
from collections.abc import Mapping
from contextlib import closing
from uuid import uuid4

from msgspec import json

from haltwire.kernel.admission import Ask
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Admit
from haltwire.kernel.lifecycle import Cancel, Finish, OpenRun
from haltwire.kernel.periods import MICROS_PER_DAY, day_id, utc_day
from haltwire.kernel.pricing import Usage
from haltwire.kernel.registry import Registry, Terms
from haltwire.kernel.settling import Settle
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store.connection import Connect
from haltwire.store.transaction import Writer

DAYS = 30
KEYS = ("local", *(f"key-{number}" for number in range(7)))
"""The first is that of a caller who has none."""

_RUNS_AT_ONCE = 100
_CALLS_PER_RUN = 20
_MODELS = (
    *(("openai", name) for name in ("gpt-4o", "gpt-4.1", "gpt-4.1-mini")),
    *(("anthropic", name) for name in ("claude-sonnet-4-5", "claude-haiku-4-5")),
)
_REGISTRY = Registry(
    key_terms={key: Terms((0, 0, 0, 0), f"team-{place % 3}") for place, key in enumerate(KEYS)}
)
_ASK = Ask(input_tokens=4000, input_nanos=10**7, output_picos=10**7, wanted=1024)
_CHARGE = Charge(Outcome.OK, 4_500_000, Usage(input=1000, output=200), response_id="x" * 38)


def connector(ledger: Mapping[str, str]) -> Connect:
    return open_database(load_settings(Environment(ledger)))


def fill(connect: Connect, rows: int) -> None:
    """Runs come and go as they would in use, so their rows interleave. None is left signed."""
    end_us = wall_clock()
    now_us = end_us
    runs: list[OpenRun] = []
    with closing(Writer(connect, lambda: now_us)) as writer:
        for done in range(0, rows, _RUNS_AT_ONCE):
            now_us = end_us - DAYS * MICROS_PER_DAY * (rows - done) // rows
            ended = [run for run in runs if not random.randrange(_CALLS_PER_RUN)]
            runs = [run for run in runs if run not in ended]
            runs += (opened := [_open() for _ in range(_RUNS_AT_ONCE - len(runs))])
            admits = [_admit(run, now_us) for run in runs[: rows - done]]
            settles = [Settle(each.rows(), _CHARGE) for each in admits]
            writer.run_all(list[Command[object]]([*map(_end, ended), *opened, *admits, *settles]))


def _open() -> OpenRun:
    """A ticket of its own keeps each run's spending apart: the worst case for a summary."""
    metadata = {"customer": f"customer-{random.randrange(200)}", "ticket": uuid4().hex[:12]}
    return OpenRun(
        str(uuid4()),
        Caller(random.choice(KEYS)),
        _REGISTRY,
        name=f"job-{random.randrange(40)}",
        metadata_json=json.encode(metadata).decode(),
    )


def _end(run: OpenRun) -> Command[None]:
    return (Finish if random.randrange(100) else Cancel)(run.run_id, run.caller)


def _admit(run: OpenRun, now_us: int) -> Admit:
    # Each run has a main model, and a second one for a fifth of its calls.
    provider, model = _MODELS[(hash(run.run_id) + (random.random() < 0.2)) % len(_MODELS)]
    return Admit(
        hold_id=uuid4().hex,
        holder="fill",
        caller=run.caller,
        registry=_REGISTRY,
        run_id=run.run_id,
        period_id=day_id(utc_day(now_us), run.caller.key),
        provider=provider,
        model=model,
        ask=_ASK,
    )
