"""The transport against the Slack double, with listeners that only note what they hear."""

import asyncio
import json
import logging
from contextlib import AsyncExitStack

import aiohttp
import pytest

from haltwire.kernel.errors import SetupError
from haltwire.slack.manifest import manifest
from haltwire.slack.transport import open_transport, read_credentials
from haltwire.testing.slack import Slack
from tests.support.client import until

CHALLENGE = json.dumps({"type": "url_verification", "challenge": "say-this-back"})


class App:
    """Answers each mention, and notes events in middleware, which runs before the ack."""

    def __init__(self):
        self.heard = []
        self.running = AsyncExitStack()
        self.may_go_on = asyncio.Event()
        self.may_go_on.set()
        self.fault = None
        self.trouble = ""

    def register(self, bolt):
        @bolt.use
        async def note(body, next_):
            self.heard.append(body.get("event", body))
            await self.may_go_on.wait()
            if self.fault:
                raise self.fault
            await next_()

        @bolt.event("app_mention")
        async def answer(say):
            await say("Here.")


@pytest.fixture
async def slack():
    async with Slack(manifest=manifest(), ack_timeout_s=30) as slack:
        yield slack


@pytest.fixture
async def serve(slack, tmp_path):
    async with AsyncExitStack() as apps:

        async def serve(mode, variables=None, **options):
            environment = slack.environment(http=mode == "http", oauth=mode == "oauth")
            credentials = read_credentials(environment | (variables or {}), http=mode != "socket")
            if mode == "oauth":
                options.setdefault("workspaces", [slack.workspace.id])
            app = App()
            enter = (await apps.enter_async_context(app.running)).enter_async_context
            app.transport = await enter(
                open_transport(credentials, tmp_path / "slack", clock=slack.clock.now, **options)
            )
            app.url = await enter(
                app.transport.serving(app.register, port=0, trouble=lambda: app.trouble)
            )
            if mode == "socket":
                await slack.connected()
            else:
                slack.deliver_to(app.url)
            return app

        yield serve


async def fetch(url, body=None, headers=None):
    headers = {"Content-Type": "application/json", **(headers or {})}
    async with aiohttp.request("POST" if body else "GET", url, data=body, headers=headers) as got:
        return got.status, await got.text()


@pytest.mark.parametrize("mode", ["socket", "http"])
async def test_everything_is_heard_and_acknowledged_with_or_without_a_listener(slack, serve, mode):
    app = await serve(mode)
    button = {"type": "button", "text": {"type": "plain_text", "text": "Go"}, "action_id": "go"}

    await slack.mention("Hello?")
    await slack.wait_for_message(slack.general, "Here.")
    client = await app.transport.client(slack.workspace.id)
    blocks = [{"type": "actions", "elements": [button]}]
    await client.chat_postMessage(channel=slack.general.id, text="Go?", blocks=blocks)
    await slack.click(await slack.wait_for_message(button="Go"), "Go")
    await slack.command("/hw status")
    await slack.delivered()

    kinds = sorted(body.get("type") or body["command"] for body in app.heard)
    assert kinds == ["/hw", "app_mention", "block_actions", "message"]
    assert len(slack.calls_to("auth.test")) == 1


@pytest.mark.parametrize("mode", ["socket", "http"])
async def test_an_event_that_cannot_be_stored_is_not_acknowledged(slack, serve, mode, caplog):
    app = await serve(mode)
    app.fault, slack.switches.ack_timeout_s = OSError("The disk is full."), 0.1
    caplog.set_level(logging.DEBUG)
    await slack.say("a private remark")
    assert not slack.deliveries[0].is_acked

    app.fault, slack.switches.ack_timeout_s = None, 30
    slack.clock.advance(60)

    await slack.delivered()
    assert "private remark" not in caplog.text and "xoxb" not in caplog.text


async def test_the_socket_is_opened_again_when_slack_asks_and_when_it_is_cut(slack, serve):
    app = await serve("socket")

    await slack.faults.disconnect()
    await slack.say("one")
    await slack.delivered()
    slack.faults.drop_sockets()
    await slack.say("two")
    await slack.delivered()

    assert [event["text"] for event in app.heard] == ["one", "two"]
    assert len(slack.calls_to("apps.connections.open")) >= 3


async def test_a_socket_address_that_has_expired_is_given_up_for_another(slack, serve):
    await serve("socket")
    slow = slack.faults.stall("apps.connections.open", applied=True)
    await slack.faults.disconnect()
    await slow.reached()

    slack.clock.advance(31)
    slow.release()

    await slack.connected()
    assert len(slack.calls_to("apps.connections.open")) >= 3


async def test_health_fails_while_the_socket_is_down_or_the_app_has_trouble(slack, serve):
    app = await serve("socket")
    health = f"{app.url}/healthz"
    assert await fetch(health) == (200, "ok")
    assert (await fetch(f"{app.url}/slack/events", CHALLENGE))[0] == 404
    app.trouble = "The daemon is down."
    assert await fetch(health) == (503, "The daemon is down.")

    slack.faults.server_error("apps.connections.open", times=None)
    slack.faults.drop_sockets()

    async def is_down():
        return await fetch(health) == (503, "The socket to Slack is not open.")

    await until(is_down, seconds=60)


@pytest.mark.parametrize("mode", ["socket", "http"])
async def test_shutting_down_acknowledges_what_is_in_hand(slack, serve, mode):
    app = await serve(mode)
    app.may_go_on.clear()
    saying = asyncio.create_task(slack.say("last words"))
    await slack.until(lambda: app.heard)

    asyncio.get_running_loop().call_later(0.05, app.may_go_on.set)
    await app.running.aclose()
    await saying

    await slack.delivered()
    assert slack.deliveries[0].attempts == 1
    await slack.until(lambda: not slack.courier.sockets)


async def test_only_a_fresh_true_signature_gets_in(slack, serve):
    app = await serve("http")
    events = f"{app.url}/slack/events"
    signed = slack.signature(CHALLENGE)
    refused = [
        {},
        slack.signature(CHALLENGE, secret="another"),
        slack.signature(CHALLENGE, age_s=400),
        slack.signature(CHALLENGE, age_s=-400),
        slack.signature(CHALLENGE + " "),
        signed | {"X-Slack-Request-Timestamp": "noon"},
        signed | {"X-Slack-Request-Timestamp": "9" * 400},
        signed | {"X-Slack-Signature": "v0=é"},
    ]

    assert [(await fetch(events, CHALLENGE, headers))[0] for headers in refused] == [401] * 8
    assert (await fetch(events, b"\xff{", signed))[0] == 401
    status, answer = await fetch(events, CHALLENGE, signed)
    assert (status, json.loads(answer)) == (200, {"challenge": "say-this-back"})


async def test_a_post_whose_answer_is_lost_is_not_repeated(slack, serve):
    client = await (await serve("http")).transport.client(slack.workspace.id)
    slack.faults.lose_response("chat.postMessage")

    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(channel=slack.general.id, text="Once.")

    assert len(slack.general.replies) == 1


async def test_a_proxy_is_not_used_for_this_machine(slack, serve, monkeypatch, closed_port):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{closed_port}")
    await serve("socket")

    await slack.mention("Hello?")

    assert (await slack.wait_for_message(slack.general)).shown == "Here."


async def test_a_bot_token_serves_its_own_workspace_alone(slack, serve):
    app = await serve("http")
    other = slack.add_workspace("Other")

    await slack.mention("Hello?", slack.add_channel("x", other), user=slack.add_user("eve", other))

    assert (app.heard, await app.transport.client(other.id)) == ([], None)


async def test_an_install_is_kept_encrypted_and_outlasts_a_restart(slack, serve, tmp_path):
    app = await serve("oauth")
    assert await app.transport.client(slack.workspace.id) is None
    consent = await slack.consent(app.url)
    assert consent.scopes == manifest()["oauth_config"]["scopes"]["bot"]
    assert (await consent.finish()).status == 200
    await app.running.aclose()

    await serve("oauth")
    await slack.mention("Hello?")

    await slack.wait_for_message(slack.general, "Here.")
    (kept,) = (tmp_path / "slack").iterdir()
    assert b"xoxb" not in kept.read_bytes() and kept.stat().st_mode & 0o077 == 0


async def test_another_client_secret_opens_no_install_and_loses_none(slack, serve, caplog):
    await slack.install((await serve("oauth")).url)

    rotated = await serve("oauth", {"SLACK_CLIENT_SECRET": "another"})

    assert rotated.transport.installs == []
    assert "stored under another SLACK_CLIENT_SECRET" in caplog.text
    assert (await slack.install(rotated.url)).status == 502
    assert len((await serve("oauth")).transport.installs) == 1


async def test_an_install_needs_its_own_fresh_state_and_consent(slack, serve):
    app = await serve("oauth")
    cancelled = await slack.consent(app.url, allow=False)
    forged, foreign, bare, late, bad_code = [await slack.consent(app.url) for _ in range(5)]
    forged.cookie = forged.cookie.replace(forged.query["state"], "guess")
    forged.query["state"] = "guess"
    foreign.cookie, bare.cookie = late.cookie, ""
    bad_code.query["code"] = "guess"

    pages = [await consent.finish() for consent in (cancelled, forged, foreign, bare, bad_code)]
    slack.clock.advance(601)
    pages.append(await late.finish())

    assert [page.status for page in pages] == [400, 400, 400, 400, 502, 400]
    assert "cancelled" in pages[0].text
    assert (app.transport.installs, len(slack.calls_to("oauth.v2.access"))) == ([], 1)


async def test_a_state_works_once(slack, serve):
    app = await serve("oauth")
    first, second = await slack.consent(app.url), await slack.consent(app.url)
    first_page = await first.finish()

    first.query["code"] = second.query["code"]

    assert (first_page.status, (await first.finish()).status) == (200, 400)


async def test_only_listed_workspaces_are_installed_or_served(slack, serve):
    other = slack.add_workspace("Other", installed=False)
    app = await serve("oauth")

    page = await slack.install(app.url, other)
    await slack.install(app.url)

    assert (page.status, other.id in page.text) == (403, True)
    assert (await serve("oauth", workspaces=[other.id])).transport.installs == []


async def test_two_workspaces_are_kept_apart_and_leave_one_at_a_time(slack, serve):
    other = slack.add_workspace("Other")
    theirs, eve = slack.add_channel("general", other), slack.add_user("eve", other)
    both = {"workspaces": [slack.workspace.id, other.id]}
    app = await serve("oauth", **both)
    for workspace, channel, user in ((slack.workspace, slack.general, None), (other, theirs, eve)):
        await slack.install(app.url, workspace)
        await slack.mention("Hello?", channel, user=user)
        await slack.wait_for_message(channel, "Here.")
    assert [call.team_id for call in slack.calls_to("chat.*")] == both["workspaces"]

    await slack.uninstall(other)

    assert {event["type"] for event in app.heard[-2:]} == {"tokens_revoked", "app_uninstalled"}
    for each in (app, await serve("oauth", **both)):
        assert await each.transport.client(other.id) is None
        assert [install.id for install in each.transport.installs] == [slack.workspace.id]


async def test_a_late_copy_of_an_uninstall_does_not_undo_a_new_install(slack, serve):
    app = await serve("oauth")
    await slack.install(app.url)
    await slack.uninstall()
    slack.clock.advance(60)
    await slack.install(app.url)
    app.heard.clear()

    await slack.faults.resend(*slack.deliveries)

    assert (len(app.transport.installs), app.heard) == (1, [])


async def test_an_organisations_token_serves_the_workspaces_that_it_has_heard_from(slack, serve):
    app = await serve("oauth", workspaces=["E1"])
    slack.workspace.enterprise_id = "E1"
    await slack.install(app.url)
    await slack.mention("Hello?")
    await slack.wait_for_message(slack.general, "Here.")

    again = await serve("oauth", workspaces=["E1"])

    assert (await again.transport.client(slack.workspace.id)).token == slack.workspace.bot_token
    assert await again.transport.client("TELSEWHERE") is None
    await slack.uninstall()
    assert again.transport.installs == []


@pytest.mark.parametrize(
    ("mode", "variables", "options", "message"),
    [
        ("socket", {"SLACK_BOT_TOKEN": " "}, {}, "SLACK_BOT_TOKEN is not set. Copy it"),
        ("socket", {"SLACK_APP_TOKEN": "xoxb-secret"}, {}, "must start with xapp-"),
        ("socket", {"SLACK_BOT_TOKEN": '"xoxb-secret"'}, {}, "a quote"),
        ("socket", {"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": "s"}, {}, "pass --http"),
        ("socket", {"SLACK_BOT_TOKEN": "xoxb-secret"}, {}, r"SLACK_BOT_TOKEN \(invalid_auth\)"),
        ("socket", {"SLACK_APP_TOKEN": "xapp-secret"}, {}, r"SLACK_APP_TOKEN \(invalid_auth\)"),
        ("socket", {}, {"workspaces": ["TELSEWHERE"]}, "not under `access.workspaces`"),
        ("http", {"SLACK_SIGNING_SECRET": ""}, {}, "SLACK_SIGNING_SECRET is not set"),
        ("http", {"SLACK_CLIENT_ID": "1.2"}, {}, "SLACK_CLIENT_SECRET is not set"),
        ("oauth", {}, {"workspaces": []}, "List the ids of your workspaces"),
    ],
)
async def test_a_bad_set_up_stops_the_start_with_its_cause(
    serve, mode, variables, options, message
):
    with pytest.raises(SetupError, match=message) as raised:
        await serve(mode, variables, **options)

    assert "-secret" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["http://slack.example/api", "slack.example", "https://[", "https://a:b"]
)
def test_tokens_are_never_sent_in_clear_over_a_network(url):
    tokens = {"SLACK_BOT_TOKEN": "xoxb-secret", "SLACK_APP_TOKEN": "xapp-secret"}

    with pytest.raises(SetupError, match="must be an https:// address"):
        read_credentials(tokens | {"SLACK_API_URL": url})
    assert "-secret" not in repr(read_credentials(tokens))


async def test_slack_out_of_reach_is_not_blamed_on_the_token(slack, serve, closed_port):
    slack.faults.server_error("auth.test")

    for variables in ({}, {"SLACK_API_URL": f"http://127.0.0.1:{closed_port}"}):
        with pytest.raises(SetupError, match="Slack gave no usable answer"):
            await serve("http", variables)


async def test_a_port_in_use_is_named(slack, serve):
    app = await serve("http")
    port = int(app.url.rpartition(":")[2])

    with pytest.raises(SetupError, match=f"port {port}"):
        async with app.transport.serving(app.register, port=port):
            pass
