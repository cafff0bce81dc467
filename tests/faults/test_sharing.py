"""Several processes on one ledger: what one does, the others honour."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from haltwire.runtime.tokens import OPERATOR_TOKEN_FILE
from haltwire.store.migrate import MIGRATIONS
from haltwire.testing import Reply
from tests.faults.checks import balanced, rows
from tests.faults.load import slow_call
from tests.support.books import connect
from tests.support.client import until
from tests.support.wires import CHAT

VERSIONS = [(number + 1,) for number in range(len(list(MIGRATIONS.glob("*.sql"))))]


async def test_a_cancel_from_another_process_ends_a_stream(start, launch, provider, ledger):
    provider.script = Reply(output_tokens=1000, gap_s=600)
    streaming, other = await launch(), await start()

    async def by_command(run):
        command = [sys.executable, "-m", "haltwire", "runs", "cancel", run]
        environment = streaming.daemon.environment
        await asyncio.to_thread(
            subprocess.run, command, env=environment, cwd=environment["HOME"], check=True
        )

    for cancel in (other.cancel, by_command):
        run = await other.new_run()
        async with streaming.stream(CHAT, run) as stream:
            await cancel(run)
            assert b"it was cancelled" in await asyncio.wait_for(stream.read(), 60)
        await until(lambda: not provider.calls[-1].is_open)
        assert [row["outcome"] for row in await rows(streaming, run, 1)] == ["cancelled"]


async def test_a_waiter_wakes_when_another_process_settles(start, launch, provider):
    holder, waiting = await launch(), await start(HALTWIRE_WAIT_SECONDS="60")
    run = await holder.new_run(dollars=0.011)
    first = await slow_call(holder, provider, run)
    second = asyncio.create_task(waiting.call(CHAT, run))
    await until(lambda: run in waiting.governor.lines.ahead_of(10**9))
    assert len(provider.calls) == 1

    provider.released = True

    assert [(await call).status for call in (first, second)] == [200, 200]
    assert provider.calls[1].output_limit == 1000


async def test_daemons_that_start_together_share_one_schema_and_one_token(launch, ledger, data_dir):
    daemons = await asyncio.gather(*(launch(HALTWIRE_API_TOKEN="agents") for _ in range(3)))

    operator = {"X-Haltwire-Key": (data_dir / OPERATOR_TOKEN_FILE).read_text().strip()}
    for daemon in daemons:
        assert (await daemon.call(CHAT, "shared", headers=operator)).status == 200
    with connect(ledger) as db:
        assert db.execute("SELECT version FROM migrations ORDER BY version") == VERSIONS
    await balanced(ledger)


@pytest.mark.parametrize("attempt", range(3))
def test_connections_that_race_to_an_empty_ledger_migrate_it_once(ledger, attempt):
    """Threads can be lined up far more closely than the starts of processes."""
    line = threading.Barrier(8)

    def versions(_):
        line.wait()
        with connect(ledger) as db:
            return db.execute("SELECT version FROM migrations ORDER BY version")

    with ThreadPoolExecutor(line.parties) as pool:
        assert list(pool.map(versions, range(line.parties))) == [VERSIONS] * line.parties
