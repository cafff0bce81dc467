"""From a message to an answer or a session, and each message once."""

import json
import sqlite3
from contextlib import closing

from haltwire.slack.transport import read_credentials
from haltwire.testing import Reply
from haltwire.testing.slack import call
from tests.support.stage import FOR_EVER, posts


async def test_a_question_is_answered_in_place_and_a_task_gets_one_channel(
    everywhere, slack, model
):
    stage = await everywhere.start()
    model.router += ["It adds up.", "Hello to you."]

    await stage.says(await slack.mention(""), "Mention me with a question")
    assert model.routed == []
    await stage.says(await slack.mention("What does it do?"), "It adds up.")
    direct = slack.channels[(await slack.dm("Hello")).channel_id]
    assert (await stage.says(direct, "Hello to you.")).thread_ts is None
    assert slack.code_channels == []

    root = await slack.say("remark 0.")
    for number in range(1, 205):
        slack.general.messages.append(
            slack.draft(slack.general, slack.bob, text=f"remark {number}.", thread_ts=root.ts)
        )
    channel = await stage.task("Fixed.", thread=root)
    answer = await stage.says(channel, "Fixed.")
    await slack.wait_for_status(channel, "active")

    assert answer.thread_ts is None and answer.mentions == [slack.ada.id]
    assert len([m for m in slack.general.replies if f"<#{channel.id}>" in m.text]) == 1
    assert len(model.routed) == 3 and len(model.heard) == 1
    assert stage.heard.count("remark") == 50 and "remark 155." in stage.heard
    await stage.turn(channel, "And the tax", "Taxed.")
    assert stage.heard.count("remark") == 50


async def test_a_doubtful_answer_has_a_button_for_its_asker_alone(stage, slack, model):
    await stage.start()
    model.router += [call("create_code_channel", name="no title"), Reply("Perhaps.", delay_s=2)]
    model.agent.append("Fixed.")
    request = await slack.mention("The total is odd")

    waiting = await stage.says(request, "Looking at this")
    assert await stage.says(request, "Perhaps.") is waiting
    await slack.click(waiting, "Start a coding session", user=slack.bob)
    await stage.whispers(request, "Only the person who asked")
    await slack.click(waiting, "Start a coding session")
    await slack.click(waiting, "Start a coding session")

    await stage.says(await slack.wait_for_code_channel(request), "Fixed.")
    await stage.settled()
    assert len(slack.code_channels) == len(model.heard) == 1


async def test_the_first_turn_runs_once_however_slack_copies_the_request(stage, slack, model):
    slack.general.is_private = True
    cases = [(when, "requester") for when in ("before", "after", "twice", "never")]
    for number, case in enumerate([*cases, ("before", "bot")], 1):
        slack.switches.copied_request, slack.switches.copy_author = case
        channel = await stage.task("Fixed.", user=slack.bob)
        answer = await stage.says(channel, "Fixed.")
        await slack.copy_request(channel)
        await stage.turn(channel, "Thanks", "Welcome.")

        assert len(model.heard) == 2 * number and stage.heard.count("Fix the total") == 1
        assert answer.mentions == [slack.bob.id] and channel.is_private


async def test_only_a_code_channel_that_calls_the_app_is_adopted(stage, slack, model):
    await stage.start()
    ours, theirs = slack.add_code_channel("ours"), slack.add_code_channel("theirs", ours=False)
    model.agent.append("Adopted.")

    await slack.say("Go on, other app", theirs)
    for _ in range(3):
        await slack.say("Lunch?")
    async with slack.faults.delayed():
        await slack.mention("Fix the total", ours)
        await slack.mention("And the tax", ours)
    await stage.says(ours, "Adopted.")
    await stage.settled()

    assert theirs.replies == slack.general.replies == [] and model.routed == []
    looked_up = [each.arguments["channel"] for each in slack.calls_to("conversations.info")]
    assert sorted(looked_up) == sorted([ours.id, theirs.id, slack.general.id])
    assert len(await stage.runs()) == 1


async def test_k19_a_mention_starts_one_run_however_often_it_comes(stage, slack, model, session):
    stage.setup = {"credentials": read_credentials(slack.environment(http=True), http=True)}
    stage.setup["port"] = 0
    model.router += ["First.", "Second."]
    first, second = (slack.draft(slack.general, slack.ada) for _ in range(2))
    slack.general.messages += [first, second]

    async def post(event_id, kind, message, retry):
        event = {"type": kind, "channel": slack.general.id, "user": slack.ada.id, "ts": message.ts}
        event["text"] = f"<@{slack.bot.id}> Hello"
        body = {"type": "event_callback", "team_id": slack.workspace.id, "event_id": event_id}
        data = json.dumps(body | {"event": event})
        headers = slack.signature(data) | {"Content-Type": "application/json"}
        headers |= {"X-Slack-Retry-Num": "1"} if retry else {}
        url = f"{stage.agent.url}/slack/events"
        async with session.post(url, data=data, headers=headers) as answer:
            assert answer.status == 200

    for _ in range(2):
        await stage.restart()
        slack.deliver_to(stage.agent.url)
        await post("Ev1", "app_mention", first, retry=False)
        await post("Ev1", "app_mention", first, retry=True)
        await post("Ev2", "message", first, retry=False)
        await stage.says(first, "First.")
        await post("Ev3", "app_mention", second, retry=True)
        await stage.says(second, "Second.")
        await stage.settled()

    assert len(model.routed) == len(await stage.runs()) == 2


async def test_a_session_hears_each_persons_message_once_and_nothing_else(stage, slack, model):
    slack.faults.duplicate_events()
    slack.switches.mention_first = False
    channel = await stage.task(FOR_EVER)
    await slack.until(lambda: model.heard)

    said = await slack.mention("one", channel)
    await slack.edit(said, "edited")
    await slack.say("from a bot", channel, user=slack.add_user("other", is_bot=True))
    await slack.say("joined", channel, subtype="channel_join")
    await slack.say("two", channel, files={"trace.txt": b"..."})
    await stage.settled()
    model.agent += ["Fixed.", "Heard."]
    await stage.restart()
    await slack.faults.resend(*slack.deliveries)

    await stage.says(channel, "Heard.")
    await stage.settled()
    assert stage.heard.count('"one"') == stage.heard.count("trace.txt") == 1
    assert not any(text in stage.heard for text in ("edited", "from a bot", "joined"))
    assert len(model.heard) == 3 and len(posts(channel, "Fixed.")) == 1


async def test_an_event_that_cannot_be_stored_is_not_acknowledged(stage, slack, model):
    await stage.start()
    slack.switches.ack_timeout_s = 0.3
    model.router.append("Here after all.")
    full = "CREATE TRIGGER full BEFORE INSERT ON arrivals BEGIN SELECT RAISE(FAIL, 'full'); END"

    with closing(sqlite3.connect(stage.folder / "sessions.db", isolation_level=None)) as db:
        db.execute(full)
        request = await slack.mention("Hello")
        assert not any(delivery.is_acked for delivery in slack.deliveries)
        db.execute("DROP TRIGGER full")
    await slack.faults.resend(*slack.deliveries)

    await stage.says(request, "Here after all.")


async def test_only_those_whom_the_operator_allows_are_heard(stage, slack, model):
    guest, cat = slack.add_user("guest", is_guest=True), slack.add_user("cat")
    shared, other = slack.add_channel("shared", is_shared=True), slack.add_channel("other")
    people = {"users": [slack.ada.id, guest.id], "groups": [slack.add_group(cat)]}
    await stage.start(access=people | {"channels": [slack.general.id, shared.id]})

    for user, channel, why in (
        (guest, slack.general, "full members"),
        (slack.bob, slack.general, "not among the people"),
        (slack.ada, shared, "shared with other organisations"),
        (slack.ada, other, "does not take requests here"),
    ):
        await slack.mention("Fix the total", channel, user=user)
        assert (await stage.whispers(channel, why)).only_for == user.id
    slack.faults.refuse("users.info", "user_not_found")
    await slack.mention("Fix the total", user=cat)
    await stage.whispers(slack.general, "did not say who you are")
    assert model.routed == [] and len(await stage.notes("refused")) == 5

    channel = await stage.task("Fixed.", user=cat)
    await stage.says(channel, "Fixed.")
    await slack.say("Delete it all", channel, user=slack.bob)
    await stage.whispers(channel, "not among the people")
    assert len(model.heard) == 1


async def test_workspaces_have_their_own_sessions_tokens_and_budgets(stage, slack):
    other = slack.add_workspace("other", installed=False)
    cat, theirs = slack.add_user("cat", other), slack.add_channel("theirs", other)
    stage.setup = {"credentials": read_credentials(slack.environment(oauth=True), http=True)}
    stage.setup["port"] = 0
    await stage.start(access={"workspaces": [slack.workspace.id, other.id]})
    slack.deliver_to(stage.agent.url)
    for workspace in (slack.workspace, other):
        await slack.install(stage.agent.url, workspace)

    await stage.says(await stage.task("For Ada."), "For Ada.")
    channel = await stage.task("For Cat.", text="Another task", channel=theirs, user=cat)
    await stage.says(channel, "For Cat.")

    assert channel.team_id == other.id and "Fix the total" not in stage.heard
    assert [run["usage"]["loops"] for run in await stage.runs("workspace")] == [2, 2]


async def test_a_channel_that_slack_will_not_describe_is_asked_about_again(stage, slack, model):
    await stage.start()
    model.router.append("In a group.")
    slack.faults.server_error("conversations.info")
    slack.faults.refuse("conversations.info", "missing_scope")

    await slack.mention("Hello")
    await stage.whispers(slack.general, "did not say what channel")

    await stage.says(await slack.mention("Hello again"), "In a group.")
