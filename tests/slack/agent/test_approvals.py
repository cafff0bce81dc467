"""What waits for a person, who may decide, and that a decision is made once."""

import asyncio
from copy import copy

from haltwire import AsyncClient
from haltwire.testing.slack import call
from tests.faults.relay import Relay
from tests.support.stage import CLONE, mark, posts, run


async def test_each_gated_call_waits_for_its_own_click(everywhere, slack, model):
    stage = everywhere
    edit = call("edit_file", path="shop.py", old_text="1", new_text="2")
    channel = await stage.task([CLONE, edit, mark("a"), mark("b")], mark("c"), "Two of three.")

    card = await stage.card(channel, "echo a")
    await slack.wait_for_status(channel, "suspended")
    assert stage.marks == [] and card.mentions == [slack.ada.id]
    for shown in ("sh -c 'echo a >> marks'", "acme/shop", "shop.py", "none", "UTC"):
        assert shown in card.shown
    assert posts(channel, "echo b") == []
    await stage.approve(channel, "echo a")
    await slack.click(await stage.card(channel, "echo b"), "Deny")
    await stage.approve(channel, "echo c")

    await stage.says(channel, "Two of three.")
    assert stage.marks == ["a", "c"] and "a person denied it" in stage.heard
    assert "Approved" in card.shown and len(model.heard) == 3
    decisions = await stage.record("approval_decided")
    assert {each["on_behalf_of"] for each in decisions} == {f"slack:{slack.ada.id}"}


async def test_a_superseded_or_expired_card_leaves_a_history_that_goes_on(
    everywhere, slack, model, clock
):
    stage = everywhere
    channel = await stage.task([CLONE, mark("a"), mark("never")], mark("b"))
    first = await stage.card(channel, "echo a")

    await slack.say("I only watch", channel, user=slack.bob)
    await stage.settled()
    assert first.buttons
    await slack.say("Do it another way", channel)
    second = await stage.card(channel, "echo b")
    assert "Superseded" in first.shown and first.buttons == []
    assert "I only watch" in stage.heard and stage.heard.count("was not run") == 2
    assert len(await stage.pending()) == 1

    clock.advance(86_401)
    assert await stage.pending() == []
    await stage.says(channel, "Nobody decided in time")
    await slack.wait_for_status(channel, "active")
    await stage.turn(channel, "Still there?", "Yes.")
    assert "Expired" in second.shown and stage.marks == [] and "lapsed" in stage.heard


async def test_only_listed_people_decide_and_two_can_be_required(stage, slack):
    cat, dan = slack.add_user("cat"), slack.add_user("dan")
    unfit = [
        slack.add_user("guest", is_guest=True),
        slack.add_user("robot", is_bot=True),
        slack.add_user("gone", is_deleted=True),
        slack.add_user("stranger", slack.add_workspace("another", installed=False)),
    ]
    group = slack.add_group(cat, slack.ada, *unfit)
    approvers = {"users": [dan.id], "groups": [group], "selfApproval": False, "people": 2}
    stage.repository["approvers"] = approvers
    channel = await stage.task([CLONE, mark("a")], "Done.")
    card = await stage.card(channel)
    assert {dan.id, group} <= {*card.mentions}

    for user in (*unfit, slack.bob, slack.ada, cat, cat):
        await slack.click(card, "Approve once", user=user)
    await stage.settled()
    refused = [note["user"] for note in await stage.notes("refused_click")]
    assert refused == [user.id for user in (*unfit, slack.bob, slack.ada)]
    assert card.buttons and stage.marks == [] and len(await stage.pending()) == 1
    await slack.open_home(user=dan)
    await slack.until(lambda: "waiting for approval" in dan.home_shown)

    await stage.approve(channel, user=dan)
    await stage.says(channel, "Done.")
    assert stage.marks == ["a"] and {cat.id, dan.id} <= {*card.mentions}
    (decision,) = await stage.record("approval_decided")
    assert decision["on_behalf_of"] == f"slack:{cat.id},{dan.id}"


async def test_double_clicks_races_and_stale_cards_change_nothing(stage, slack, model):
    other = await stage.task("Idle.", text="Another task")
    await stage.says(other, "Idle.")
    channel = await stage.task([CLONE, mark("a")], mark("b"), mark("c"))
    stale = copy(await stage.card(channel, "echo a"))
    moved = copy(stale)
    moved.channel_id = other.id

    await slack.click(moved, "Deny")
    await asyncio.gather(*(slack.click(stale, each) for each in ("Approve once",) * 2 + ("Deny",)))
    second = copy(await stage.card(channel, "echo b"))
    await slack.click(stale, "Approve once")
    await stage.settled()
    assert stage.marks == ["a"] and len(await stage.pending()) == 1

    async with slack.faults.delayed():
        await slack.stop(channel)
        await slack.click(second, "Approve once")
    await stage.says(channel, "The work so far is kept")
    await stage.settled()
    assert stage.marks == ["a"] and len(await stage.notes("refused_click")) == 5


async def test_a_decision_made_elsewhere_holds_only_for_the_tree_that_was_shown(stage, slack):
    channel = await stage.task([CLONE, mark("a")], "Done.")
    first = await stage.card(channel)
    (stage.tree / "planted.py").write_text("")
    (asked,) = await stage.pending()

    path = f"/v1/runs/{asked['runId']}/approve"
    await stage.haltwire.operator.post(path, decision="approve", decidedBy="<!here> Cat")

    second = await stage.card(channel, "Asked again")
    assert "Approved" in first.shown and "Cat, outside Slack" in first.shown
    assert "planted.py" in second.shown and stage.marks == [] and "here" not in slack.notified
    await stage.approve(channel, "Asked again")
    await stage.says(channel, "Done.")
    assert stage.marks == ["a"]


async def test_nothing_runs_while_the_daemon_is_away(stage, slack, haltwire):
    tokens = [
        (await haltwire.new_key(role, role=role)).headers["X-Haltwire-Key"]
        for role in ("agent", "approver")
    ]
    port = int(haltwire.url.rpartition(":")[2])
    with Relay(port) as relay:
        url = f"http://127.0.0.1:{relay.port}"
        async with AsyncClient(url, tokens[0]) as client, AsyncClient(url, tokens[1]) as approver:
            stage.setup = {"client": client, "approver": approver}
            channel = await stage.task([CLONE, mark("a")], "Done.")
            card = await stage.card(channel)

            relay.cut()
            await slack.click(card, "Approve once")
            await stage.whispers(channel, "haltwire did not answer")
            await stage.says(await slack.mention("Hello"), "I do nothing without it")
            assert card.buttons and stage.marks == []

            relay.mend()
            await stage.approve(channel)
            await stage.says(channel, "Done.")
            assert stage.marks == ["a"]
            assert (await stage.record("approval_decided"))[0]["by"] == "approver"
            await stage.drop()


async def test_a_command_can_be_allowed_for_the_session_or_by_the_operator(stage, slack):
    stage.repository |= {"preapproved": ["touch *"], "deny": ["rm"]}
    await stage.start(approvers={"forSession": True})
    free = [run("touch built"), run("rm shop.py"), run("git status")]
    channel = await stage.task([CLONE, *free, mark("a"), mark("a"), mark("b")])

    await slack.click(await stage.card(channel), "Allow for this session")

    await stage.card(channel, "echo b")
    assert stage.marks == ["a", "a"]
    assert (stage.tree / "built").exists() and (stage.tree / "shop.py").exists()
    calls = [each for each in await stage.record("tool_call") if each["tool"] == "run_command"]
    classes = [each["arguments"]["class"] for each in calls]
    assert list(dict.fromkeys(classes)) == ["preapproved", "read", "ask", "allowed_for_session"]


async def test_policy_adds_to_what_is_asked_and_takes_nothing_away(stage, slack, haltwire):
    rule = {"name": "keep", "tool": "run_command", "then": "block", "reason": "Not here."}
    rule["when"] = 'has(args.argv) && args.argv[0] == "cat"'
    bundle = {"unattended": ["*"], "rules": [rule]}
    bundle["approvalPolicy"] = {"requireFor": [{"tool": "write_file"}]}
    assert (await haltwire.operator.post("/v1/policies", name="default", **bundle)).status < 300
    write = call("write_file", path="new.py", content="tax = 2")
    channel = await stage.task(CLONE, write, [run("cat shop.py"), mark("a")], "Done.")

    await stage.approve(channel, "tax = 2")
    await stage.approve(channel, "echo a")

    await stage.says(channel, "Done.")
    assert (stage.tree / "new.py").exists() and "policy blocks it (Not here.)" in stage.heard


async def test_without_a_sandbox_every_command_asks_and_says_so(stage, slack):
    await stage.start(sandbox="unsandboxed", approvers={"forSession": True})
    card = await stage.card(await stage.task([CLONE, run("ls")]))

    assert "There is no sandbox" in card.shown and card.buttons == ["Approve once", "Deny"]


async def test_a_repository_is_open_only_to_those_whom_it_lists(stage, slack):
    stage.repository["access"] = {"users": [slack.ada.id]}
    defaults = [{"id": slack.general.id, "repository": stage.repository["url"]}]
    await stage.start(channels=defaults)

    await stage.says(await stage.task(CLONE, "Refused.", user=slack.bob), "Refused.")
    assert "not among the repositories allowed here" in stage.heard
    assert b"acme/shop. The default" not in stage.model.heard[-1].body
    channel = await stage.task(CLONE, "Cloned.")
    await stage.says(channel, "Cloned.")
    assert b"The default is https://github.com/acme/shop" in stage.model.heard[-1].body
    await slack.say("Show me the code", channel, user=slack.bob)
    await stage.whispers(channel, "not open to you")


async def test_a_command_that_policy_asks_about_has_one_card_while_the_files_stay(
    stage, slack, haltwire
):
    bundle = {"approvalPolicy": {"requireFor": [{"tool": "run_command"}]}}
    assert (await haltwire.operator.post("/v1/policies", name="default", **bundle)).status < 300
    edit = call("edit_file", path="shop.py", old_text="1", new_text="2")
    channel = await stage.task(CLONE, run("ls"), mark("a"), [edit, mark("b")], "Done.")

    await stage.approve(channel, '"ls"')
    card = await stage.approve(channel, "echo a")
    await stage.approve(channel, "echo b")
    again = await stage.card(channel, "shop.py")

    assert "Changed since the last approval" in card.shown and "echo b" in again.shown
    assert stage.marks == ["a"] and len(posts(channel, "Requester")) == 4
    decisions = await stage.record("approval_decided")
    assert {each["on_behalf_of"] for each in decisions} == {f"slack:{slack.ada.id}"}
    assert sum("when the model proposed it" in each.get("reason", "") for each in decisions) == 1


async def test_a_rule_that_counts_commands_sees_each_once(stage, haltwire):
    when = '"run_command" in run.tools && run.tools.run_command >= 2'
    rule = {"name": "two", "tool": "run_command", "when": when, "then": "block"}
    assert (await haltwire.operator.post("/v1/policies", name="default", rules=[rule])).status < 300
    channel = await stage.task(CLONE, run("ls"), mark("a"), "Done.")

    await stage.approve(channel, "echo a")
    await stage.says(channel, "Done.")

    assert stage.marks == ["a"]


async def test_a_network_takes_listed_hosts_and_a_card_that_names_them(stage, slack, model):
    probe = "sh -c 'echo ${HTTPS_PROXY:+on}line >> marks'"
    stage.repository["preapproved"] = ["sh *"]
    await stage.start(approvers={"forSession": True})
    channel = await stage.task([CLONE, run(probe, network=True)], "Refused.")
    await stage.says(channel, "Refused.")
    assert "commandHosts" in stage.heard and stage.marks == []

    stage.repository["commandHosts"] = ["packages.example.com"]
    await stage.restart()
    model.agent += [[run(probe), run(probe, network=True)], "Installed."]
    await slack.say("Again", channel)
    card = await stage.card(channel, "packages.example.com")
    assert stage.marks == ["line"] and card.buttons == ["Approve once", "Deny"]
    await stage.approve(channel)

    await stage.says(channel, "Installed.")
    assert stage.marks == ["line", "online"]
