"""Telling a dead holder from a slow one, whatever the clocks say."""

import asyncio
import os
import signal
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from haltwire.runtime.leases import LEASE_S
from haltwire.testing import Reply
from tests.faults.checks import balanced, open_holds, ready, rows
from tests.faults.load import slow_call
from tests.faults.relay import SETTLE
from tests.support.books import connect
from tests.support.client import until
from tests.support.databases import on_postgres, on_sqlite
from tests.support.wires import CHAT

PAST_THE_LEASE_S = LEASE_S + 4


def story(entries):
    return [(entry["kind"], entry["outcome"], entry["estimated"]) for entry in entries]


EXACT = [("charge", "ok", False)]
CORRECTED = [("charge", "lost", True), ("correction", "ok", False)]


async def freeze(haltwire, ledger):
    """Stop a daemon between transactions: inside one, it would keep SQLite's only write lock."""
    process = psutil.Process(haltwire.daemon.process.pid)
    with connect(ledger) as db:
        db.begin([])
        process.suspend()
        await until(lambda: process.status() == psutil.STATUS_STOPPED)
    return process


async def test_a_frozen_holder_is_charged_in_full_and_corrected_on_waking(launch, provider, ledger):
    sleeper, other = await asyncio.gather(launch(), launch())
    run = await other.new_run()
    call = await slow_call(sleeper, provider, run)

    process = await freeze(sleeper, ledger)
    try:
        provider.released = True
        (lost,) = await rows(other, run, 1)
    finally:
        process.resume()

    assert lost["dollars"] == lost["heldDollars"] > provider.bill
    assert (await call).status == 200
    assert story(await rows(other, run, 2)) == CORRECTED
    assert (await other.usage(run))["dollars"] == provider.bill
    await balanced(ledger)


async def test_a_holder_that_wakes_learns_of_a_cancel_that_it_slept_through(
    start, launch, provider, ledger, clock
):
    clock.advance(2 * 86_400)  # A hold that looks old is watched for less long.
    sleeper, other = await launch(), await start()
    run = await sleeper.new_run()
    call = await slow_call(sleeper, provider, run)

    process = await freeze(sleeper, ledger)
    try:
        await balanced(ledger)
        await other.cancel(run)
    finally:
        process.resume()

    await until(call.done)
    assert (await call).code == "cancelled"


@on_postgres
async def test_a_holder_frozen_in_mid_transaction_blocks_nobody(launch, provider, ledger, relay):
    sleeper, other = await asyncio.gather(launch(HALTWIRE_DATABASE_URL=relay.url), launch())
    run = await other.new_run()
    pid, frozen, woken = sleeper.daemon.process.pid, threading.Event(), threading.Event()
    relay.before_commit(SETTLE, lambda: (os.kill(pid, signal.SIGSTOP), frozen.set(), woken.wait()))

    async def served():
        return (await other.call(CHAT, run)).status == 200

    call = asyncio.create_task(sleeper.call(CHAT, run))
    try:
        await until(frozen.is_set)
        await until(served)
        await rows(other, run, 2)
    finally:
        os.kill(pid, signal.SIGCONT)
        woken.set()

    assert (await call).status == 200
    assert story([row for row in await rows(other, run, 3) if row["stepIndex"] == 1]) == CORRECTED
    assert (await other.usage(run))["dollars"] == provider.bill
    await balanced(ledger)


@on_sqlite
async def test_a_holder_that_nobody_let_renew_is_not_taken_for_dead(launch, provider, data_dir):
    daemons = await asyncio.gather(launch(), launch())
    run = await daemons[0].new_run()
    calls = [await slow_call(daemon, provider, run) for daemon in daemons]

    with closing(sqlite3.connect(data_dir / "haltwire.db", timeout=30)) as stranger:
        stranger.execute("BEGIN IMMEDIATE")
        await asyncio.sleep(PAST_THE_LEASE_S)
    await asyncio.gather(*map(ready, daemons))
    provider.released = True

    assert [(await call).status for call in calls] == [200, 200]
    assert story(await rows(daemons[0], run, 2)) == EXACT * 2


async def test_neither_a_long_call_nor_a_clock_step_expires_a_live_holder(
    start, launch, provider, ledger, clock
):
    stepped, steady = await start(), await launch()
    run = await steady.new_run()
    calls = [await slow_call(daemon, provider, run) for daemon in (stepped, steady)]

    for step_s in (+2 * 86_400, -4 * 86_400):
        clock.advance(step_s)
        await asyncio.sleep(PAST_THE_LEASE_S / 2)
    provider.released = True

    assert [(await call).status for call in calls] == [200, 200]
    assert story(await steady.ledger(run)) == EXACT * 2


async def test_a_dead_holder_is_found_by_a_clock_that_is_behind(
    start, launch, provider, ledger, clock
):
    clock.advance(-2 * 86_400)
    observer, victim = await start(), await launch()
    run = await victim.new_run()
    call = await slow_call(victim, provider, run)

    victim.daemon.kill()
    await asyncio.gather(call, return_exceptions=True)

    await balanced(ledger)
    assert story(await observer.ledger(run)) == CORRECTED[:1]


@pytest.mark.parametrize("step_s", [86_400, -86_400], ids=["forwards", "backwards"])
async def test_a_clock_step_refunds_nothing(start, provider, ledger, clock, step_s):
    provider.script = Reply(output_tokens=1000, input_tokens=10)
    haltwire = await start(HALTWIRE_DAILY_DOLLARS="0.011")
    run = await haltwire.new_run(dollars=0.011)
    call = await slow_call(haltwire, provider, run)

    clock.advance(step_s)
    await asyncio.sleep(0.1)  # Long enough for a sweep that mistook the step for silence.
    assert open_holds(ledger, run) == 1
    provider.released = True
    assert (await call).status == 200

    assert (await haltwire.call(CHAT, run)).code == "dollar_budget_exceeded"
    clock.advance(-step_s)
    assert (await haltwire.call(CHAT, "another")).code == "daily_budget_exceeded"


async def test_a_run_that_ran_out_of_time_stays_halted_when_the_clock_goes_back(haltwire, clock):
    run = await haltwire.new_run(seconds=600)
    clock.advance(3600)
    assert (await haltwire.call(CHAT, run)).code == "time_budget_exceeded"

    clock.advance(-3600)

    assert (await haltwire.call(CHAT, run)).code == "time_budget_exceeded"
