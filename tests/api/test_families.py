"""Child runs draw on the runs above them, and stop with them."""

import random
from decimal import Decimal

import pytest

from haltwire.kernel.lifecycle import MAX_DEPTH
from tests.support.control import endless_stream, open_run, outcomes, standing
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule, tool_calls
from tests.support.wires import CHAT


async def line_of(haltwire, **budget):
    """A run with this budget, and its grandchild."""
    parent = await haltwire.new_run(**budget)
    return parent, await open_run(haltwire, parentId=await open_run(haltwire, parentId=parent))


async def test_siblings_on_two_daemons_fill_their_parents_cap_and_never_pass_it(
    start, provider, cents
):
    daemons = await start(), await start()
    parent = await daemons[0].new_run(dollars=0.205)
    children = [await open_run(daemons[0], parentId=parent) for _ in range(5)]

    counts = await outcomes(daemons[n % 2].call(CHAT, children[n % 5]) for n in range(40))

    assert counts.keys() == {"ok", "dollar_budget_exceeded"}
    assert Decimal("0.20") <= provider.bill <= Decimal("0.205")
    spent = [(await daemons[1].usage(run))["dollars"] for run in (parent, *children)]
    assert spent[0] == sum(spent[1:]) == provider.bill


async def test_families_that_cross_on_two_daemons_do_not_deadlock(start):
    daemons, pick = (await start(), await start()), random.Random(4).choice
    runs = [await daemons[0].new_run(dollars=50) for _ in range(3)]
    for _ in range(12):
        runs.append(await open_run(daemons[0], parentId=pick(runs), budget={"dollars": 50}))

    work = [pick(daemons).call(CHAT, pick(runs)) for _ in range(80)]
    work += [pick(daemons).post(f"/v1/runs/{pick(runs)}/steps") for _ in range(40)]
    work += [pick(daemons).operator.post(f"/v1/runs/{run}/extend", dollars=1) for run in runs]
    work += [pick(daemons).operator.post("/v1/teams", name=f"team{n}") for n in range(10)]
    random.Random(4).shuffle(work)

    assert await outcomes(work) == {"ok": len(work)}
    assert sum([(await daemons[1].usage(run))["loops"] for run in runs[:3]]) == 120


async def test_a_childs_own_halt_stops_neither_its_parent_nor_its_sibling(haltwire):
    parent = await haltwire.new_run()
    small, sibling = [await open_run(haltwire, parentId=parent, budget={"loops": 1}) for _ in "ab"]
    await haltwire.call(CHAT, small)

    assert (await haltwire.call(CHAT, small)).code == "loop_budget_exceeded"
    assert await outcomes(haltwire.call(CHAT, run) for run in (parent, sibling)) == {"ok": 2}


async def test_a_parents_halt_and_its_extension_both_reach_a_grandchild(haltwire):
    parent, grandchild = await line_of(haltwire, loops=1)
    await haltwire.call(CHAT, parent)

    refused = await haltwire.call(CHAT, grandchild)
    assert refused.code == "loop_budget_exceeded" and parent in refused.message
    assert await standing(haltwire, grandchild) == ("halted", "loop_budget_exceeded")

    await haltwire.operator.post(f"/v1/runs/{parent}/extend", loops=1)
    assert await standing(haltwire, grandchild) == ("running", "")
    assert (await haltwire.call(CHAT, grandchild)).status == 200


async def test_extending_a_child_of_a_cancelled_run_is_refused(haltwire):
    parent, grandchild = await line_of(haltwire)
    await haltwire.cancel(parent)

    answer = await haltwire.operator.post(f"/v1/runs/{grandchild}/extend", dollars=1)

    assert answer.code == "not_extendable" and parent in answer.message


async def test_a_stopped_childs_call_does_not_halt_its_parent(haltwire):
    parent, grandchild = await line_of(haltwire, loops=1)
    await haltwire.call(CHAT, grandchild)
    await haltwire.cancel(grandchild)

    assert (await haltwire.call(CHAT, grandchild)).code == "cancelled"
    assert (await haltwire.post(f"/v1/runs/{parent}/finish")).json["status"] == "completed"


@pytest.mark.parametrize(
    ("status", "code"), [("cancelled", "cancelled"), ("halted", "time_budget_exceeded")]
)
async def test_a_parents_cancel_or_deadline_cuts_a_stream_on_another_daemon(
    start, provider, clock, status, code
):
    here, there = await start(), await start()
    parent, grandchild = await line_of(here, seconds=100)

    async with endless_stream(there, provider, grandchild) as stream:
        if code == "cancelled":
            await here.cancel(parent)
        else:
            clock.advance(100)
        assert code.encode() in (await stream).body

    assert await standing(here, grandchild) == (status, code)
    assert (await there.call(CHAT, grandchild)).code == code
    assert (await there.post("/v1/runs", parentId=grandchild)).code == code
    assert (await here.get("/v1/runs", status=status)).json[0]["id"] == grandchild


async def test_a_parents_finish_ends_its_children_until_it_is_extended(haltwire):
    parent, grandchild = await line_of(haltwire)

    await haltwire.post(f"/v1/runs/{parent}/finish")

    assert await standing(haltwire, grandchild) == ("completed", "")
    assert (await haltwire.call(CHAT, grandchild)).code == "run_finished"
    await haltwire.operator.post(f"/v1/runs/{parent}/extend")
    assert (await haltwire.call(CHAT, grandchild)).status == 200


async def test_a_family_is_only_so_deep(haltwire):
    top = run = await haltwire.new_run()
    for _ in range(MAX_DEPTH - 1):
        run = await open_run(haltwire, parentId=run)

    refused = await haltwire.post("/v1/runs", parentId=run)

    assert refused.status == 400 and "`parentId`" in refused.message
    assert (await haltwire.call(CHAT, run)).status == 200
    assert await haltwire.usage(top) == await haltwire.usage(run)


async def test_a_bundle_caps_the_runs_in_a_pool_and_the_pool_itself_makes_no_call(haltwire):
    await haltwire.operator.post("/v1/policies", name="default", budget={"loops": 1})
    pool = await open_run(haltwire, pool=True, budget={"loops": 3})
    first, second = [await open_run(haltwire, parentId=pool, budget={"loops": 9}) for _ in range(2)]

    assert (await haltwire.call(CHAT, pool)).code == "run_is_pool"
    calls = [haltwire.call(CHAT, run) for run in (first, second, first)]
    assert await outcomes(calls) == {"ok": 2, "loop_budget_exceeded": 1}
    assert await standing(haltwire, pool) == ("running", "")


async def test_a_run_shows_that_it_is_a_pool_and_which_run_it_follows(haltwire):
    pool, first = await open_run(haltwire, pool=True), await open_run(haltwire)
    second = await open_run(haltwire, parentId=pool, follows=first)

    shown = [await haltwire.run(run) for run in (pool, first, second)]

    assert [run["pool"] for run in shown] == [True, False, False]
    assert [run.get("follows") for run in shown] == [None, None, first]
    assert [run["id"] for run in (await haltwire.get("/v1/runs")).json if run["pool"]] == [pool]


@on_sqlite
async def test_a_run_that_follows_another_gets_only_what_that_has_left(haltwire, cents):
    spent_pool = await open_run(haltwire, pool=True, budget={"loops": 1})
    first = await open_run(haltwire, parentId=spent_pool, budget={"dollars": 1, "loops": 2})
    assert await outcomes([haltwire.call(CHAT, first) for _ in range(2)]) == {
        "ok": 1,
        "loop_budget_exceeded": 1,
    }

    second = await open_run(haltwire, follows=first, budget={"dollars": 9})

    budget = (await haltwire.run(second))["budget"]
    assert (budget["dollars"], budget["loops"]) == (Decimal("0.99"), 1)
    assert await standing(haltwire, first) == ("completed", "")
    await haltwire.call(CHAT, second)
    assert (await haltwire.post("/v1/runs", follows=second)).code == "loop_budget_exceeded"
    await haltwire.cancel(spent_pool)
    assert (await haltwire.post("/v1/runs", follows=first)).code == "cancelled"


@on_sqlite
async def test_following_a_finished_run_leaves_it_as_it_ended(haltwire):
    first = await open_run(haltwire, budget={"loops": 2})
    await haltwire.post(f"/v1/runs/{first}/finish", status="failed")

    assert (await haltwire.post("/v1/runs", follows=first, policyRef="no")).code == "unknown_policy"
    assert await standing(haltwire, first) == ("failed", "")
    await open_run(haltwire, follows=first)
    assert await standing(haltwire, first) == ("failed", "")


@on_sqlite
async def test_a_run_follows_none_above_it_and_sheds_no_policy(haltwire):
    await haltwire.operator.post("/v1/policies", name="strict")
    first = await open_run(haltwire, policyRef="strict")

    for asked in ({}, {"policyRef": "strict", "parentId": first}):
        assert (await haltwire.post("/v1/runs", follows=first, **asked)).code == "bad_request"
    assert await standing(haltwire, first) == ("running", "")
    await open_run(haltwire, follows=first, policyRef="strict")


@on_sqlite
@pytest.mark.parametrize(("marker", "in_pool"), [("child", True), ("parent", False)])
async def test_a_run_takes_on_the_marks_of_the_task_that_it_follows(haltwire, marker, in_pool):
    marking = rule("allow", tool="read", mark="seen")
    await govern(haltwire, marking, rule("block", tool="send", when='"seen" in run.marks'))
    runs = {"parent": await open_run(haltwire, pool=in_pool)}
    first = await open_run(haltwire, parentId=runs["parent"])
    runs["child"] = await open_run(haltwire, parentId=first)
    await haltwire.post(f"/v1/runs/{runs[marker]}/approvals", tool="read")

    second = await open_run(haltwire, follows=first)

    await haltwire.post(f"/v1/runs/{second}/approvals", tool="send")
    assert await tool_calls(haltwire, second, "status") == [("blocked",)]
