"""An approval is for one exact call, is used once, and ends with its run."""

import asyncio
import json

import pytest

from tests.support.approvals import ask, decide, look, request

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY2zC4"


async def test_a_yes_lets_the_call_through_once(haltwire):
    first = await ask(haltwire, to="production")
    assert (await haltwire.run(first["runId"]))["status"] == "waiting_approval"

    await decide(haltwire.operator, first, reason="fine", decidedBy="ann")
    assert "usedAt" not in await look(haltwire.operator, first)
    used = await look(haltwire, first)
    again = await ask(haltwire, first["runId"], to="production")

    assert (used["status"], used["reason"], "usedAt" in used) == ("approved", "fine", True)
    assert (used["decidedBy"], used["onBehalfOf"]) == ("operator", "ann")
    assert await look(haltwire, first) == used
    assert (again["status"], again["id"] != first["id"]) == ("pending", True)


async def test_an_agent_cannot_decide_and_an_approver_can(haltwire):
    agent = await haltwire.new_key("agent")
    approver = await haltwire.new_key("ann", role="approver")
    approval = await ask(agent)

    assert (await decide(agent, approval)).status == 403
    assert (await decide(approver, approval, "deny")).status == 200
    assert (await look(agent, approval))["decidedBy"] == "ann"


async def test_any_change_to_the_call_needs_its_own_approval(haltwire):
    run = await haltwire.new_run()
    await decide(haltwire.operator, approved := await ask(haltwire, run, amount=1))

    others = [
        await ask(haltwire, run, amount=100),
        await ask(haltwire, run, amount="1"),
        await ask(haltwire, run, amount=1, to="me"),
        await ask(haltwire, run, "refund", amount=1),
        await ask(haltwire, run, "deploy", "delete", amount=1),
        await ask(haltwire, amount=1),
    ]

    assert {other["status"] for other in others} == {"pending"}
    assert len({call["id"] for call in (approved, *others)}) == 7


async def test_key_order_and_spacing_do_not_matter(haltwire):
    path, ids = f"/v1/runs/{await haltwire.new_run()}/approvals", set()
    for arguments in ('{"a":1,"b":{"c":"é","d":2}}', '{ "b": {"d": 2, "c": "\\u00e9"},\n"a": 1}'):
        body = f'{{"tool": "t", "sideEffect": "write", "arguments": {arguments}}}'
        ids.add((await haltwire.request("POST", path, data=body)).json["id"])

    assert len(ids) == 1


async def test_of_two_identical_calls_at_once_one_is_told_yes(start):
    daemons = await start(), await start()
    run = await daemons[0].new_run()
    one, two = await asyncio.gather(*(ask(daemon, run) for daemon in daemons))
    assert one["id"] == two["id"]

    await decide(daemons[0].operator, one)
    answers = await asyncio.gather(*(look(daemon, one) for daemon in daemons))

    assert sorted(answer["status"] for answer in answers) == ["approved", "denied"]


async def test_a_yes_outlives_a_restart_and_is_still_for_that_call_alone(start):
    before = await start()
    await decide(before.operator, approval := await ask(before, amount=1))
    await before.stop()
    after, run = await start(), approval["runId"]

    answers = [await ask(after, run, amount=amount) for amount in (2, 1, 1)]

    assert [answer["status"] for answer in answers] == ["pending", "approved", "pending"]
    assert answers[1]["id"] == approval["id"]


async def test_secrets_are_masked_in_the_record_yet_tell_calls_apart(haltwire):
    run = await haltwire.new_run()
    one, two = [await ask(haltwire, run, token=token) for token in (TOKEN, TOKEN[:-1] + "5")]
    await decide(haltwire.operator, one)

    assert one["id"] != two["id"]
    for path in ("/v1/approvals", f"/v1/runs/{run}/events", f"/v1/runs/{run}/tool-calls"):
        text = (await haltwire.operator.get(path)).body.decode()
        assert ('"token"' in text, TOKEN[4:-1] in text) == (True, False)


async def test_an_expired_approval_shows_as_denied(start, clock):
    haltwire = await start(HALTWIRE_APPROVAL_TTL_SECONDS="600")
    undecided, unused = await ask(haltwire), await ask(haltwire)
    await decide(haltwire.operator, unused)

    clock.advance(601)

    assert (await decide(haltwire.operator, undecided)).code == "already_resolved"
    for approval in (undecided, unused):
        seen = await look(haltwire, approval)
        assert (seen["status"], seen["decidedBy"]) == ("denied", "haltwire")
        assert "expired" in seen["reason"]


@pytest.mark.parametrize("end", ["cancel", "finish", "steps"])
async def test_an_approval_lapses_when_its_run_or_the_parent_stops(haltwire, end):
    parent = await haltwire.new_run(loops=1)
    await haltwire.post(f"/v1/runs/{parent}/steps")  # So that one more step halts it.
    child = (await haltwire.post("/v1/runs", parentId=parent)).json["id"]
    own, childs, unused = [
        await ask(haltwire, r, n=n) for n, r in enumerate((parent, child, child))
    ]
    await decide(haltwire.operator, unused)
    waiting = asyncio.create_task(look(haltwire, childs, wait=60))

    await haltwire.post(f"/v1/runs/{parent}/{end}")

    assert (await decide(haltwire.operator, own)).code == "already_resolved"
    for seen in (await waiting, await look(haltwire, own), await look(haltwire, unused)):
        assert (seen["status"], "the run stopped" in seen["reason"]) == ("denied", True)
    assert (await request(haltwire, child)).status in (402, 409)


async def test_the_global_stop_holds_a_yes_back(haltwire):
    await decide(haltwire.operator, approval := await ask(haltwire))
    await haltwire.operator.post("/v1/stop")
    waiting = asyncio.create_task(look(haltwire, approval, wait=60))

    assert (await look(haltwire, approval, wait="0.2"))["status"] == "pending"
    assert (await request(haltwire, approval["runId"])).code == "global_stop"
    await haltwire.operator.request("DELETE", "/v1/stop")
    assert (await waiting)["status"] == "approved"


async def test_racing_decisions_give_one_outcome(start):
    one, two = await start(), await start()
    run = await one.new_run()
    for number in range(8):
        approval = await ask(one, run, number=number)

        yes, no = await asyncio.gather(
            decide(one.operator, approval), decide(two.operator, approval, "deny")
        )

        assert sorted([yes.status, no.status]) == [200, 409]
        outcome = "approved" if yes.status == 200 else "denied"
        assert (await look(two, approval))["status"] == outcome
    events = json.loads((await one.get(f"/v1/runs/{run}/events")).body)
    assert sum(event["kind"] == "approval_decided" for event in events) == 8


async def test_a_run_has_at_most_100_pending(haltwire):
    run = await haltwire.new_run()

    answers = await asyncio.gather(*(request(haltwire, run, n=n) for n in range(101)))

    (refused,) = [n for n, answer in enumerate(answers) if answer.status != 201]
    assert (answers[refused].status, answers[refused].code) == (429, "too_many_approvals")
    await decide(haltwire.operator, answers[refused - 1].json, "deny")
    assert (await request(haltwire, run, n=refused)).status == 201


async def test_a_blocked_call_is_denied_at_once(haltwire):
    await haltwire.operator.post("/v1/policies", name="default", toolAllowlist=["read_*"])

    denial = await ask(haltwire)

    assert (denial["status"], denial["decidedBy"]) == ("denied", "policy")
    assert await look(haltwire, denial) == denial
    assert (await decide(haltwire.operator, denial)).code == "already_resolved"


async def test_with_default_safe_off_only_rules_ask(start):
    haltwire = await start(HALTWIRE_APPROVAL_DEFAULT_SAFE="false")
    rules = {"requireFor": [{"tool": "pay"}]}
    await haltwire.operator.post("/v1/policies", name="default", approvalPolicy=rules)
    run = await haltwire.new_run()

    assert (await request(haltwire, run)).json == {"status": "approved", "required": False}
    assert (await ask(haltwire, run, "pay", ""))["status"] == "pending"


async def test_unattended_counts_only_in_a_bundle_that_the_operator_attached(haltwire):
    await haltwire.operator.post("/v1/policies", name="loose", unattended=["deploy"])
    agent = await haltwire.new_key("agent")
    trusted = await haltwire.new_key("trusted", policy="loose")

    chosen = (await agent.post("/v1/runs", policyRef="loose")).json["id"]
    given = (await haltwire.operator.post("/v1/runs", policyRef="loose", key="agent")).json["id"]

    assert (await request(agent, chosen)).json["status"] == "pending"
    assert (await request(agent, given)).json["status"] == "approved"
    assert (await request(agent, given, "pay")).json["status"] == "pending"
    assert (await request(trusted, await trusted.new_run())).json["status"] == "approved"


async def test_a_yes_that_was_refused_stays_so_and_one_that_was_used_stays_approved(haltwire):
    used = await ask(haltwire, to="staging")
    run, unused = used["runId"], await ask(haltwire, used["runId"], to="production")
    for approval in (used, unused):
        await decide(haltwire.operator, approval)
    await look(haltwire, used)

    await haltwire.post(f"/v1/runs/{run}/finish")
    assert [(await look(haltwire, a))["status"] for a in (used, unused)] == ["approved", "denied"]
    await haltwire.operator.post(f"/v1/runs/{run}/extend")

    assert (await look(haltwire, unused))["status"] == "denied"
    assert (await ask(haltwire, run, to="production"))["status"] == "pending"
