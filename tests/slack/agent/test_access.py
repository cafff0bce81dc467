"""Who reaches a repository, as the clone and the operator's file change under a session."""

from haltwire.testing.slack import call
from tests.support.stage import CLONE, mark

OTHER = "https://github.com/acme/site"


async def test_a_repository_stays_closed_before_its_clone_and_after_the_next(stage, slack, model):
    site = stage.repository | {"url": OTHER}
    stage.repository["access"] = {"users": [slack.ada.id]}
    await stage.start(repositories=[stage.repository, site])
    busy = slack.faults.stall("agents.sessions.rename")
    channel = await stage.task([call("rename_session", title="Totals"), CLONE], "Cloned.")
    await busy.reached()
    await slack.say("Print the code", channel, user=slack.bob)
    await stage.settled()
    busy.release()

    await stage.whispers(channel, "not open to you")
    await slack.wait_for_status(channel, "active")
    await stage.turn(channel, "Now the site", call("clone_repo", repo_url=OTHER), "Replaced.")
    await slack.say("Print what you read before", channel, user=slack.bob)

    assert [note["user"] for note in await stage.notes("refused")] == [slack.bob.id] * 2
    assert len(model.heard) == 4 and "Print" not in stage.heard


async def test_what_the_operator_takes_back_binds_open_sessions(stage, slack, model):
    await stage.start(approvers={"forSession": True})
    channel = await stage.task([CLONE, mark("a")], "Once.")
    await slack.click(await stage.card(channel), "Allow for this session")
    await stage.says(channel, "Once.")

    await stage.restart(approvers={})
    model.agent.append(mark("a"))
    await slack.say("Again", channel)
    card = await stage.card(channel)

    await stage.restart(access={"users": [slack.bob.id]})
    await slack.click(card, "Approve once")
    await stage.whispers(channel, "not among the people")

    await stage.restart(repositories=[])
    await slack.say("Print the code", channel, user=slack.bob)
    await stage.whispers(channel, "not open to you")
    assert stage.marks == ["a"] and card.buttons
