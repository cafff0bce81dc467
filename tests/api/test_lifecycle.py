"""Extending, finishing, idling and the global stop."""

import pytest

from tests.support.client import until
from tests.support.control import ask, endless_stream, events, open_run, outcomes, standing
from tests.support.wires import CHAT


async def extend(haltwire, run, **more):
    return await haltwire.operator.post(f"/v1/runs/{run}/extend", **more)


@pytest.mark.parametrize(
    ("limit", "amount", "code"),
    [
        ("dollars", 0.0112, "dollar_budget_exceeded"),
        ("tokens", 1200, "token_budget_exceeded"),
        ("loops", 1, "loop_budget_exceeded"),
        ("seconds", 100, "time_budget_exceeded"),
    ],
)
async def test_more_of_the_spent_limit_resumes_a_run(haltwire, clock, cents, limit, amount, code):
    run = await haltwire.new_run(**{limit: amount})
    assert (await haltwire.call(CHAT, run)).status == 200
    clock.advance(1000)
    assert (await haltwire.call(CHAT, run)).code == code
    assert await standing(haltwire, run) == ("halted", code)

    assert f"is out of `{limit}`" in (await extend(haltwire, run)).message
    extended = (await extend(haltwire, run, **{limit: amount}, reason="go on")).json

    assert (extended["status"], extended["haltReason"]) == ("running", "")
    expected = pytest.approx(1100, abs=30) if limit == "seconds" else 2 * amount
    assert float(extended["budget"][limit]) == expected
    assert (await haltwire.call(CHAT, run)).status == 200
    (event,) = await events(haltwire, run, "extended")
    assert (event["detail"]["by"], event["detail"]["reason"]) == ("operator", "go on")


async def test_an_extension_neither_adds_a_limit_nor_undoes_a_cancel(haltwire):
    run = await haltwire.new_run(dollars=1)

    assert "no limit on `loops`" in (await extend(haltwire, run, loops=5)).message
    for _ in range(10):  # More than a column holds.
        assert (await extend(haltwire, run, dollars=10**9)).json["budget"]["dollars"] == 10**9
    await haltwire.cancel(run)
    assert (await extend(haltwire, run, dollars=1)).code == "not_extendable"


async def test_more_time_reaches_a_stream_in_flight_on_another_daemon(start, provider, clock):
    here, there = await start(), await start()
    run = await here.new_run(seconds=100)

    async with endless_stream(there, provider, run) as stream:
        (flight,) = there.governor.flights
        deadline = flight.deadline_us
        await extend(here, run, seconds=100)
        await until(lambda: flight.deadline_us != deadline)
        clock.advance(150)
        billed = provider.bill
        await until(lambda: provider.bill > billed + CHAT.cost(0, 10) or stream.done())
        assert not stream.done()

        clock.advance(50)
        assert b"time_budget_exceeded" in (await stream).body


async def test_a_finish_is_final_for_the_agent_and_lets_a_call_in_flight_go_on(haltwire, provider):
    run = await haltwire.new_run()

    async with endless_stream(haltwire, provider, run) as stream:
        failed = await haltwire.post(f"/v1/runs/{run}/finish", status="failed", reason="tests")
        again = await haltwire.request("POST", f"/v1/runs/{run}/finish")
        billed = provider.bill
        await until(lambda: provider.bill > billed + CHAT.cost(0, 10) or stream.done())
        assert not stream.done()
        assert failed.json["status"] == again.json["status"] == "failed"
        work = haltwire.call(CHAT, run), haltwire.post(f"/v1/runs/{run}/steps")
        assert await outcomes(work) == {"run_finished": 2}
        assert (await haltwire.cancel(run)).json["status"] == "failed"
        assert b"cancelled" in (await stream).body


async def test_a_halted_run_that_finishes_still_shows_why_it_stopped(haltwire, clock):
    run = await haltwire.new_run(seconds=10)
    clock.advance(10)

    await haltwire.post(f"/v1/runs/{run}/finish")

    assert await standing(haltwire, run) == ("halted", "time_budget_exceeded")


async def test_an_idle_run_ends_by_itself_and_opens_again_when_used(start, provider, clock):
    haltwire = await start(HALTWIRE_IDLE_SECONDS="60")
    quiet, waiting, streaming = [await haltwire.new_run() for _ in range(3)]
    child = await open_run(haltwire, parentId=quiet)
    await haltwire.call(CHAT, child)
    await ask(haltwire, waiting)

    async with endless_stream(haltwire, provider, streaming):
        clock.advance(61)
        await until(lambda: events(haltwire, child, "finished"))
        statuses = [(await haltwire.run(run))["status"] for run in (quiet, waiting, streaming)]
        assert statuses == ["completed", "waiting_approval", "running"]

    assert (await haltwire.call(CHAT, child)).status == 200
    assert await standing(haltwire, quiet) == ("running", "")
    assert (await haltwire.usage(quiet))["loops"] == 2
    assert len(await events(haltwire, quiet, "reopened")) == 1


async def test_the_global_stop_cuts_streams_everywhere_and_survives_a_restart(start, provider):
    here, there = await start(), await start()
    run = await here.new_run()

    async with endless_stream(there, provider, run) as stream:
        stop = await here.operator.request("POST", "/v1/stop", data=b"not JSON")
        assert b"global_stop" in (await stream).body
    await here.stop()
    await there.stop()
    haltwire = await start()

    assert stop.json["stopped"] and (await haltwire.operator.get("/v1/stop")).json == stop.json
    assert await standing(haltwire, run) == ("halted", "global_stop")
    work = [
        *(haltwire.call(CHAT, name) for name in (run, "new", None)),
        haltwire.operator.call(CHAT),
        haltwire.post(f"/v1/runs/{run}/steps"),
        haltwire.post(f"/v1/runs/{run}/approvals", tool="ls"),
    ]
    assert await outcomes(work) == {"global_stop": 6} and len(provider.calls) == 1

    assert (await haltwire.operator.request("DELETE", "/v1/stop")).json == {"stopped": False}
    assert (await haltwire.call(CHAT, run)).status == 200
    assert [row["outcome"] for row in await haltwire.ledger(run)] == ["stopped", "ok"]


async def test_the_operators_record_can_be_read_but_not_worked_on(haltwire):
    operator, record = haltwire.operator, "haltwire:operator"
    await operator.post("/v1/teams", name="red")

    answers = [await operator.post("/v1/runs", parentId=record)]
    for action in ("resume", "extend", "cancel", "tokens", "checkpoints"):
        answers.append(await operator.post(f"/v1/runs/{record}/{action}"))

    assert {answer.status for answer in answers} == {400}
    kinds = [event["kind"] for event in (await operator.get(f"/v1/runs/{record}/events")).json]
    assert kinds == ["opened", "configured"]
