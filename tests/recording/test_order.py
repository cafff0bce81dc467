"""Which recorded reply a request gets, and when replay ends."""

import asyncio

from haltwire.testing import RawReply, Reply
from tests.support.client import until
from tests.support.control import endless_stream, open_run
from tests.support.databases import on_sqlite
from tests.support.recording import is_replayed, number_of, play, resume, stored
from tests.support.wires import CHAT


async def fail(haltwire, provider, run, prompt):
    script, provider.script = provider.script, RawReply(b"{}", 500)
    assert (await haltwire.call(CHAT, run, prompt=prompt)).status == 500
    provider.script = script


async def test_identical_requests_go_live_at_first_and_then_get_each_reply_once(haltwire, run):
    assert await play(haltwire, run, "aaa") == [1, 2, 3]
    await resume(haltwire, run)
    assert await play(haltwire, run, "a") == [1]
    await resume(haltwire, run)
    assert await play(haltwire, run, "aaaa") == [1, 2, 3, 4]
    await resume(haltwire, run)
    assert await play(haltwire, run, "aaaa") == [1, 2, 3, 4]


async def test_parallel_requests_each_get_one_reply_across_workers(start, haltwire, provider, run):
    workers, prompts = (haltwire, await start()), "a" * 40 + "bcd"
    await play(haltwire, run, prompts)
    await resume(haltwire, run)

    calls = [workers[n % 2].call(CHAT, run, prompt=p) for n, p in enumerate(reversed(prompts))]
    numbers = list(map(number_of, await asyncio.gather(*calls)))

    assert numbers[:3] == [43, 42, 41] and sorted(numbers) == list(range(1, 44))
    assert len(provider.calls) == 43


async def test_after_another_path_nothing_old_is_replayed_in_any_later_attempt(haltwire, run):
    await play(haltwire, run, "abc")
    await resume(haltwire, run)
    assert await play(haltwire, run, "axc") == [1, 4, 5]

    await resume(haltwire, run)

    assert await stored(haltwire, run) == 3
    assert await play(haltwire, run, "axcb") == [1, 4, 5, 6]


@on_sqlite
async def test_a_new_request_ends_replay_only_once_it_has_an_answer(haltwire, provider, run):
    await play(haltwire, run, "ab")
    await resume(haltwire, run)
    provider.script = Reply(delay_s=0.4)

    slow = asyncio.create_task(haltwire.call(CHAT, run, prompt="new"))
    await until(lambda: len(provider.calls) == 3)
    assert await play(haltwire, run, "a") == [1]
    provider.script = Reply()
    await slow

    assert not is_replayed(await haltwire.call(CHAT, run, prompt="b"))


@on_sqlite
async def test_the_start_of_a_new_stream_ends_replay(haltwire, provider, run):
    await play(haltwire, run, "a")
    await resume(haltwire, run)

    async with endless_stream(haltwire, provider, run):
        assert not is_replayed(await haltwire.call(CHAT, run, prompt="a"))


@on_sqlite
async def test_a_retry_that_succeeded_is_replayed_at_the_first_try(haltwire, provider, run):
    await fail(haltwire, provider, run, "a")
    await play(haltwire, run, "ab")
    await resume(haltwire, run)

    assert await play(haltwire, run, "ab") == [2, 3]


async def test_what_followed_a_failure_is_replayed_only_if_it_fails_again(haltwire, provider, run):
    await play(haltwire, run, "p")
    await fail(haltwire, provider, run, "a")
    await play(haltwire, run, "b")
    await resume(haltwire, run)
    await fail(haltwire, provider, run, "a")
    assert await play(haltwire, run, "b") == [3]

    await resume(haltwire, run)

    assert await play(haltwire, run, "apb") == [5, 1, 6]


@on_sqlite
async def test_a_new_request_cut_off_by_a_second_crash_still_ends_replay(haltwire, provider, run):
    await play(haltwire, run, "a")
    await resume(haltwire, run)
    script, provider.script = provider.script, Reply(delay_s=0.3)
    call = asyncio.create_task(haltwire.call(CHAT, run, prompt="new"))
    await until(lambda: len(provider.calls) == 2)
    call.cancel()
    provider.script = script

    await resume(haltwire, run)

    assert is_replayed(await haltwire.call(CHAT, run, prompt="new"))
    assert await play(haltwire, run, "a") == [3]


@on_sqlite
async def test_a_new_child_run_replays_what_an_earlier_one_recorded(haltwire, run):
    first = await open_run(haltwire, parentId=run)
    await play(haltwire, first, "a")
    await resume(haltwire, first)
    assert await play(haltwire, first, "a") == [2]

    await resume(haltwire, run)

    assert await play(haltwire, await open_run(haltwire, parentId=run), "aa") == [1, 2]
    assert await play(haltwire, await open_run(haltwire, record=True), "a") == [3]
