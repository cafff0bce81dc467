"""The Slack double, driven by Slack's own SDK and a Bolt app that knows nothing of haltwire."""

import asyncio
import logging

import aiohttp
import pytest
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from haltwire.testing.slack import Slack


@pytest.fixture
async def slack():
    async with Slack(ack_timeout_s=30) as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.workspace.bot_token, slack.api_url, retry_handlers=[])


@pytest.fixture
async def bolt(slack, client):
    """Keeps the bodies that it is sent in `heard`, and acknowledges them unless `is_deaf`."""
    app = AsyncApp(client=client, signing_secret="unused", logger=logging.getLogger("bolt"))
    app.heard, app.is_deaf = [], False

    @app.use
    async def hear(body, ack):
        app.heard.append(body)
        return None if app.is_deaf else await ack()

    handler = AsyncSocketModeHandler(app, slack.environment()["SLACK_APP_TOKEN"], proxy=None)
    await handler.connect_async()
    await slack.connected()
    yield app
    await handler.close_async()


@pytest.fixture
async def code(slack, client):
    request = await slack.mention("Fix the build.")
    await create(client, request)
    return await slack.wait_for_code_channel(request)


async def create(client, request, **more):
    origin = {"origin_channel_id": request.channel_id, "origin_message_ts": request.ts}
    return await client.agents_conversations_create(name="fix", **origin, **more)


async def error_of(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response["error"]


def events(bolt):
    return [body["event"] for body in bolt.heard if "event" in body]


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def card(label="Approve"):
    text = {"type": "plain_text", "text": label}
    button = {"type": "button", "text": text, "action_id": "yes", "value": "7"}
    return [{"type": "actions", "elements": [button]}]


async def test_a_mention_arrives_as_two_events_escaped_as_slack_does(slack, bolt):
    await slack.mention("is a < b? see https://example.com/?a=1&b=2.")

    assert [event["type"] for event in events(bolt)] == ["app_mention", "message"]
    assert len({body["event_id"] for body in bolt.heard}) == 2
    assert events(bolt)[0]["text"] == (
        f"<@{slack.bot.id}> is a &lt; b? see <https://example.com/?a=1&amp;b=2>."
    )


async def test_a_direct_message_is_never_a_mention(slack, bolt):
    await slack.dm(f"<@{slack.bot.id}> hello", files={"log.txt": b"failed"})

    (event,) = events(bolt)
    assert (event["channel_type"], event["subtype"]) == ("im", "file_share")
    url = event["files"][0]["url_private_download"]
    for token, answer in ((slack.workspace.bot_token, 200), ("xoxb-wrong", 403)):
        async with aiohttp.request("GET", url, headers={"Authorization": f"Bearer {token}"}) as got:
            assert got.status == answer


async def test_an_unacknowledged_event_comes_three_more_times_by_the_clock(slack, bolt):
    bolt.is_deaf, slack.switches.ack_timeout_s = True, 0.05
    await slack.say("hello")
    (delivery,) = slack.deliveries
    assert delivery.attempts == 2

    for seconds, failures in ((60, 3), (300, 4)):
        slack.clock.advance(seconds)
        await slack.until(lambda failures=failures: len(delivery.failures) == failures)

    await slack.until(lambda: len(bolt.heard) == 4)
    assert len({body["event_id"] for body in bolt.heard}) == 1


async def test_events_can_be_duplicated_and_reordered(slack, bolt):
    slack.faults.duplicate_events()
    async with slack.faults.reordered():
        await slack.say("one")
        await slack.say("two")

    assert [event["text"] for event in events(bolt)] == ["two", "two", "one", "one"]


async def test_clicks_commands_and_stops_carry_their_place(slack, bolt, client, code):
    await client.chat_postMessage(channel=code.id, text="May I?", blocks=card())
    asked = await slack.wait_for_message(code, button="Approve")

    click = await slack.click(asked, "Approve", user=slack.bob)
    command = await slack.command("/run-tests unit", code)
    await slack.stop(code)

    assert click.is_acked and click.payload["actions"][0]["value"] == "7"
    assert click.payload["container"]["message_ts"] == asked.ts
    assert command.is_acked and command.payload["text"] == "unit"
    assert events(bolt)[-1]["type"] == "agent_session_stopped"


async def test_a_response_url_answers_privately_five_times(slack):
    url = (await slack.command("/hw status")).payload["response_url"]
    statuses = []
    for _ in range(6):
        async with aiohttp.request("POST", url, json={"text": "No session."}) as response:
            statuses.append(response.status)

    assert statuses == [200] * 5 + [404]
    assert (await slack.wait_for_message(ephemeral=True)).only_for == slack.ada.id


@pytest.mark.parametrize(("when", "early", "in_all"), [("before", 1, 1), ("twice", 1, 2)])
async def test_the_request_can_be_copied_early_or_twice(slack, bolt, client, when, early, in_all):
    slack.switches.copied_request = when
    channel_id = (await create(client, await slack.dm("Fix it.")))["channel_id"]

    def copies():
        return [e for e in events(bolt) if (e["type"], e["channel"]) == ("app_mention", channel_id)]

    assert len(copies()) >= early
    await slack.until(lambda: len(copies()) == in_all)
    assert slack.channels[channel_id].is_private


async def test_one_session_id_makes_one_channel(slack, client):
    request = await slack.mention("Fix it.")
    first, second = [await create(client, request, session_id="s") for _ in range(2)]

    assert first["channel_id"] == second["channel_id"]
    about = (await client.conversations_info(channel=first["channel_id"]))["channel"]
    assert about["properties"]["agent_session"]["origin_link"]["ts"] == request.ts


async def test_code_channels_can_be_off_in_four_ways(slack, client):
    request = await slack.mention("Fix it.")
    slack.switches.code_channels_off_for = {slack.ada.id}
    assert await error_of(create(client, request)) == "user_not_enabled"
    slack.general.is_shared = True
    assert await error_of(create(client, request)) == "origin_channel_externally_shared"
    slack.switches.code_channels = False
    assert await error_of(create(client, request)) == "feature_disabled"
    slack.workspace.scopes.remove("code_channels:manage")
    assert await error_of(create(client, request)) == "missing_scope"


async def test_a_status_needs_a_thread_only_outside_code_channels(slack, client, code):
    set_status = client.agents_sessions_setStatus
    elsewhere = set_status(channel_id=slack.general.id, status="active")
    assert await error_of(elsewhere) == "thread_ts_required"
    threaded = set_status(channel_id=code.id, status="active", thread_ts="1.0")
    assert await error_of(threaded) == "thread_ts_not_allowed"

    await set_status(channel_id=code.id, status="processing")
    await client.agents_sessions_rename(channel_id=code.id, title="Mend the build")
    assert (slack.status(code), code.name) == ("processing", "Mend the build")
    slack.clock.advance(3601)
    assert slack.status(code) == "active"


async def test_a_channel_has_five_tabs_and_one_diff(client, code):
    set_view = client.agents_conversations_setView
    for content in ("a", "b"):
        diff = await set_view(channel_id=code.id, type="diff", content=content)
    for key in "wxyz":
        await set_view(channel_id=code.id, type="html", view_key=key, content="<p>")

    sixth = set_view(channel_id=code.id, type="pull_request", pr_url="https://example.com/1")
    assert await error_of(sixth) == "too_many_views"
    assert (diff["content_version"], code.view("diff").content) == (2, "b")
    await client.agents_conversations_removeView(channel_id=code.id, view_key="x")
    listed = (await client.agents_conversations_listViews(channel_id=code.id))["views"]
    assert [view.get("view_key") for view in listed] == [None, "w", "y", "z"]


async def test_comments_survive_on_the_parts_of_a_canvas_that_stay(slack, client, code):
    nested = {"type": "markdown", "markdown": "1. Read\n   - all"}
    assert await error_of(client.canvases_create(document_content=nested)) == (
        "canvas_creation_failed"
    )
    made = await client.canvases_create(document_content=nested | {"markdown": "Read\n\nEdit"})
    canvas = {"canvas_id": made["canvas_id"]}
    await client.agents_conversations_setView(
        channel_id=code.id, type="canvas", view_key="plan", **canvas
    )
    await slack.comment("Which files?", code, on="Read")
    await slack.comment("Carefully.", code, on="Edit")

    await client.agents_conversations_setCanvasContent(channel=code.id, content="Read", **canvas)

    read = await client.agents_conversations_getCanvas(channel=code.id, **canvas)
    assert [comment["text"] for comment in read["comments"]] == ["Which files?"]


async def test_chips_and_commands_are_held_to_their_limits(client, code):
    def chips(count):
        items = [{"key": str(n), "label": "main", "icon": "branch"} for n in range(count)]
        bar = {"context_bar_items": items}
        return client.agents_conversations_setProperties(channel_id=code.id, code_channel=bar)

    def commands(*names):
        listed = [{"name": name, "description": "Does it."} for name in names]
        return client.agents_conversations_setCommands(channel_id=code.id, commands=listed)

    await chips(5)
    await commands("hw", "run-tests")
    assert await error_of(chips(6)) == "invalid_arguments"
    assert await error_of(commands("invite")) == "colliding_with_builtin"
    assert await error_of(commands("a", "a")) == "duplicate_command"
    assert (len(code.context_bar), len(code.commands)) == (5, 2)


async def test_archiving_shares_the_summary_and_closes_the_channel(slack, client, code):
    summary = await client.chat_postMessage(channel=code.id, markdown_text="Fixed.")
    await client.agents_conversations_archive(channel_id=code.id, summary_message_ts=summary["ts"])

    assert (await slack.wait_for_message(thread=code.origin)).shown == "Fixed."
    assert await error_of(client.chat_postMessage(channel=code.id, text="More")) == "is_archived"


@pytest.mark.parametrize(
    ("content", "notified"),
    [
        ({"text": "`<!channel>` <@U1> <!subteam^S1|ops>"}, ["channel", "U1", "S1"]),
        ({"text": "&lt;!channel&gt; @here"}, []),
        ({"text": "@here", "link_names": True}, ["here"]),
        ({"markdown_text": "Hello @everyone"}, ["everyone"]),
        ({"text": "-", "blocks": [section("@channel")]}, ["channel"]),
        ({"text": "-", "blocks": [section("@channel", verbatim=True)]}, []),
    ],
)
async def test_it_records_who_was_notified(slack, client, content, notified):
    await client.chat_postMessage(channel=slack.general.id, **content)

    assert slack.notified == notified


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ({"text": "a", "markdown_text": "b"}, "markdown_text_conflict"),
        ({"markdown_text": "a" * 12_001}, "msg_too_long"),
        ({"text": "a", "blocks": [section("a" * 3001)]}, "invalid_blocks"),
        ({"text": "a", "blocks": [section("a")] * 51}, "invalid_blocks"),
        ({"text": "a", "blocks": card("a" * 76)}, "invalid_blocks"),
    ],
)
async def test_a_message_is_held_to_its_limits(slack, client, content, error):
    assert await error_of(client.chat_postMessage(channel=slack.general.id, **content)) == error


async def test_an_update_keeps_the_buttons_unless_it_sends_blocks(slack, client):
    posted = await client.chat_postMessage(channel=slack.general.id, text="?", blocks=card())
    where, message = {"channel": slack.general.id, "ts": posted["ts"]}, slack.general.replies[0]

    await client.chat_update(**where, text="Approved")
    assert message.buttons == ["Approve"]
    await client.chat_update(**where, text="Approved", blocks=[])
    assert (message.buttons, message.shown) == ([], "Approved")


async def test_a_stream_grows_until_it_expires(slack, client, code):
    to = {"recipient_user_id": slack.ada.id, "recipient_team_id": slack.workspace.id}
    started = await client.chat_startStream(channel=code.id, thread_ts=None, **to)
    stream = {"channel": code.id, "ts": started["ts"], "markdown_text": "la"}
    await client.chat_appendStream(**stream)
    await client.chat_appendStream(**stream)
    slack.clock.advance(301)

    assert await error_of(client.chat_stopStream(**stream)) == "message_not_in_streaming_state"
    assert code.replies[0].shown == "lala"


async def test_a_long_thread_is_read_in_pages_oldest_first(slack, client):
    root = await slack.say("0")
    for number in range(1, 25):
        await slack.say(str(number), thread=root)

    pages = await client.conversations_replies(channel=slack.general.id, ts=root.ts, limit=10)

    texts = [[message["text"] for message in page["messages"]] async for page in pages]
    assert [(page[0], page[-1]) for page in texts] == [("0", "9"), ("10", "19"), ("20", "24")]
    assert len((await client.conversations_history(channel=slack.general.id))["messages"]) == 1


async def test_an_upload_takes_the_sdks_three_steps(slack, client):
    await client.files_upload_v2(channel=slack.general.id, filename="a.patch", content="+ line")

    assert (await slack.wait_for_message(slack.general)).files[0].content == b"+ line"


async def test_one_workspace_cannot_reach_anothers_channel(slack, client):
    theirs = slack.add_channel("general", slack.add_workspace("Other"))

    assert await error_of(client.chat_postMessage(channel=theirs.id, text="Hi")) == (
        "channel_not_found"
    )


async def test_rate_limits_apply_only_when_asked_for():
    async with Slack(clock=lambda: 1_700_000_000) as slack:
        client = AsyncWebClient(slack.workspace.bot_token, slack.api_url)

        def post():
            return client.chat_postMessage(channel=slack.general.id, text="Hi")

        await post()
        slack.switches.rate_limits = True
        await post()
        with pytest.raises(SlackApiError) as raised:
            await post()
        slack.clock.advance(int(raised.value.response.headers["Retry-After"]))
        await post()

    assert (raised.value.response.status_code, len(slack.general.replies)) == (429, 3)


async def test_only_a_lost_or_stalled_call_takes_effect(slack, client):
    def post(text):
        return client.chat_postMessage(channel=slack.general.id, text=text)

    slack.faults.server_error("chat.*")
    slack.faults.refuse("chat.postMessage", "restricted_action")
    slack.faults.lose_response("chat.postMessage")
    stall = slack.faults.stall("chat.postMessage")

    assert [await error_of(post(text)) for text in "ab"] == ["fatal_error", "restricted_action"]
    with pytest.raises(aiohttp.ClientError):
        await post("lost")
    stalled = asyncio.create_task(post("stalled"))
    await stall.reached()
    await post("quick")
    stall.release()
    await stalled
    assert [message.text for message in slack.general.replies] == ["lost", "quick", "stalled"]


async def test_a_subscriber_sees_what_happens_and_a_failed_wait_tells_it(slack, client):
    seen = []
    slack.subscribe(lambda happening: seen.append((happening.user.name, happening.kind)))
    await slack.say("Anyone?")
    await client.views_publish(user_id=slack.ada.id, view={"type": "home", "blocks": card()})

    slack.timeout_s = 0.01
    with pytest.raises(AssertionError, match=r"ada posted in #general: 'Anyone\?'"):
        await slack.wait_for_message(slack.general)
    assert seen == [("ada", "posted"), ("haltwire", "home")]
