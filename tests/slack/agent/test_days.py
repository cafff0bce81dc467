"""The budgets of a day, and sessions that outlive one."""

from haltwire.testing.slack import call
from tests.support.client import until
from tests.support.stage import CLONE, mark

DAY_S = 86_400
READ = call("read_file", path="shop.py")


async def loops_of(stage, level):
    """Used and allowed, oldest run first."""
    runs = [run for run in await stage.runs(level) if run["name"] != "Slack router"]
    return [(run["usage"]["loops"], run["budget"].get("loops")) for run in reversed(runs)]


async def test_an_old_session_draws_on_today_with_what_it_has_left(stage, slack):
    await stage.start(budgets={"workspace": {"loops": 3}, "session": {"loops": 9}})
    channel = await stage.task(CLONE, "Cloned.")
    await stage.says(channel, "Cloned.")
    await slack.say("More", channel)
    await stage.says(channel, "The workspace's budget for the day is spent")

    stage.ahead_s = DAY_S
    await slack.command("/hw budget", channel)
    assert "is spent" not in (await stage.whispers(channel, "2 of 9 model calls")).shown
    await stage.turn(channel, "Good morning", READ, "Read.")
    await stage.says(await stage.task(), "The workspace's budget for the day is spent")

    assert "total = 1" in stage.heard
    assert [used for used, _ in await loops_of(stage, "workspace")] == [3, 3]
    assert (await loops_of(stage, "session"))[:2] == [(2, 9), (2, 7)]


async def test_a_day_is_finished_once_no_card_waits_in_it(stage, slack):
    async def endings():
        stage.agent.upkeep.sweep()
        await stage.settled()
        pools = [*await stage.runs("workspace"), *await stage.runs("user")]
        return [pool.get("endReason") for pool in pools]

    channel = await stage.task([CLONE, mark("a")], "Done.")
    await stage.card(channel)
    stage.ahead_s = 2 * DAY_S
    assert await endings() == [None, None]

    await stage.approve(channel)
    await stage.says(channel, "Done.")

    assert await endings() == [None, "the day is over"] * 2 and stage.marks == ["a"]
    assert [used for used, _ in await loops_of(stage, "workspace")] == [2, 1]


async def test_a_new_day_wipes_no_mark_and_undoes_no_cancel(stage, slack, haltwire):
    marking = {"name": "seen", "tool": "rename_session", "then": "allow", "mark": "seen"}
    barring = {"name": "bar", "tool": "list_views", "when": '"seen" in run.marks', "then": "block"}
    await haltwire.operator.post("/v1/policies", name="default", rules=[marking, barring])
    channel = await stage.task(call("rename_session", title="Totals"), "Renamed.")
    await stage.says(channel, "Renamed.")

    stage.ahead_s += DAY_S
    await stage.turn(channel, "Still there?", "Yes.")
    stage.ahead_s += DAY_S
    stage.model.agent.append(call("list_views"))
    await slack.say("List them", channel)
    await until(lambda: is_blocked(stage))
    await slack.wait_for_status(channel, "active")

    await haltwire.operator.post(f"/v1/runs/{(await stage.runs())[0]['id']}/cancel")
    stage.ahead_s += DAY_S
    await slack.say("And now?", channel)
    await stage.says(channel, "was cancelled, which is for good")


async def is_blocked(stage):
    return any(each["status"] == "blocked" for each in await stage.record("tool_call"))


async def test_a_policys_budget_caps_each_session_and_not_the_day(stage, haltwire):
    await haltwire.operator.post("/v1/policies", name="default", budget={"loops": 1})

    await stage.says(await stage.task("Fixed."), "Fixed.")

    assert await loops_of(stage, "session") == [(1, 1)]
    assert [run["status"] for run in await stage.runs("workspace")] == ["running"]
