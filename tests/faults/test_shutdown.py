"""A signal to stop: take nothing new, drain, settle, exit."""

import asyncio
import signal
import socket
from urllib.parse import urlsplit

import pytest

from haltwire.testing import Reply
from tests.faults.checks import PATIENCE_S
from tests.faults.load import slow_call
from tests.support.books import audit, connect
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT, DONE


def port_is_closed(haltwire):
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", urlsplit(haltwire.url).port)) != 0


async def exits_with_settled_books(haltwire, ledger):
    assert await asyncio.to_thread(haltwire.daemon.process.wait, PATIENCE_S) == 0
    assert "Traceback" not in haltwire.daemon.log
    with connect(ledger) as db:
        audit(db)


async def test_calls_in_flight_finish_and_are_charged_exactly(start, launch, provider, ledger):
    haltwire, reader = await launch(HALTWIRE_DRAIN_SECONDS="200"), await start()
    run = await haltwire.new_run()
    plain = await slow_call(haltwire, provider, run)
    streamed = await slow_call(haltwire, provider, run, stream=True)
    await haltwire.usage(run)  # Leaves a connection open.

    haltwire.daemon.process.terminate()
    await until(lambda: port_is_closed(haltwire))
    late = await haltwire.call(CHAT, run)
    provider.released = True

    assert (late.status, late.code) == (503, "shutting_down")
    assert (await plain).status == 200
    assert (await streamed).body.endswith(DONE)
    await exits_with_settled_books(haltwire, ledger)
    assert [row["outcome"] for row in await reader.ledger(run)] == ["ok", "ok"]
    assert (await reader.usage(run))["dollars"] == provider.bill


async def test_calls_that_outlast_the_drain_are_cut_and_settled(start, launch, provider, ledger):
    provider.script = Reply(output_tokens=1000, gap_s=600)
    haltwire, reader = await launch(HALTWIRE_DRAIN_SECONDS="1"), await start()
    run = await haltwire.new_run()
    plain = await slow_call(haltwire, provider, run)

    async with haltwire.stream(CHAT, run) as stream:
        haltwire.daemon.process.terminate()
        assert b"shutting_down" in await stream.read()

    assert (await plain).code == "shutting_down"
    await exits_with_settled_books(haltwire, ledger)
    entries = await reader.ledger(run)
    assert [(row["outcome"], row["estimated"]) for row in entries] == [("shutdown", True)] * 2
    assert (await reader.usage(run))["dollars"] >= provider.bill


async def test_a_call_that_waits_for_money_is_sent_away_at_once(start, provider):
    haltwire = await start(HALTWIRE_DRAIN_SECONDS="60")
    run = await haltwire.new_run(dollars=0.011)
    in_flight = await slow_call(haltwire, provider, run)
    waiter = asyncio.create_task(haltwire.call(CHAT, run))
    await until(lambda: run in haltwire.governor.lines.ahead_of(10**9))

    stopping = asyncio.create_task(haltwire.stop())
    assert (await waiter).code == "shutting_down"
    provider.released = True

    assert (await in_flight).status == 200
    await stopping


@on_sqlite
@pytest.mark.parametrize("workers", ["1", "2"])
async def test_a_second_interrupt_cuts_the_drain_short(launch, provider, ledger, workers):
    haltwire = await launch(HALTWIRE_DRAIN_SECONDS="200", HALTWIRE_WORKERS=workers)
    call = await slow_call(haltwire, provider, "run")

    haltwire.daemon.process.send_signal(signal.SIGINT)
    await until(lambda: port_is_closed(haltwire) and "Stopping once" in haltwire.daemon.log)
    assert not call.done()
    haltwire.daemon.process.send_signal(signal.SIGINT)

    assert (await asyncio.wait_for(call, 60)).code == "shutting_down"
    await exits_with_settled_books(haltwire, ledger)
