"""The control routes, and how a call finds its run."""

import asyncio
from decimal import Decimal

from haltwire import __version__
from haltwire.store import queries
from tests.support.wires import CHAT

DEFAULT = {"tokens": 0, "dollars": 5, "loops": 100, "seconds": 3600}


async def create(haltwire, body):
    return await haltwire.request("POST", "/v1/runs", json=body)


async def test_a_run_keeps_what_it_was_created_with(haltwire):
    body = {"name": "北京 %s ?", "budget": {"dollars": 0.07}, "metadata": {"Team": "a"}, "new": 1}

    created = await create(haltwire, body)

    assert created.status == 201
    assert created.json == await haltwire.run(created.json["id"])
    assert (created.json["name"], created.json["metadata"]) == ("北京 %s ?", {"Team": "a"})
    assert created.json["budget"] == dict.fromkeys(DEFAULT, 0) | {"dollars": Decimal("0.07")}
    assert await haltwire.ledger(created.json["id"]) == []


async def test_a_budget_is_never_lost_to_spelling_or_rounding(haltwire):
    assert (await create(haltwire, {"budget": None})).json["budget"] == DEFAULT
    assert (await create(haltwire, {"Budget": {"DOLLARS": 2}})).json["budget"]["dollars"] == 2
    assert (await create(haltwire, {"budget": {"dollars": 1e-15}})).json["budget"]["dollars"] > 0


async def test_a_bad_run_is_refused_by_the_name_of_the_field(haltwire):
    for body, named in (
        ({"budget": {"dollars": -1}}, "budget.dollars"),
        ({"budget": {"dollars": 1e300}}, "budget.dollars"),
        ({"budget": {"loops": 5.5}}, "budget.loops"),
        ({"budget": {"dolars": 1}}, "dolars"),
        ({"metadata": {"a": 1}}, "metadata"),
        ({"name": "a\0b"}, "name"),
        ({"policyRef": "strict"}, "strict"),
        ([], "object"),
    ):
        answer = await create(haltwire, body)
        assert (answer.status, named in answer.message) == (400, True), answer.body


async def test_an_unknown_run_is_a_404_on_every_route(haltwire):
    for method, path in (("GET", "x"), ("GET", "x/ledger"), ("POST", "x/cancel"), ("GET", "%00")):
        answer = await haltwire.request(method, f"/v1/runs/{path}")
        assert (answer.status, answer.code) == (404, "not_found")


async def test_a_header_names_the_run_before_the_path_does(haltwire):
    async def run_of(path_run, headers):
        path = f"/r/{path_run}{CHAT.path}"
        answer = await haltwire.request("POST", path, json=CHAT.body(), headers=headers)
        return answer.headers["X-Haltwire-Run-Id"]

    assert await run_of("path", {}) == "path"
    assert await run_of("path", {"X-RiskKernel-Run-Id": "a/b c"}) == "a/b c"
    assert await run_of("path", {"X-RiskKernel-Run-Id": "no", "X-Haltwire-Run-Id": "b"}) == "b"
    assert (await haltwire.run("a/b c"))["budget"] == DEFAULT


async def test_calls_that_name_no_run_share_the_days_run(haltwire, clock):
    first, second = await haltwire.call(CHAT), await haltwire.call(CHAT)
    clock.advance(86_400)
    tomorrow = await haltwire.call(CHAT)

    today = first.headers["X-Haltwire-Run-Id"]
    assert today == second.headers["X-Haltwire-Run-Id"] != tomorrow.headers["X-Haltwire-Run-Id"]
    assert (await haltwire.run(today))["budget"] == dict.fromkeys(DEFAULT, 0)


async def test_a_run_id_cannot_be_a_days_own_or_endless(haltwire):
    for run in ("day:local:2099-01-01", "x" * 257):
        assert (await haltwire.call(CHAT, run)).code == "bad_request"


async def test_a_restart_refunds_no_money_loop_or_time(start, clock):
    haltwire = await start()
    run = await haltwire.new_run(dollars=1, seconds=100)
    await haltwire.call(CHAT, run)
    before = await haltwire.run(run)
    await haltwire.stop()

    haltwire = await start()
    assert await haltwire.run(run) == before
    clock.advance(100)
    assert (await haltwire.run(run))["haltReason"] == "time_budget_exceeded"
    assert (await haltwire.cancel(run)).json["haltReason"] == "time_budget_exceeded"


async def test_a_cancel_is_repeatable_and_takes_any_body(haltwire):
    run = await haltwire.new_run()

    first = await haltwire.request("POST", f"/v1/runs/{run}/cancel", json={"reason": "enough"})
    again = await haltwire.request("POST", f"/v1/runs/{run}/cancel", data=b"not JSON")

    assert first.json == again.json
    assert (first.json["status"], first.json["haltReason"]) == ("cancelled", "cancelled")


async def test_a_ledger_longer_than_a_page_arrives_whole(haltwire):
    run, calls = await haltwire.new_run(dollars=50), queries.PAGE + 1
    await asyncio.gather(*(haltwire.call(CHAT, run) for _ in range(calls)))

    steps = sorted(row["stepIndex"] for row in await haltwire.ledger(run))

    assert steps == list(range(1, calls + 1))


async def test_the_version_is_the_packages(haltwire):
    assert (await haltwire.request("GET", "/version")).json["version"] == __version__
