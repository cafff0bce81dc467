"""Runs among a program's tasks, threads and forks, and at its end."""

import asyncio
import subprocess
import sys
import threading

import haltwire as package
from tests.support.client import until
from tests.support.databases import on_sqlite

CARELESS = """
import multiprocessing, threading, haltwire
from haltwire.sdk.gate import Hold, Used, gate_of

@haltwire.run
def work():
    haltwire.current_run().step()
    measure("words " * 5000)

@haltwire.tool(side_effect="read")
def measure(text):
    return len(text)

def linger():
    threading.main_thread().join()
    print("loops:", run.status().usage.loops)
    with gate_of(run).model_call(Hold(model="gpt-4o-mini", parts=[])) as call:
        call.used = Used(input_tokens=7, output_tokens=1)
    with run.child():
        print("length:", measure("words " * 5000))

run = haltwire.Client().open_run(id="job")
with run.child():
    measure("words " * 5000)
    (worker := multiprocessing.get_context("fork").Process(target=work)).start()
    worker.join()
threading.Thread(target=linger).start()
"""


def portals():
    return {thread for thread in threading.enumerate() if thread.name == "haltwire"}


def test_a_program_that_forks_outlives_its_main_thread_and_closes_nothing_is_charged_exactly(
    data_dir, monkeypatch
):
    command = [sys.executable, "-W", "default::ResourceWarning", "-c", CARELESS]
    environment = {"HOME": str(data_dir), "HALTWIRE_DATA_DIR": str(data_dir)}

    ended = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert (ended.stdout, ended.stderr) == ("loops: 1\nlength: 30000\n", "")
    monkeypatch.delenv("HALTWIRE_URL", raising=False)
    monkeypatch.setenv("HALTWIRE_DATA_DIR", str(data_dir))
    with package.Client() as operator:
        assert operator.status("job").usage.tokens == 8


@on_sqlite
async def test_runs_that_are_open_at_once_share_a_connection_that_ends_with_them(
    haltwire, monkeypatch
):
    monkeypatch.setenv("HALTWIRE_URL", haltwire.url)
    before, together = portals(), asyncio.Barrier(20)

    async def work():
        async with package.run() as run:
            await together.wait()
            return len(portals() - before), await run.step()

    assert await asyncio.gather(*(work() for _ in range(20))) == [(1, 1)] * 20
    await until(lambda: portals() <= before)


@on_sqlite
async def test_a_run_that_is_cancelled_at_any_moment_leaves_no_thread(haltwire, monkeypatch):
    monkeypatch.setenv("HALTWIRE_URL", haltwire.url)
    before = portals()

    async def work():
        async with package.run() as run:
            await run.step()

    for turns in (1, 2, 4, 8, 16, 32, 64, 128, 256, 512):
        task = asyncio.create_task(work())
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    await until(lambda: portals() <= before)
