"""A month of made-up runs, written by the real commands under a clock that is set back."""

import random
from collections.abc import Iterator
from contextlib import closing
from uuid import uuid4

from haltwire.cli.showcase.company import JOBS, PRICES, SMALL_MODEL, Job
from haltwire.kernel.accounts import MICROS_PER_SECOND, Budget, Ending
from haltwire.kernel.admission import Ask
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Admit
from haltwire.kernel.lifecycle import Finish, OpenRun
from haltwire.kernel.money import usd
from haltwire.kernel.periods import MICROS_PER_DAY, day_id, utc_day
from haltwire.kernel.pricing import Usage
from haltwire.kernel.registry import Registry
from haltwire.kernel.settling import Settle
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.roster import built_in_keys, read_roster
from haltwire.runtime.settings import Settings
from haltwire.store.transaction import Writer

DAYS = 30
_NAMES = {
    "coding-agent": ("fix the failing build", "review a pull request", "upgrade dependencies"),
    "release-bot": ("write the release notes", "check the canary"),
    "analyst": ("weekly market digest", "summarise interviews"),
    "helpdesk": ("triage the inbox", "draft replies"),
}
_RUNS_A_DAY = {"coding-agent": 4, "release-bot": 1, "analyst": 2, "helpdesk": 3}
_CALLS = 4


def write_past(settings: Settings) -> None:
    connect, chance, end_us = open_database(settings), random.Random(7), wall_clock()
    with closing(connect()) as db:
        registry = read_roster(db, settings, built_in_keys(settings)).registry
    now_us = end_us
    with closing(Writer(connect, lambda: now_us)) as writer:
        for days_ago in reversed(range(DAYS)):
            midnight_us = (end_us // MICROS_PER_DAY - days_ago) * MICROS_PER_DAY
            now_us = midnight_us + int(
                chance.random() * min(MICROS_PER_DAY // 2, end_us - midnight_us)
            )
            is_quiet = days_ago and utc_day(now_us).weekday() > 4
            busy = (0.35 if is_quiet else 1) * (1 - days_ago / 75) * chance.uniform(0.75, 1.15)
            jobs = [job for job in JOBS for _ in range(_RUNS_A_DAY[job.key])]
            chance.shuffle(jobs)
            stories = [_story(job, registry, now_us, busy, chance) for job in jobs]
            for batches in zip(*stories, strict=True):
                writer.run_all([command for batch in batches for command in batch])
                now_us = min(now_us + chance.randint(20, 90) * MICROS_PER_SECOND, end_us)


def _story(
    job: Job, registry: Registry, start_us: int, busy: float, chance: random.Random
) -> Iterator[list[Command[object]]]:
    """One run's commands, in a batch for each moment."""
    run_id, caller = str(uuid4()), Caller(job.key)
    name = chance.choice(_NAMES[job.key])
    yield [OpenRun(run_id, caller, registry, Budget(usd(5), loops=20, seconds=3600), name)]
    for _ in range(_CALLS):
        rates = PRICES[model := chance.choice([job.model] * 4 + ["gpt-4.1", SMALL_MODEL])]
        size = busy * chance.uniform(0.4, 1.6)
        usage = Usage(input=int(110_000 * size), output=int(16_000 * size))
        nanos = int(1000 * (usage.input * rates["inputPerM"] + usage.output * rates["outputPerM"]))
        admit = Admit(
            hold_id=uuid4().hex,
            holder="demo",
            caller=caller,
            registry=registry,
            run_id=run_id,
            period_id=day_id(utc_day(start_us), job.key),
            provider="openai" if model.startswith("gpt") else "anthropic",
            model=model,
            ask=Ask(input_tokens=usage.input, input_nanos=nanos, output_picos=0, wanted=32_000),
        )
        yield [admit, Settle(admit.rows(), Charge(Outcome.OK, nanos, usage))]
    yield [Finish(run_id, caller, Ending.FAILED if chance.random() < 0.1 else Ending.COMPLETED)]
