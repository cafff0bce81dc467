"""Tool calls in a model's reply, judged on their way through the proxy."""

import asyncio

import pytest

from haltwire.kernel import checking
from haltwire.testing import RawReply, Reply, ToolCall
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import (
    ASK_TO_DEPLOY,
    SHIPPING,
    decide,
    details,
    govern,
    pending,
    rule,
    shell,
    tool_calls,
)
from tests.support.wires import CHAT, every_wire, plain_and_streamed

pytestmark = on_sqlite

NO_WIPE = rule("block", tool="shell", when='args.command.contains("rm")', reason="No wiping.")
SAW_CUSTOMERS = rule("allow", tool="read", when='args.path.startsWith("/customers")', mark="saw")
NO_MAIL_AFTER = rule("block", tool="mail", when='"saw" in run.marks')
READ, MAIL = ToolCall("read", {"path": "/customers/1"}), ToolCall("mail", {})


async def spoiled(haltwire, provider, wire, stream, old, new):
    """Have the provider repeat its scripted reply with some bytes changed."""
    body = (await haltwire.call(wire, "rehearsal", stream=stream)).body
    assert old in body
    body = body.replace(old, new)
    provider.script = RawReply([body] if stream else body)
    return body


@every_wire
@plain_and_streamed
async def test_each_call_in_a_reply_gets_its_own_verdict(haltwire, provider, seen, wire, stream):
    masking = rule("redact", tool="mail", redact=["email"])
    await govern(haltwire, NO_WIPE, masking, toolAllowlist=["shell", "ma*"])
    mail = ToolCall("mail", {"to": "ann@example.com"})
    provider.script = Reply("On it.", tool_call=[shell("rm x"), shell("pwd"), READ, mail])

    reply = seen(wire, await haltwire.call(wire, "run", stream=stream))

    assert reply.calls == [("shell", {"command": "pwd"}), ("mail", {"to": "[EMAIL]"})]
    assert reply.text.startswith("On it.")
    assert "haltwire blocked the call to `shell`: No wiping." in reply.text
    assert "`read`: This tool is not among those" in reply.text
    assert await tool_calls(haltwire, "run", "status", "rule", "door") == [
        ("blocked", "block-rule", "proxy"),
        ("approved", "", "proxy"),
        ("blocked", "toolAllowlist", "proxy"),
        ("approved", "redact-rule", "proxy"),
    ]
    assert (await haltwire.usage("run"))["dollars"] == provider.bill


@every_wire
@plain_and_streamed
async def test_a_halt_blocks_the_whole_reply_and_the_next_call(
    haltwire, provider, seen, wire, stream
):
    await govern(haltwire, rule("halt", tool="mail"))
    provider.script = Reply("On it.", tool_call=[shell("pwd"), MAIL])

    reply = seen(wire, await haltwire.call(wire, "run", stream=stream))
    after = await haltwire.call(wire, "run", stream=stream)

    assert reply.calls == [] and reply.text.startswith("On it.") and "halt-rule" in reply.text
    assert (after.status, after.code, len(provider.calls)) == (402, "policy_halt", 1)


@every_wire
@plain_and_streamed
async def test_a_call_that_cannot_be_read_is_blocked(haltwire, provider, seen, wire, stream):
    provider.script = Reply(tool_call=ToolCall("shell", {"a": "ls", "A": "rm"}))
    await govern(haltwire, toolAllowlist=["shell"])

    reply = seen(wire, await haltwire.call(wire, "run", stream=stream))

    assert reply.calls == [] and "cannot be judged" in reply.text
    assert await tool_calls(haltwire, "run", "tool", "status") == [("shell", "blocked")]


async def test_arguments_past_the_limits_are_blocked(haltwire, provider, seen):
    deep = {}
    for _ in range(101):
        deep = {"in": deep}
    provider.script = Reply(tool_call=[shell("x" * 2**21), ToolCall("shell", deep)])
    await govern(haltwire, toolAllowlist=["shell"])

    reply = seen(CHAT, await haltwire.call(CHAT, "run"))

    assert reply.calls == [] and "over 2 MiB" in reply.text and "over 100 deep" in reply.text


@every_wire
@plain_and_streamed
async def test_a_garbled_reply_is_an_error_unless_policy_only_watches(
    haltwire, provider, wire, stream
):
    provider.script = Reply(tool_call=shell("pwd"))
    garbled = await spoiled(
        haltwire, provider, wire, stream, b'"shell"', b'"shell", "name": "oops"'
    )

    await govern(haltwire, NO_WIPE)
    refused = await haltwire.call(wire, "run", stream=stream)
    await govern(haltwire, NO_WIPE, mode="watch")
    watched = await haltwire.call(wire, "run", stream=stream)

    assert b"cannot be judged" in refused.body and b"oops" not in refused.body
    assert watched.body == garbled


@every_wire
@plain_and_streamed
async def test_watch_mode_changes_no_byte_and_records_what_it_would_have_done(
    haltwire, provider, wire, stream
):
    unreadable = ToolCall("shell", {"a": 1, "A": 2})
    provider.script = Reply("On it.", tool_call=[shell("rm x"), unreadable, SHIPPING.tool_call])
    # Text that shares an event with a call is what an enforcing gate would split off.
    text = b'"delta": {"content": "!", "tool_calls"' if wire is CHAT and stream else b"On"
    old = text.replace(b'"content": "!", ', b"")
    written = await spoiled(haltwire, provider, wire, stream, old, text)
    secrets = rule("block", when='prompt.contains("@")') | {"name": "no-addresses"}
    await govern(haltwire, NO_WIPE, secrets, mode="watch", redact=["email"], **ASK_TO_DEPLOY)

    answer = await haltwire.call(wire, "run", stream=stream, prompt="ann@example.com")

    assert answer.body == written
    assert b"ann@example.com" in provider.calls[-1].body
    recorded = await tool_calls(haltwire, "run", "status", "watched")
    assert [(status, would["verdict"]) for status, would in recorded] == [
        ("approved", "block"),
        ("approved", "approve"),
    ]
    (prompt,) = await details(haltwire, "run", "verdict")
    assert prompt["watched"]["rule"] == "no-addresses"


async def test_no_mail_after_reading_customer_files(haltwire, provider, seen):
    await govern(haltwire, SAW_CUSTOMERS, NO_MAIL_AFTER)
    provider.script = [Reply(tool_call=call) for call in (MAIL, READ, MAIL, MAIL)]

    replies = [seen(CHAT, await haltwire.call(CHAT, run)) for run in ("run", "run", "run", "other")]

    assert [len(reply.calls) for reply in replies] == [1, 1, 0, 1]


async def test_marks_reach_the_whole_family(haltwire, provider, seen):
    await govern(haltwire, SAW_CUSTOMERS, NO_MAIL_AFTER)
    parent = await haltwire.new_run()
    reader, writer = [(await haltwire.post("/v1/runs", parentId=parent)).json["id"] for _ in "ab"]
    provider.script = [Reply(tool_call=call) for call in (READ, MAIL, MAIL)]

    replies = [seen(CHAT, await haltwire.call(CHAT, run)) for run in (reader, writer, parent)]

    assert [len(reply.calls) for reply in replies] == [1, 0, 0]


async def test_a_call_sees_those_before_it_under_rules_that_changed_in_flight(
    haltwire, provider, seen
):
    await govern(haltwire, NO_WIPE)
    provider.script = Reply(tool_call=[READ, *[MAIL] * 8], delay_s=0.3)
    call = asyncio.create_task(haltwire.call(CHAT, "run"))
    await until(lambda: provider.calls)
    await govern(haltwire, SAW_CUSTOMERS, NO_MAIL_AFTER)

    assert [name for name, _ in seen(CHAT, await call).calls] == ["read"]


async def test_a_reply_that_was_only_watched_is_not_recorded_as_blocked(haltwire, provider, seen):
    await govern(haltwire, NO_WIPE, mode="watch")
    provider.script = Reply(tool_call=shell("rm x"), delay_s=0.3)
    call = asyncio.create_task(haltwire.call(CHAT, "run"))
    await until(lambda: provider.calls)
    await govern(haltwire, NO_WIPE)

    assert len(seen(CHAT, await call).calls) == 1
    assert await tool_calls(haltwire, "run") == []


async def test_a_call_rule_can_read_the_prompt(haltwire, provider, seen):
    await govern(haltwire, rule("block", tool="mail", when='prompt.contains("draft only")'))
    provider.script = Reply(tool_call=MAIL)

    assert seen(CHAT, await haltwire.call(CHAT, prompt="a draft only")).calls == []
    assert seen(CHAT, await haltwire.call(CHAT, prompt="send it")).calls == [("mail", {})]


async def test_only_the_calls_past_the_limit_of_approvals_are_blocked(
    haltwire, provider, seen, monkeypatch
):
    monkeypatch.setattr(checking, "MAX_PENDING", 1)
    await govern(haltwire, rule("approve", tool="shell"))
    provider.script = Reply(tool_call=[shell("one"), shell("two")])
    call = asyncio.create_task(haltwire.call(CHAT, "run"))

    await decide(haltwire, *await pending(haltwire))

    reply = seen(CHAT, await call)
    assert reply.calls == [("shell", {"command": "one"})] and "approvals pending" in reply.text


@pytest.mark.parametrize("fields", [{"toolAllowlist": ["shell"]}, ASK_TO_DEPLOY])
@every_wire
async def test_an_allowed_reply_and_a_providers_error_pass_as_they_came(
    haltwire, provider, wire, fields
):
    provider.script = Reply("On it.", tool_call=shell("pwd"))
    written = await spoiled(haltwire, provider, wire, True, b"On", b"On")
    await govern(haltwire, **fields)

    allowed = await haltwire.call(wire, "run", stream=True)
    provider.script = RawReply(b"slow down", status=429)
    failed = await haltwire.call(wire, "run", stream=True)

    assert allowed.body == written
    assert (failed.status, failed.body) == (429, b"slow down")
