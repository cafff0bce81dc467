"""Against a double of Slack's API, with slack_sdk's own signer and block models."""

import hmac
import json
import time
from urllib.parse import urlencode

import pytest
from aiohttp import web
from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

from haltwire.kernel.notices import Topic
from haltwire.testing import Reply
from tests.support.approvals import ask, decide, look
from tests.support.client import until
from tests.support.wires import CHAT

PATH = "/v1/integrations/slack/interactions"
APPROVE, DENY = "riskkernel_approve", "riskkernel_deny"
ANN = {"id": "U0ANN", "username": "ann", "name": "annie"}
SLACK = {"BOT_TOKEN": "xoxb-made-up", "CHANNEL": "#ops", "SIGNING_SECRET": "made-up"}


@pytest.fixture
def with_slack(start, receiver):
    def with_slack(settings=None, **changes):
        values = SLACK | {"API_URL": receiver.url, "APPROVERS": "U0BOB, U0ANN"} | changes
        named = {f"HALTWIRE_APPROVAL_SLACK_{name}": value for name, value in values.items()}
        return start(**named, **(settings or {}))

    return with_slack


@pytest.fixture
async def asked(with_slack, sent):
    """A daemon, and an approval whose message is the first that Slack got."""
    approval = await ask(haltwire := await with_slack(), to="production")
    await sent(haltwire, "slack")
    return haltwire, approval


def signed(haltwire, body, secret="made-up", age_s=0):
    stamp = str(int(time.time()) - age_s)
    signature = SignatureVerifier(secret).generate_signature(timestamp=stamp, body=body)
    headers = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}
    return haltwire.request("POST", PATH, data=body, headers=headers)


def click(haltwire, approval, action=APPROVE, user=ANN, more=None, **signing):
    payload = {
        "type": "block_actions",
        "user": user,
        "channel": {"id": "C1"},
        **(more or {}),
        "message": {"ts": "1.1"},
        "actions": [{"action_id": action, "value": approval["id"]}],
    }
    return signed(haltwire, urlencode({"payload": json.dumps(payload)}), **signing)


def words(post):
    """All that a message shows but its buttons, which must be rich text and nothing else."""
    blocks = post.json["blocks"]
    assert [block.to_dict() for block in Block.parse_all(blocks)] == blocks
    parts = [part for block in blocks if block["type"] != "actions" for part in block["elements"]]
    leaves = [leaf for part in parts for leaf in part["elements"]]
    assert {leaf["type"] for leaf in leaves} == {"text"}
    return "".join(leaf["text"] for leaf in leaves)


def buttons(post):
    blocks = [block for block in post.json["blocks"] if block["type"] == "actions"]
    return [button["action_id"] for block in blocks for button in block["elements"]]


async def test_a_listed_user_decides_and_the_buttons_go(asked, receiver, receivers):
    (haltwire, approval), message, elsewhere = asked, receiver.posts[0], await receivers()
    assert (message.path, message.json["channel"]) == ("/chat.postMessage", "#ops")
    assert message.headers["Authorization"] == "Bearer xoxb-made-up"
    assert ('"to": "production"' in words(message), buttons(message)) == (True, [APPROVE, DENY])
    actions = message.json["blocks"][-1]
    assert {actions["block_id"], *(b["value"] for b in actions["elements"])} == {approval["id"]}
    receiver.answering.clear()

    answer = await click(haltwire, approval, more={"response_url": elsewhere.url})
    seen, update = await look(haltwire, approval, wait=30), await receiver.post(2)
    receiver.answering.set()

    assert (answer.status, answer.body, elsewhere.posts) == (200, b"", [])
    assert (seen["status"], seen["reason"]) == ("approved", "via Slack")
    assert (seen["decidedBy"], seen["onBehalfOf"]) == ("slack:ann", "U0ANN")
    assert (update.path, update.json["channel"], update.json["ts"]) == ("/chat.update", "C1", "1.1")
    assert ("Approved by slack:ann" in words(update), buttons(update)) == (True, [])


async def test_a_tunnel_reaches_the_buttons_and_nothing_else(asked):
    haltwire, approval = asked
    tunnel = haltwire.using("")
    tunnel.headers = {"Host": "tunnel.example.com"}

    assert (await tunnel.get("/v1/approvals")).status == 403
    assert (await click(tunnel, approval, secret="wrong")).status == 401
    assert (await click(tunnel, approval)).status == 200
    assert (await look(haltwire, approval, wait=30))["status"] == "approved"


@pytest.mark.parametrize("listed", ["U0BOB", ""])
async def test_anyone_else_is_told_so_in_private(with_slack, receiver, sent, listed):
    approval = await ask(haltwire := await with_slack(APPROVERS=listed))
    await sent(haltwire, "slack")

    await click(haltwire, approval, user=ANN | {"username": "U0BOB"})

    told = await receiver.post(2)
    assert (told.path, told.json["user"]) == ("/chat.postEphemeral", "U0ANN")
    assert "not listed" in words(told)
    assert (await look(haltwire, approval))["status"] == "pending"


async def test_a_late_click_shows_the_decision_that_stands(asked, receiver):
    haltwire, approval = asked
    await decide(haltwire.operator, approval, "deny", reason="no")
    assert "Denied by operator: no" in words(await receiver.post(2))

    await click(haltwire, approval)

    update, told = await receiver.post(3), await receiver.post(4)
    assert (update.path, told.path) == ("/chat.update", "/chat.postEphemeral")
    assert all("Denied by operator: no" in words(post) for post in (update, told))
    assert (await look(haltwire, approval))["status"] == "denied"


async def test_expiry_updates_the_message_even_after_a_restart(asked, with_slack, receiver, clock):
    await asked[0].stop()
    clock.advance(86_401)

    await with_slack()

    update = await receiver.post(2)
    assert ("expired" in words(update), buttons(update), update.json["ts"]) == (True, [], "1.1")


async def test_a_decision_waits_for_the_message_that_it_updates(with_slack, receiver, caplog):
    receiver.answering.clear()
    approval = await ask(one := await with_slack())
    await receiver.post(1)
    await with_slack()

    await decide(one.operator, approval)
    await until(lambda: "still on its way" in caplog.text)
    receiver.answering.set()

    assert "Approved" in words(await receiver.post(2))


async def test_only_a_fresh_signed_click_counts(asked, receiver):
    haltwire, approval = asked

    for signing in ({"secret": "another"}, {"age_s": 310}, {"age_s": -310}):
        assert (await click(haltwire, approval, **signing)).status == 401
    assert (await haltwire.operator.post(PATH)).status == 401
    for body in ("", "payload=%7B", "payload=[]", "payload=%ff", "other=1"):
        assert (await signed(haltwire, body)).status == 400
    assert (await signed(haltwire, "x" * (2**20 + 1))).status == 413
    assert (await click(haltwire, approval, "another_apps_button")).status == 200
    assert (await click(haltwire, {"id": "unknown"})).status == 200

    assert "no such approval" in words(await receiver.post(2))
    assert (await look(haltwire, approval))["status"] == "pending"


async def test_the_route_needs_slack_to_be_set_up(with_slack):
    off, unsigned = await with_slack(CHANNEL=""), await with_slack(SIGNING_SECRET="")
    stamp = str(int(time.time()))
    keyless = hmac.new(b"", f"v0:{stamp}:".encode(), "sha256").hexdigest()
    headers = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={keyless}"}

    assert (await signed(off, "")).status == 404
    assert (await unsigned.request("POST", PATH, headers=headers)).status == 401


def test_start_up_says_when_nobody_is_listed(spawn, closed_port):
    values = SLACK | {"API_URL": f"http://127.0.0.1:{closed_port}"}
    daemon = spawn(**{f"RISKKERNEL_APPROVAL_SLACK_{name}": v for name, v in values.items()})
    daemon.stop()

    assert "Nobody can decide from Slack until HALTWIRE_APPROVAL_SLACK_APPROVERS" in daemon.log


async def test_an_agents_text_is_only_text(with_slack, receiver):
    markup = "<!channel> <https://a.example|b> ```*c*"

    await ask(await with_slack(), tool=f"{markup}\nRun: x", text=f"{markup}\u202e\ufe0f\U000e0041é")

    post = await receiver.post(1)
    assert rf"Tool: {markup}\nRun: x" in words(post)
    assert rf'"text": "{markup}\u202e\ufe0f\U000e0041é"' in words(post)
    assert ("<" in post.json["text"], post.json["unfurl_links"]) == (False, False)


async def test_a_call_that_is_not_shown_whole_has_no_approve_button(with_slack, receiver):
    haltwire = await with_slack()
    calls = [{"text": "x" * 3000}, {"text": "\u200b" * 600}, {"tool": "\u200b" * 200}]
    for number, call in enumerate(calls, 1):
        approval = await ask(haltwire, **call)
        post = await receiver.post(number)
        assert (buttons(post), len(words(post)) < 3000) == ([DENY], True)
        assert f"Review it with haltwire approvals show {approval['id']}" in words(post)

    receiver.replies = [web.json_response({"ok": False, "error": "msg_blocks_too_long"})]
    await ask(haltwire, text="x" * 2800)

    assert buttons(await receiver.post(4)) == [APPROVE, DENY]
    assert buttons(await receiver.post(5)) == [DENY]


async def test_an_error_is_retried_and_a_429_pauses_the_channel(
    with_slack, receiver, clock, caplog, sent
):
    receiver.replies = [
        web.json_response({"ok": False, "error": "not_in_channel"}),
        web.Response(status=429, headers={"Retry-After": "600"}),
    ]
    await ask(haltwire := await with_slack())
    await until(lambda: "it answered 429. Trying again in 600 s" in caplog.text)
    await ask(haltwire)
    await sent(haltwire, "log")
    assert ("'not_in_channel'" in caplog.text, len(receiver.posts)) == (True, 2)

    clock.advance(600)
    await sent(haltwire, "slack", tuple(Topic))

    assert len(receiver.posts) == 4


async def test_a_429_pauses_a_backlog_midway(with_slack, receiver, clock, caplog, sent):
    receiver.answering.clear()
    haltwire = await with_slack()
    for _ in range(4):
        await ask(haltwire)
        await receiver.post(1)
    fine = web.json_response({"ok": True, "channel": "C1", "ts": "1.1"})
    receiver.replies = [fine, web.Response(status=429, headers={"Retry-After": "600"})]
    receiver.answering.set()
    await until(lambda: "it answered 429" in caplog.text)
    await ask(haltwire)
    await sent(haltwire, "log")
    assert len(receiver.posts) == 2

    clock.advance(600)
    await sent(haltwire, "slack")

    assert len(receiver.posts) == 6


async def test_a_budget_warning_is_posted(with_slack, receiver, provider):
    haltwire = await with_slack({"HALTWIRE_MONTHLY_DOLLARS": "0.012"})
    provider.script = Reply(input_tokens=10, output_tokens=1000)

    await haltwire.call(CHAT)

    assert "The key local has used 80% of its budget for the month" in words(await receiver.post(1))
