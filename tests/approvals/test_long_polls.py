import asyncio

import pytest

from tests.support.approvals import ask, decide, look
from tests.support.client import until


async def held(haltwire, poll):
    task = asyncio.create_task(poll)
    await haltwire.governor.approvals.has_waiters.wait()
    return task


async def test_a_decision_on_one_daemon_wakes_a_poll_on_another(start):
    one, two = await start(), await start()
    approval = await ask(one)
    poll = await held(one, look(one, approval, wait=60))

    await decide(two.operator, approval, "deny", reason="not today")

    assert ((await poll)["status"], (await poll)["reason"]) == ("denied", "not today")


async def test_a_request_on_one_daemon_wakes_an_approver_on_another(start):
    one, two = await start(), await start()
    poll = await held(two, two.operator.get("/v1/approvals", status="pending", wait=60))

    approval = await ask(one)

    assert (await poll).json == [approval]


async def test_shutdown_answers_a_poll_and_leaves_the_approval_pending(start):
    haltwire = await start()
    approval = await ask(haltwire)
    poll = await held(haltwire, look(haltwire, approval, wait=300))

    await haltwire.stop()

    assert await poll == await look(await start(), approval) == approval


async def test_a_poll_whose_client_has_left_uses_nothing_up(haltwire):
    approval = await ask(haltwire)
    (await held(haltwire, look(haltwire, approval, wait=60))).cancel()
    await haltwire.get("/healthz")  # By its answer, the hang-up has been seen.

    await decide(haltwire.operator, approval)
    await until(lambda: not haltwire.governor.approvals.has_waiters.is_set())

    assert "usedAt" not in await look(haltwire.operator, approval)
    assert (await ask(haltwire, approval["runId"]))["status"] == "approved"


async def test_agents_that_fill_the_daemon_with_polls_can_still_be_answered(start):
    haltwire = await start(HALTWIRE_MAX_CALLS="1")
    approval = await ask(haltwire)
    poll = await held(haltwire, look(haltwire, approval, wait=60))
    assert (await haltwire.get("/v1/runs")).code == "overloaded"

    assert (await haltwire.operator.get("/v1/approvals")).json == [approval]
    assert (await decide(haltwire.operator, approval)).status == 200
    assert (await poll)["status"] == "approved"


@pytest.mark.parametrize("path", ["/v1/approvals/{id}", "/v1/approvals"])
async def test_a_poll_whose_client_has_left_gives_up_its_place(haltwire, path):
    path = path.format(**await ask(haltwire))
    poll = await held(haltwire, haltwire.get(path, status="denied", wait=300))
    await haltwire.get(path, status="denied", wait="0.2")

    poll.cancel()

    await until(lambda: not haltwire.governor.approvals.has_waiters.is_set(), seconds=10)
