"""Which bundles bind a call, from when, and what a call pays that none of them concerns."""

import asyncio
import json

import pytest

from haltwire.testing import RawReply, Reply
from tests.support.databases import on_sqlite
from tests.support.guarding import ASK_TO_DEPLOY, details, govern, rule, shell
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

NO_SHELL = rule("block", tool="shell")
NO_SALARIES = rule("halt", when='prompt.contains("salaries")')
CONTAINER = {"tools": [{"type": "code_interpreter", "container": {"type": "auto"}}]}


async def run_under(client, policy):
    answer = await client.post("/v1/runs", policyRef=policy, budget={"dollars": 1})
    return answer.json["id"]


@pytest.fixture
def traffic(haltwire, monkeypatch):
    """The names of the reads and commands that requests, and not chores, ask of the store."""
    store, names = haltwire.governor.store, []

    def noting(method):
        def noted(work, *args, **kwargs):
            if "Upkeep" not in repr(asyncio.current_task().get_coro()):
                names.append(getattr(work, "__name__", type(work).__name__))
            return method(work, *args, **kwargs)

        return noted

    monkeypatch.setattr(store, "read", noting(store.read))
    monkeypatch.setattr(store, "submit", noting(store.submit))
    return names


async def test_a_change_binds_the_next_call_on_another_daemon(haltwire, start, provider, seen):
    other = await start()
    provider.script = Reply(tool_call=shell("ls"))

    async def outcome():
        reply = seen(CHAT, await other.call(CHAT, "run", prompt="ann@example.com"))
        return len(reply.calls), provider.calls[-1].json["messages"][0]["content"]

    assert await outcome() == (1, "ann@example.com")
    await govern(haltwire, NO_SHELL)
    assert await outcome() == (0, "ann@example.com")
    await govern(haltwire, redact=["email"])
    assert await outcome() == (1, "[EMAIL]")
    await govern(haltwire, rule("block", when='prompt.contains("ann")'))
    assert (await other.call(CHAT, "run", prompt="ann")).code == "blocked_by_policy"
    await haltwire.operator.request("DELETE", "/v1/policies/default")
    assert await outcome() == (1, "ann@example.com")


@on_sqlite
async def test_the_bundles_of_the_key_the_parent_and_the_run_add_up(haltwire, provider, seen):
    for name in "abc":
        await govern(
            haltwire, rule("block", tool="shell", when=f'args.command == "{name}"'), name=name
        )
    agent = await haltwire.new_key("agent", policy="a")
    child = await agent.post("/v1/runs", parentId=await run_under(agent, "b"), policyRef="c")
    provider.script = Reply(tool_call=list(map(shell, "abcd")))

    reply = seen(CHAT, await agent.call(CHAT, child.json["id"]))

    assert reply.calls == [("shell", {"command": "d"})]


@on_sqlite
@pytest.mark.parametrize("others", [[], [NO_SHELL]], ids=["alone", "beside-another"])
async def test_a_run_whose_bundle_is_deleted_is_refused(haltwire, provider, others):
    await govern(haltwire, *others, name="other")
    await govern(haltwire, name="strict", redact=["email"])
    run = await run_under(haltwire, "strict")
    assert (await haltwire.call(MESSAGES, run)).status == 200

    await haltwire.operator.request("DELETE", "/v1/policies/strict")

    call = await haltwire.call(MESSAGES, run)
    count = await haltwire.post(f"/r/{run}/v1/messages/count_tokens", **MESSAGES.body())
    assert (call.code, count.code) == ("unknown_policy", "unknown_policy")
    assert (len(provider.calls), provider.free_requests) == (1, [])


@on_sqlite
async def test_only_the_operator_can_allow_an_unbounded_call(haltwire):
    await govern(haltwire, name="open", allowUnbounded=True)
    chosen, given = await run_under(haltwire, "open"), await run_under(haltwire.operator, "open")

    refused = await haltwire.call(RESPONSES, chosen, **CONTAINER)
    allowed = await haltwire.operator.call(RESPONSES, given, **CONTAINER)

    assert (refused.code, allowed.status) == ("unbounded_cost", 200)
    assert [detail["policy"] for detail in await details(haltwire, given, "unbounded")] == ["open"]
    await govern(haltwire, name="open", allowUnbounded=True, mode="watch")
    assert (await haltwire.operator.call(RESPONSES, given, **CONTAINER)).code == "unbounded_cost"


@on_sqlite
@every_wire
@plain_and_streamed
async def test_a_run_that_no_rule_concerns_pays_nothing(haltwire, provider, traffic, wire, stream):
    await govern(haltwire, budget={"dollars": 1}, unattended=["shell"])
    await govern(haltwire, NO_SHELL, name="someone-elses", redact=["email"], **ASK_TO_DEPLOY)
    run = await haltwire.new_run()
    provider.script = Reply(tool_call=shell("ls"))
    written = (await haltwire.call(wire, run, stream=stream)).body
    provider.script = RawReply([written] if stream else written)
    usage = {"stream_options": {"include_usage": True}} if wire is CHAT else {}
    body = json.dumps(wire.body("ann@example.com", stream=stream, **usage), indent=3).encode()
    traffic.clear()

    answer = await haltwire.request("POST", f"/r/{run}{wire.path}", data=body)

    assert (provider.calls[-1].body, answer.body) == (body, written)
    assert traffic == ["Admit", "Settle"]


@on_sqlite
@every_wire
async def test_the_gate_and_redaction_write_only_what_they_found(haltwire, provider, traffic, wire):
    await govern(haltwire, rule("block", tool="mail"), NO_SALARIES, redact=["email"], repeatLimit=3)
    run = await haltwire.new_run()
    await haltwire.call(wire, run)
    provider.script = [Reply(tool_call=shell("ls")), Reply()]
    traffic.clear()

    await haltwire.call(wire, run)
    await haltwire.call(wire, run)

    assert traffic == ["Admit", "Settle", "Admit", "Settle", "Check"]
