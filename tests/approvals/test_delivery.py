"""Notices reach each channel: once if all goes well, and at least once if not."""

import asyncio
import re
import stat
from base64 import b64encode

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from haltwire.kernel.notices import CLAIM_S, RETRY_DELAYS_S
from haltwire.runtime.database import wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.notify.notifier import KEPT_S, LOOK_S
from haltwire.runtime.settings import load_settings
from haltwire.runtime.views import moment
from haltwire.server.embedded import embedded
from haltwire.store.tables import DELIVERIES, NOTICES
from haltwire.testing import Reply
from tests.support.approvals import ask, decide
from tests.support.client import Client, until
from tests.support.wires import CHAT

SECRET = "whsec_" + b64encode(b"a made-up secret of 28 bytes").decode()


@pytest.fixture
def hooked(start, receiver):
    return lambda **more: start(HALTWIRE_APPROVAL_WEBHOOK=f"{receiver.url}/s3cret?a=%2F", **more)


async def test_a_webhook_gets_each_pending_approval_signed_and_no_decision(hooked, receiver, sent):
    haltwire = await hooked(HALTWIRE_APPROVAL_WEBHOOK_SECRET=SECRET)
    approval = await ask(haltwire, to="北京")
    post = await receiver.post(1)
    await decide(haltwire.operator, approval)
    await ask(haltwire)
    await sent(haltwire, "webhook")

    assert post.path == "/s3cret?a=%2F"
    assert Webhook(SECRET).verify(post.body, post.headers) == {
        "event": "approval.pending",
        "id": approval["id"],
        "run_id": approval["runId"],
        "step_index": 0,
        "tool": "deploy",
        "side_effect": "write",
        "arguments": {"to": "北京"},
        "created_at": approval["createdAt"],
        "expires_at": approval["expiresAt"],
        "key": "local",
        **{name: approval.get(name, "") for name in ("policy", "rule", "why")},
    }
    assert [post.json["event"] for post in receiver.posts] == ["approval.pending"] * 2
    assert "arguments" not in receiver.posts[1].json


async def test_without_a_secret_one_is_made_and_kept_private(hooked, receiver, data_dir):
    await ask(await hooked())

    post, path = await receiver.post(1), data_dir / "webhook.secret"

    assert Webhook(path.read_text().strip()).verify(post.body, post.headers)["tool"] == "deploy"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_several_daemons_send_each_notice_once(hooked, receiver, sent, caplog):
    daemons = [await hooked() for _ in range(3)]

    approvals = await asyncio.gather(*(ask(daemon) for daemon in daemons * 7))
    await sent(daemons[0], "webhook")
    await sent(daemons[0], "log")

    ids = sorted(approval["id"] for approval in approvals)
    assert sorted(post.json["id"] for post in receiver.posts) == ids
    assert sorted(re.findall(r"approvals approve ([\w-]+)", caplog.text)) == ids


async def test_retries_keep_their_id_follow_no_redirect_and_end(hooked, receiver, clock, caplog):
    attempts = len(RETRY_DELAYS_S) + 1
    moved = {"Location": f"{receiver.url}/elsewhere"}
    receiver.replies = [web.Response(status=307, headers=moved) for _ in range(attempts)]
    haltwire = await hooked()
    await ask(haltwire)

    for number, delay_s in enumerate(RETRY_DELAYS_S, 1):
        await until(lambda number=number: caplog.text.count("Trying again") >= number)
        clock.advance(delay_s)
    await until(lambda: f"Giving up after {attempts} attempts" in caplog.text)
    clock.advance(CLAIM_S)
    await asyncio.sleep(2 * LOOK_S)

    assert len(receiver.posts) == attempts
    assert len({(post.path, post.headers["webhook-id"], post.body) for post in receiver.posts}) == 1
    assert ("it answered 307" in caplog.text, "s3cret" in caplog.text) == (True, False)


async def test_a_receiver_that_is_down_is_named_without_its_path(start, closed_port, caplog):
    await ask(
        await start(HALTWIRE_APPROVAL_WEBHOOK=f"http://u:s3cret@127.0.0.1:{closed_port}/s3cret")
    )

    await until(lambda: "the webhook at 127.0.0.1: Connection refused" in caplog.text)

    assert "s3cret" not in caplog.text


async def test_a_silent_channel_delays_no_other(hooked, receiver, receivers, provider, caplog):
    receiver.answering.clear()
    budgets = await receivers()
    haltwire = await hooked(
        HALTWIRE_BUDGET_WEBHOOK=budgets.url,
        HALTWIRE_APPROVAL_WEBHOOK_SECRET=SECRET,
        HALTWIRE_DAILY_DOLLARS="0.012",
    )
    await ask(haltwire)
    await receiver.post(1)

    provider.script = Reply(input_tokens=10, output_tokens=1000)
    assert (await haltwire.call(CHAT)).status == 200
    post = await budgets.post(1)
    await until(lambda: "The key local has used 80% of its budget for the day" in caplog.text)

    warning = Webhook(SECRET).verify(post.body, post.headers)
    assert (warning["event"], warning["key"], warning["period"]) == (
        "budget.warning",
        "local",
        "day",
    )
    assert (warning["spent_dollars"], warning["limit_dollars"]) == (0.01002, 0.012)
    assert (len(receiver.posts), "did not reach" in caplog.text) == (1, False)
    receiver.answering.set()


async def test_a_notice_cut_off_by_kill_9_is_sent_again(
    spawn, ledger, hooked, receiver, session, clock
):
    receiver.answering.clear()
    daemon = spawn(**ledger, HALTWIRE_APPROVAL_WEBHOOK=f"{receiver.url}/s3cret?a=%2F")
    await ask(Client(session, daemon.url))
    first = await receiver.post(1)

    daemon.kill()
    receiver.answering.set()
    clock.move_to(moment(wall_clock()))
    clock.advance(CLAIM_S)
    await hooked()

    second = await receiver.post(2)
    assert (second.body, second.headers["webhook-id"]) == (first.body, first.headers["webhook-id"])


async def test_an_embedded_server_leaves_notices_to_the_daemon(
    ledger, hooked, receiver, session, clock, sent, caplog
):
    async with embedded(load_settings(Environment(ledger))) as server:
        client = Client(session, server.url).using(server.operator_token)
        pending, decided, orphaned = [await ask(client) for _ in range(3)]
        await asyncio.sleep(2 * LOOK_S)
        await decide(client, decided)
        await client.cancel(orphaned["runId"])
    assert "waits for approval" not in caplog.text

    clock.move_to(moment(wall_clock()))
    haltwire = await hooked()
    await sent(haltwire, "webhook")
    await sent(haltwire, "log")

    assert [post.json["id"] for post in receiver.posts] == [pending["id"]]
    assert re.findall(r"approvals approve ([\w-]+)", caplog.text) == [pending["id"]]


async def test_an_agents_text_stays_on_its_line_of_the_log(haltwire, caplog):
    await ask(haltwire, tool="x\nERROR \x1b[2J\u202e\u2028%s")

    line = await until(lambda: next((m for m in caplog.messages if "waits for" in m), ""))

    assert r"call 'x\nERROR \x1b[2J\u202e\u2028%s'." in line


async def test_old_notices_go_unless_their_approval_is_pending(haltwire, clock, sent):
    run, read = await haltwire.new_run(), haltwire.governor.store.read
    pending, decided = await ask(haltwire, run, n=1), await ask(haltwire, run, n=2)
    await decide(haltwire.operator, decided)
    await sent(haltwire, "log")
    assert len(await read(NOTICES.select, "")) == 3

    clock.advance(KEPT_S + 1)
    await until(lambda: read(lambda db: len(NOTICES.select(db, "")) == 1))

    (notice,), (delivery,) = await read(NOTICES.select, ""), await read(DELIVERIES.select, "")
    assert (notice.subject, delivery.notice_id) == (pending["id"], notice.id)
