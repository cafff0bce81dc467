"""Who gets into the console, what they may do there, and for how long."""

import asyncio
import logging
import re

from haltwire.server.console.actions import ACTIONS
from haltwire.server.console.pages import PAGES
from tests.console.tab import Tab, link_for
from tests.support.approvals import ask, look
from tests.support.books import connect
from tests.support.control import run_token
from tests.support.databases import on_both
from tests.support.wires import CHAT


@on_both
async def test_a_link_signs_in_one_browser_on_any_daemon_of_the_ledger(start):
    one, other = await start(), await start()
    link = await link_for(one.operator)
    assert (await Tab(one).send("HEAD", link)).status == 200
    tabs = [Tab(one), Tab(other), Tab(one), Tab(other)]

    answers = await asyncio.gather(*(tab.get(link) for tab in tabs))

    assert sorted(answer.status for answer in answers) == [303, 401, 401, 401]
    (cookie,) = {tab.cookie for tab in tabs} - {""}
    assert await Tab(one, cookie).is_signed_in() and await Tab(other, cookie).is_signed_in()


async def test_links_and_sessions_expire_and_are_cleared_away(haltwire, clock, ledger):
    tab, link = await Tab.of(haltwire.operator), await link_for(haltwire.operator)

    clock.advance(301)
    assert "has expired" in (await Tab(haltwire).get(link)).words
    assert await tab.is_signed_in()
    clock.advance(12 * 3600)
    assert not await tab.is_signed_in()

    await Tab.of(haltwire.operator)
    with connect(ledger) as db:
        assert db.execute("SELECT count(*) FROM passes") == [(1,)]


async def test_nobody_is_signed_in_for_being_local_or_for_holding_an_agents_key(haltwire):
    for path in PAGES:
        assert (await Tab(haltwire).get(path)).headers["Location"].startswith("/admin/sign-in")
    assert (await Tab(haltwire).get("/admin/events")).status == 401
    agent = await haltwire.new_key("agent")
    confined = await run_token(haltwire.operator, await haltwire.operator.new_run())
    tokens = [client.headers["X-Haltwire-Key"] for client in (agent, confined)]

    for typed, status in zip([*tokens, "", "guess"], [403, 401, 401, 401], strict=True):
        answer = await Tab(haltwire).send("POST", "/admin/sign-in", data={"key": typed})
        assert (answer.status, "Set-Cookie" in answer.headers) == (status, False)
        assert not (typed and typed in answer.html)


async def test_a_typed_key_leads_back_to_the_page_asked_for_and_never_elsewhere(haltwire):
    tab, key = Tab(haltwire), {"key": f" {haltwire.operator_token}\n"}
    sign_in = (await tab.get("/admin/runs?status=halted")).headers["Location"]

    answer = await tab.send("POST", sign_in, data=key)

    assert answer.headers["Location"] == "/admin/runs?status=halted"
    for elsewhere in "//elsewhere.invalid", "https://elsewhere.invalid/admin", "/admin/../v1/keys":
        answer = await tab.send("POST", f"/admin/sign-in?next={elsewhere}", data=key)
        assert answer.headers["Location"] == "/admin"


async def test_the_cookie_is_no_key_and_no_secret_is_kept_in_clear(haltwire, ledger, caplog):
    caplog.set_level(logging.DEBUG)
    await haltwire.new_key("agent")
    link, unused, tab = *[await link_for(haltwire.operator) for _ in range(2)], Tab(haltwire)
    given = (await tab.get(link)).headers["Set-Cookie"]
    secrets = [text.partition("=")[2] for text in (tab.cookie, unused)]

    assert {"HttpOnly", "Path=/admin", "SameSite=Lax"} <= set(given.split("; "))
    assert tab.cookie.startswith(f"haltwire_console_{haltwire.url.rpartition(':')[2]}=")
    assert haltwire.operator_token not in link + given
    assert (await tab.get("/v1/runs")).status == 401
    assert (await tab.send("POST", CHAT.path, json=CHAT.body())).status == 401
    for secret in secrets:
        assert (await haltwire.using(secret).get("/v1/approvals")).status == 401
    assert not await Tab(haltwire, f"haltwire_console={secrets[1]}").is_signed_in()
    assert (await Tab(haltwire).get(f"/admin/enter?code={secrets[0]}")).status == 401
    with connect(ledger) as db:
        kept = str(db.execute("SELECT * FROM passes")) + caplog.text
    assert not any(secret in kept for secret in [*secrets, haltwire.operator_token])


async def test_an_approver_sees_and_does_nothing_but_approvals(haltwire):
    operator = haltwire.operator
    approval = await ask(operator)
    tab, run = await Tab.of(await haltwire.new_key("dana", role="approver")), approval["runId"]

    assert (await tab.get("/admin")).headers["Location"] == "/admin/approvals"
    for path in set(PAGES) - {"/admin", "/admin/approvals", "/admin/approval"}:
        assert (await tab.get(f"{path}?id={run}")).status == 403
    links = re.findall(r'href="(/admin/[a-z]+)', (await tab.get("/admin/approvals")).html)
    assert set(links) == {"/admin/static", "/admin/approvals", "/admin/approval"}
    async with tab.watching("/admin/keys") as updates:
        assert "nothing else" in await anext(updates)
    for action in set(ACTIONS) - {"approve", "deny"}:
        assert (await tab.press(action, run=run, dollars="1", name="dana")).status == 403
    assert (await operator.run(run))["status"] == "waiting_approval"

    await tab.press("deny", run=run, approval=approval["id"], reason="Not on a Friday")
    decided = await look(operator, approval)
    assert [decided[field] for field in ("status", "decidedBy", "onBehalfOf", "reason")] == [
        *("denied", "dana", "web", "Not on a Friday")
    ]


async def test_revoking_a_key_ends_its_links_sessions_and_streams_for_good(start):
    one, other = await start(), await start()
    dana = await one.new_key("dana", role="approver")
    tab, link, operator = await Tab.of(dana), await link_for(dana), await Tab.of(other.operator)

    async with tab.watching("/admin/approvals") as updates:
        await anext(updates)
        assert (await operator.press("revoke", "/admin/keys", name="dana")).status == 303
        assert [update async for update in updates] == []

    await one.new_key("dana", role="approver")
    assert not await tab.is_signed_in()
    assert (await Tab(one).get(link)).status == 401


async def test_a_session_outlasts_a_restart_but_not_a_new_operator_token(start):
    first = await start(HALTWIRE_OPERATOR_TOKEN="old")
    tab = await Tab.of(first.operator)
    async with tab.watching("/admin") as updates:
        await anext(updates)
        await first.stop()
        assert [update async for update in updates] == []

    assert await Tab(await start(HALTWIRE_OPERATOR_TOKEN="old"), tab.cookie).is_signed_in()
    assert not await Tab(await start(HALTWIRE_OPERATOR_TOKEN="new"), tab.cookie).is_signed_in()


async def test_signing_out_ends_the_session_for_every_copy_of_its_cookie(haltwire):
    tab = await Tab.of(haltwire.operator)
    copy = Tab(haltwire, tab.cookie)

    await tab.press("sign-out")

    assert not await copy.is_signed_in()


async def test_a_form_needs_its_sessions_token_its_origin_and_the_first_proof(haltwire):
    tab, other = await Tab.of(haltwire.operator), await Tab.of(haltwire.operator)
    stop = {"action": "stop", "csrf": tab.csrf}

    for csrf in "", "é", other.csrf:
        assert (await tab.press("stop", csrf=csrf)).status == 403
    for headers in (
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
    ):
        assert (await tab.send("POST", "/admin", headers, data=stop)).status == 403
    await tab.get(f"/admin?action=stop&csrf={tab.csrf}")
    assert (await tab.press("bind", proof="first")).status == 204
    assert (await tab.press("bind", proof="second")).status == 401
    assert (await tab.press("stop", proof="second")).status == 401
    assert (await tab.press("stop")).status == 401
    assert not (await haltwire.operator.get("/v1/stop")).json["stopped"]

    assert (await tab.press("stop", proof="first")).status == 303
    assert (await haltwire.operator.get("/v1/stop")).json["stopped"]


async def test_it_works_behind_the_reverse_proxy_in_the_manual(haltwire):
    forwarded = {
        "Host": "localhost",
        "X-Forwarded-For": "192.0.2.1",
        "X-Forwarded-Proto": "https",
        "Origin": "https://haltwire.example.com",
        "Sec-Fetch-Site": "same-origin",
    }

    key = {"key": haltwire.operator_token}
    answer = await Tab(haltwire).send("POST", "/admin/sign-in", forwarded, data=key)

    assert answer.headers["Location"] == "/admin"
    assert "Secure" in answer.headers["Set-Cookie"].split("; ")


async def test_a_page_behind_a_reverse_proxy_cannot_spend_as_the_local_agent(haltwire):
    headers = {"Origin": "http://dev.example.com", "Sec-Fetch-Site": "same-origin"}

    answer = await haltwire.call(CHAT, headers=headers)

    assert (answer.status, "foreign Origin" in answer.message) == (403, True)
