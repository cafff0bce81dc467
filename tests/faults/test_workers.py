"""`haltwire serve --workers`: one port, one cap, and no process left behind."""

import asyncio
import socket
from decimal import Decimal
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest

from haltwire.testing import Reply
from tests.faults.checks import PATIENCE_S, balanced
from tests.faults.load import slow_call
from tests.support.client import until
from tests.support.databases import on_postgres, on_sqlite
from tests.support.shell import is_gone
from tests.support.wires import CHAT


@pytest.fixture
async def session():
    """A new connection for each request, so that each can land on either worker."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
        yield session


def children(haltwire):
    return psutil.Process(haltwire.daemon.process.pid).children(recursive=True)


def workers(haltwire):
    living = [child for child in children(haltwire) if not is_gone(child.pid)]
    return [child for child in living if "--multiprocessing-fork" in child.cmdline()]


async def burst(haltwire, run, count=40):
    calls = [haltwire.call(CHAT, run) for _ in range(count)]
    return await asyncio.wait_for(asyncio.gather(*calls), PATIENCE_S)


async def holders(haltwire, run):
    return {row["callId"].partition("-")[0] for row in await haltwire.ledger(run)}


async def test_two_workers_hold_one_cap_and_a_killed_one_is_replaced(launch, provider, ledger):
    provider.script = Reply(output_tokens=1000, input_tokens=10, delay_s=0.1)
    haltwire = await launch(HALTWIRE_WORKERS="2")
    await burst(haltwire, "before")
    before = await holders(haltwire, "before")
    assert len(before) == 2

    victim = workers(haltwire)[0]
    victim.kill()
    await until(lambda: is_gone(victim.pid))
    assert {answer.status for answer in await burst(haltwire, "after")} == {200}
    after = await holders(haltwire, "after")
    assert (len(after), len(after & before)) == (2, 1)

    run, billed = await haltwire.new_run(dollars=0.7), provider.bill
    assert {answer.status for answer in await burst(haltwire, run, 80)} == {200, 402}
    assert Decimal("0.69") < provider.bill - billed <= Decimal("0.7")
    assert await holders(haltwire, run) == after
    await balanced(ledger)


@on_postgres
async def test_a_worker_replaced_during_an_outage_answers_for_it(launch, postgres):
    haltwire = await launch(HALTWIRE_WORKERS="2")
    await burst(haltwire, "run")
    await asyncio.to_thread(postgres.stop)
    try:
        victim = workers(haltwire)[0]
        victim.kill()
        await until(lambda: is_gone(victim.pid))

        assert {answer.code for answer in await burst(haltwire, "run")} == {"store_unavailable"}
    finally:
        await asyncio.to_thread(postgres.start)

    assert {answer.status for answer in await burst(haltwire, "run")} == {200}


@pytest.mark.parametrize(("ending", "exit_code"), [("terminate", 0), ("kill", -9)])
async def test_workers_settle_and_leave_with_their_supervisor(
    launch, provider, ledger, ending, exit_code
):
    haltwire = await launch(HALTWIRE_WORKERS="2")
    await burst(haltwire, "warm")
    call = await slow_call(haltwire, provider, "run")
    family = children(haltwire)

    getattr(haltwire.daemon.process, ending)()
    await until(lambda: "Stopping once" in haltwire.daemon.log)
    provider.released = True

    assert (await call).status == 200
    assert await asyncio.to_thread(haltwire.daemon.process.wait, PATIENCE_S) == exit_code
    await until(lambda: all(is_gone(member.pid) for member in family))
    await balanced(ledger)
    assert "Traceback" not in haltwire.daemon.log


@on_sqlite
async def test_a_frozen_worker_does_not_keep_its_supervisor_from_stopping(launch):
    haltwire = await launch(HALTWIRE_WORKERS="2", HALTWIRE_DRAIN_SECONDS="0")
    await burst(haltwire, "warm")
    frozen = workers(haltwire)[0]
    frozen.suspend()
    try:
        await asyncio.to_thread(haltwire.daemon.stop)
        assert is_gone(frozen.pid)
    finally:
        if not is_gone(frozen.pid):
            frozen.kill()


async def refusal_to_start(launch, **settings):
    with pytest.raises(RuntimeError) as failure:
        await launch(**settings)
    return str(failure.value).splitlines()[1:]


def in_use(port):
    return [
        f"error: Port {port} on 127.0.0.1 is in use. Stop what uses it, or choose another with "
        "--port."
    ]


@on_sqlite
@pytest.mark.parametrize("count", ["1", "2"])
async def test_a_port_in_use_is_one_line_of_error(launch, count):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        lines = await refusal_to_start(launch, HALTWIRE_PORT=port, HALTWIRE_WORKERS=count)
    assert lines == in_use(port)


@on_sqlite
async def test_workers_do_not_join_the_port_of_another_haltwires_workers(launch):
    port = str(urlsplit((await launch(HALTWIRE_WORKERS="2")).url).port)

    assert await refusal_to_start(launch, HALTWIRE_PORT=port, HALTWIRE_WORKERS="2") == in_use(port)


@on_postgres
@pytest.mark.parametrize("count", ["1", "2"])
async def test_a_database_that_is_down_at_start_is_one_line_of_error(launch, relay, count):
    relay.refusing = True

    (line,) = await refusal_to_start(
        launch, HALTWIRE_DATABASE_URL=relay.url, HALTWIRE_WORKERS=count
    )

    assert line.startswith("error: The ledger cannot be used (PostgreSQL: ")
