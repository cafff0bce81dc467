"""No message is lost without a word, and none undoes a stop."""

import pytest

from haltwire.testing.slack import call
from tests.support.client import until
from tests.support.stage import FOR_EVER, posts


async def test_a_message_that_a_stop_overtook_starts_no_turn(stage, slack, model):
    channel = await stage.task(FOR_EVER)
    await slack.until(lambda: model.heard)

    async with slack.faults.reordered():
        await slack.say("Delete it all", channel)
        await slack.stop(channel)
    await stage.says(channel, "The work so far is kept")
    await stage.turn(channel, "Carry on", "Very well.")

    assert "Delete it all" not in stage.heard and len(await stage.notes("dropped")) == 1


async def test_a_session_does_not_close_over_a_queued_message(stage, slack):
    busy = slack.faults.stall("agents.sessions.rename")
    closing = [call("rename_session", title="Totals"), call("archive_channel", summary="Over")]
    channel = await stage.task(closing, "Not yet.", "That too.")
    await busy.reached()
    await slack.say("Wait, one more thing", channel)
    await stage.settled()
    busy.release()

    await stage.says(channel, "That too.")
    assert "one more thing" in stage.heard and not channel.is_archived


async def test_an_answer_that_slack_refuses_leaves_a_notice(stage, slack, model):
    slack.faults.refuse(
        "chat.postMessage", "invalid_blocks", times=None, when=lambda sent: "Odd" in str(sent)
    )
    slack.faults.refuse("chat.update", "invalid_blocks", when=lambda sent: "Odd" in str(sent))
    await stage.says(await stage.task("Odd."), "would not show my answer")

    model.router.append("Odd.")
    await stage.says(await slack.mention("Why?"), "would not show my answer")


async def test_the_button_says_so_if_its_thread_has_another_session(stage, slack, model):
    await stage.start(surface="thread")
    model.router.append("Perhaps.")
    model.agent.append("For Bob.")
    question = await slack.mention("Is it slow?")
    answer = await stage.says(question, "Perhaps.")
    await slack.mention("Fix it", thread=question, user=slack.bob)
    await stage.says(question, "For Bob.")

    await slack.click(answer, "Start a coding session")

    await stage.whispers(slack.general, "has a session already")


async def test_a_sweep_outlasts_a_full_disk_and_sends_what_that_held_up(stage, slack, caplog):
    channel = await stage.task("Fixed.")
    await stage.says(channel, "Fixed.")
    await stage.settled()
    db, sending = stage.agent.core.db, slack.faults.stall("chat.postMessage")
    await slack.command("/hw mute", channel)
    await sending.reached()
    await until(lambda: not db.execute("SELECT 1 FROM memos"))

    db.execute("PRAGMA query_only = ON")
    sending.release()
    await until(lambda: "failed" in caplog.text)
    stage.agent.upkeep.sweep()
    db.execute("PRAGMA query_only = OFF")
    stage.agent.upkeep.sweep()

    await stage.settled()
    assert "could not be swept" in caplog.text and len(posts(channel, "muted me")) == 1


@pytest.mark.parametrize("how", ["the requester's button", "/hw stop", "another's /hw stop"])
async def test_a_stop_does_not_wait_behind_a_look_up(stage, slack, model, how):
    channel = await stage.task(FOR_EVER)
    await slack.until(lambda: model.heard)
    looking = slack.faults.stall("users.info")
    await slack.say("Queued and dropped", channel, user=slack.bob)
    await looking.reached()

    user = slack.add_user("cat") if "another" in how else slack.ada
    await (
        slack.stop(channel) if "button" in how else slack.command("/hw stop", channel, user=user)
    )
    await until(lambda: not model.heard[0].is_open)
    looking.release()

    await stage.says(channel, "The work so far is kept")
    await stage.turn(channel, "Carry on", "Very well.")
    assert len(model.heard) == 2 and "Queued and dropped" not in stage.heard


async def test_whoever_may_not_steer_cannot_stop_the_work(stage, slack, model):
    channel = await stage.task(FOR_EVER)
    await slack.until(lambda: model.heard)

    await slack.command("/hw stop", channel, user=slack.add_user("guest", is_guest=True))

    await stage.whispers(channel, "full members")
    assert model.heard[0].is_open and len(model.heard) == 1


async def test_a_request_that_policy_holds_says_what_it_waits_for(stage, slack, model, haltwire):
    bundle = {"approvalPolicy": {"requireFor": [{"tool": "create_code_channel"}]}}
    await haltwire.operator.post("/v1/policies", name="default", **bundle)
    await stage.start()
    model.agent.append("Fixed.")
    request = await slack.mention("Fix the total")

    notice = await stage.says(request, "Policy holds this request")
    (held,) = await stage.pending()
    assert held["id"] in notice.shown
    await haltwire.operator.post(f"/v1/runs/{held['runId']}/approve", decision="approve")

    await stage.says(await slack.wait_for_code_channel(request), "Fixed.")
