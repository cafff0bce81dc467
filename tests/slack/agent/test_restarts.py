"""The app is dropped at each point that matters. No command runs twice, and no word is lost."""

import sqlite3
from contextlib import closing

import pytest

from haltwire.kernel.errors import SetupError
from haltwire.slack.state.database import open_database
from haltwire.testing.slack import call
from tests.support.client import until
from tests.support.stage import CLONE, FOR_EVER, mark, posts, run


def is_card(arguments):
    return "Approve once" in str(arguments)


async def test_a_card_is_posted_once_and_its_command_runs_once(everywhere, slack, model):
    stage = everywhere
    unsent = slack.faults.stall("chat.postMessage", when=is_card)
    channel = await stage.task([CLONE, mark("a"), mark("b"), mark("c")], "Done.")
    await unsent.reached()
    await stage.restart()
    await stage.card(channel, "echo a")

    unanswered = slack.faults.stall("chat.postMessage", applied=True, when=is_card)
    await stage.restart()
    await stage.approve(channel, "echo a")
    await unanswered.reached()
    await stage.restart()
    await stage.approve(channel, "echo b")

    await stage.card(channel, "echo c")
    await stage.drop()
    (asked,) = await stage.pending()
    await stage.haltwire.operator.post(f"/v1/runs/{asked['runId']}/approve", decision="approve")
    await stage.start()

    await stage.says(channel, "Done.")
    assert stage.marks == ["a", "b", "c"] and len(posts(channel, "Run this command?")) == 3
    assert len(model.heard) == 2


async def test_an_approval_used_just_before_a_crash_still_lets_its_command_run(stage, slack):
    await stage.start(limits={"sandboxes": 1})
    channel = await stage.task([CLONE, mark("a")], "Done.")
    await stage.card(channel)

    async with stage.agent.core.sandboxes.take(print):
        await stage.approve(channel)
        await until(lambda: stage.record("approval_used"))
        await stage.restart()

    await stage.says(channel, "Done.")
    assert stage.marks == ["a"] and len(posts(channel, "Run this command?")) == 1


async def test_a_turn_goes_on_from_its_last_step_and_repeats_no_effect(everywhere, slack, model):
    stage = everywhere
    edit = call("edit_file", path="shop.py", old_text="1", new_text="1 + 1")
    channel = await stage.task([CLONE, edit, run("sh -c 'echo a >> marks; sleep 600'")], FOR_EVER)
    await stage.approve(channel)
    await until(lambda: stage.marks)
    await stage.restart()

    await slack.until(lambda: len(model.heard) == 2)
    assert "outcome is unknown" in stage.heard
    await stage.says(channel, "outcome is unknown")
    await slack.say("Queued before the crash", channel)
    model.agent += ["Fixed.", "Heard."]
    doubtful = slack.faults.stall(
        "chat.postMessage", applied=True, when=lambda a: "Fixed" in str(a)
    )
    await stage.restart()
    await doubtful.reached()
    await stage.restart()

    await slack.until(lambda: "Queued before" in stage.heard and slack.status(channel) == "active")
    await stage.settled()
    assert stage.marks == ["a"] and (stage.tree / "shop.py").read_text() == "total = 1 + 1\n"
    assert len(posts(channel, "Fixed.")) == len(posts(channel, "outcome is unknown")) == 1
    assert stage.heard.count("Queued before the crash") == 1


async def test_a_paused_turn_outlives_a_change_of_framework(everywhere, slack, model):
    stage, later = everywhere, everywhere.backend
    stage.backend = "pydantic-ai"
    channel = await stage.task([CLONE, mark("a")], "Done.")
    await stage.card(channel)
    await stage.drop()
    with closing(sqlite3.connect(stage.folder / "sessions.db")) as db, db:
        unreadable = "json_set(body, '$.native', 'pydantic-ai of another version')"
        db.execute(f"UPDATE transcripts SET body = {unreadable} WHERE body LIKE '%\"Reply\"%'")

    stage.backend = later
    await stage.start()
    await stage.approve(channel)

    await stage.says(channel, "Done.")
    assert stage.marks == ["a"] and "Fix the total" in stage.heard


async def test_what_was_acknowledged_is_acted_on_and_a_stop_comes_first(stage, slack, model):
    creating = slack.faults.stall("agents.conversations.create", applied=True)
    slack.switches.copied_request = "never"
    channel = await stage.task(FOR_EVER)
    await creating.reached()
    await stage.restart()
    await slack.until(lambda: model.heard)
    assert len(model.routed) == len(slack.code_channels) == 1

    checking = slack.faults.stall("users.info")
    await slack.stop(channel, user=slack.bob)
    await checking.reached()
    await stage.restart()

    await stage.says(channel, "Stopped by")
    assert len(model.heard) == 1


async def test_one_process_at_a_time_has_the_sessions(stage):
    await stage.start()

    with pytest.raises(SetupError, match="Another `haltwire slack serve`"):
        open_database(stage.folder).__enter__()
