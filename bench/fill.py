"""Fill a ledger with charges, to measure a daemon on one that has been in use for long.

HALTWIRE_DATA_DIR=.bench/full python -m bench.fill 1000000
"""

import os
import random
import sys
from contextlib import closing
from uuid import uuid4

from haltwire.kernel.admission import Ask
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Admit
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.pricing import Usage
from haltwire.kernel.registry import Registry
from haltwire.kernel.settling import Settle
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store.transaction import Writer

_RUNS_AT_ONCE = 100
_CALLS_PER_RUN = 20
_ASK = Ask(input_tokens=4000, input_nanos=10**7, output_picos=10**7, wanted=1024)
_CHARGE = Charge(Outcome.OK, 4_500_000, Usage(input=1000, output=200), response_id="x" * 38)


def fill(writer: Writer, rows: int) -> None:
    """Runs come and go as they would in use, so their rows interleave."""
    run_ids = [str(uuid4()) for _ in range(_RUNS_AT_ONCE)]
    for start in range(0, rows, _RUNS_AT_ONCE):
        run_ids = [id if random.randrange(_CALLS_PER_RUN) else str(uuid4()) for id in run_ids]
        admits = [_admit(run_id) for run_id in run_ids[: rows - start]]
        settles = [Settle(each.rows(), _CHARGE) for each in admits]
        writer.run_all(list[Command[object]]([*admits, *settles]))


def _admit(run_id: str) -> Admit:
    return Admit(
        hold_id=uuid4().hex,
        holder="fill",
        caller=Caller("fill"),
        registry=Registry(),
        run_id=run_id,
        period_id=day_id(utc_day(wall_clock()), "fill"),
        provider="openai",
        model="gpt-4o",
        ask=_ASK,
    )


if __name__ == "__main__":
    if not {"HALTWIRE_DATA_DIR", "HALTWIRE_DATABASE_URL"} & os.environ.keys():
        sys.exit("Name a throwaway ledger with HALTWIRE_DATA_DIR or HALTWIRE_DATABASE_URL.")
    connect = open_database(load_settings(Environment(os.environ)))
    with closing(Writer(connect, wall_clock)) as ledger:
        fill(ledger, int(sys.argv[1]))
