"""Which commands share a commit."""

import asyncio

import pytest

from haltwire.kernel.commands import RenewLease
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store.store import GATHER_TURNS, Store


@pytest.fixture
async def store(tmp_path):
    settings = load_settings(Environment({"HALTWIRE_DATA_DIR": str(tmp_path)}))
    store = Store(open_database(settings), wall_clock)
    yield store
    await store.close()


async def first_commit_of_a_trickle(store):
    """Submit a command on every turn of the loop. Gives how many were in the first commit."""
    sizes, answers = [], []
    store.watchers.append(lambda commit, _: sizes.append(len(commit.commands)))
    for turn in range(10 * GATHER_TURNS):
        answers.append(store.submit(RenewLease(str(turn))))
        await asyncio.sleep(0)
    await asyncio.gather(*answers)
    return sizes[0]


async def test_a_lone_caller_waits_for_nobody(store):
    store.submit_unhurried(RenewLease("earlier"))
    await store.submit(RenewLease("alone"))

    assert await first_commit_of_a_trickle(store) == 1


async def test_a_busy_store_waits_a_few_turns_for_more_and_no_longer(store):
    await asyncio.gather(*(store.submit(RenewLease(holder)) for holder in "abc"))

    assert await first_commit_of_a_trickle(store) == GATHER_TURNS + 1
