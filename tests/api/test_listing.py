import asyncio

import pytest

from haltwire.kernel.callers import Caller
from haltwire.kernel.lifecycle import OpenRun
from haltwire.kernel.registry import Registry
from haltwire.runtime import reports
from tests.support.control import ask, open_run
from tests.support.wires import CHAT


async def ids(client, **query):
    return [run["id"] for run in (await client.get("/v1/runs", **query)).json]


async def test_each_status_lists_exactly_the_runs_that_show_it(haltwire, clock, monkeypatch):
    monkeypatch.setattr(reports, "SIFTED_AT_ONCE", 2)
    parents = [await haltwire.new_run(loops=1, seconds=100 if n else 10) for n in range(7)]
    for parent in parents:
        await open_run(haltwire, parentId=parent)
    _, spent, cancelled, completed, failed, waiting, _ = parents
    for _ in range(2):
        await haltwire.call(CHAT, spent)
    await haltwire.cancel(cancelled)
    await haltwire.post(f"/v1/runs/{completed}/finish")
    await haltwire.post(f"/v1/runs/{failed}/finish", status="failed")
    await ask(haltwire, waiting)
    clock.advance(10)

    for kinds in (6, 4):  # The second time, under the global stop.
        runs = (await haltwire.operator.get("/v1/runs")).json
        statuses = {run["status"] for run in runs}
        assert (len(runs), len(statuses)) == (14, kinds)
        for status in {*statuses, "running", "waiting_approval"}:
            expected = [run["id"] for run in runs if run["status"] == status]
            assert await ids(haltwire, status=status) == expected
            assert await ids(haltwire, status=status, limit=1) == expected[:1]
        await haltwire.operator.post("/v1/stop")


async def test_filters_combine_and_take_text_as_text(haltwire, clock):
    old = await open_run(haltwire, name="50% ?")
    clock.advance(60)
    new = await open_run(haltwire, name="50% ?", parentId=old)
    await open_run(haltwire, name="500 ?")
    moment = (await haltwire.run(new))["createdAt"]

    assert await ids(haltwire, name="50% ?", status="") == [new, old]
    assert await ids(haltwire, name="50% ?", since=moment) == [new]
    assert await ids(haltwire, until=moment) == [old]
    assert await ids(haltwire.operator, key="local", parentId=old) == [new]


@pytest.mark.parametrize("limit", [1, 3])
async def test_pages_of_runs_opened_at_one_instant_miss_and_repeat_none(haltwire, limit):
    names = ["a", "B", "b", "a-b", "ab", "é", "_"]
    store = haltwire.governor.store
    await asyncio.gather(*(store.submit(OpenRun(n, Caller("local"), Registry())) for n in names))
    assert len({run["createdAt"] for run in (await haltwire.get("/v1/runs")).json}) == 1

    seen = await ids(haltwire, limit=limit)
    await haltwire.call(CHAT, "newer")
    while page := await ids(haltwire, limit=limit, after=seen[-1]):
        seen += page

    assert sorted(seen) == sorted(names)


async def test_events_go_on_from_the_last_one_seen(haltwire):
    await haltwire.call(CHAT, "run")
    await haltwire.post("/v1/runs/run/steps")
    await haltwire.cancel("run")

    events = (await haltwire.get("/v1/runs/run/events")).json

    assert [event["kind"] for event in events] == ["opened", "charge", "step", "cancelled"]
    for after in (2, 4):
        assert (await haltwire.get("/v1/runs/run/events", after=after)).json == events[after:]
