"""What the pages say, read over HTTP."""

import html
import re
from urllib.parse import quote

from haltwire.sdk.gate import Hold, Said, Used, gate_of
from haltwire.server.console.pages import PAGES
from haltwire.store import history, queries
from haltwire.testing import Reply
from tests.console.tab import Tab
from tests.openbox.agent import Agent
from tests.support.approvals import ask, decide, look, request
from tests.support.books import connect
from tests.support.control import endless_stream, open_run
from tests.support.databases import on_both
from tests.support.sdk import client  # noqa: F401
from tests.support.wires import CHAT, MESSAGES

MARKUP = '"><script>alert(1)</script><b style=x>'
DOLLAR = Reply(input_tokens=500_000, output_tokens=0)
"""On the chat model. On the other it is $1.50."""


def link(page, label):
    return html.unescape(re.search(rf'href="([^"#]+)[^"]*"[^>]*>{label}', page.html)[1])


async def test_an_empty_page_gives_a_command_to_try(haltwire):
    tab = await Tab.of(haltwire.operator)

    for path, command in {
        "/admin": "haltwire run --dollars",
        "/admin/runs": "haltwire run --dollars",
        "/admin/approvals": "haltwire demo --console",
        "/admin/keys": "haltwire keys create",
        "/admin/policies": "haltwire init",
    }.items():
        assert command in (await tab.get(path)).words
    assert (await tab.send("GET", "/", {"Accept": "text/html"})).headers["Location"] == "/admin"
    assert (await tab.get("/admin/")).headers["Location"] == "/admin"
    assert (await tab.get("/")).status == 404


@on_both
async def test_the_overview_adds_up_whole_days_by_model_key_and_team(haltwire, provider, clock):
    provider.script = DOLLAR
    await haltwire.operator.post("/v1/teams", name="research", dailyDollars=10)
    ada = await haltwire.new_key("ada", team="research", dailyDollars=2.5)
    bob = await haltwire.new_key("bob")
    await bob.call(MESSAGES)
    clock.advance(7 * 86_400)
    for _ in range(2):
        await ada.call(CHAT)
    tab = await Tab.of(haltwire.operator)

    month, week = await tab.get("/admin"), await tab.get("/admin?days=7&by=team")

    assert "Spent today (UTC) $2.00 2 calls" in month.words
    assert "Last 30 days $3.50 3 calls" in month.words
    assert "By model test-chat $2.00 57% test-msg $1.50 43%" in month.words
    assert "By key ada $2.00 57% bob $1.50 43% By team research $2.00 57% (none)" in month.words
    assert "ada key, today $2.00 of $2.50 research team, today $2.00 of $10.00" in month.words
    assert re.findall(r'<rect class="(s\d)".*? height="([\d.]+)%', month.html) == [
        *(("s1", "75.0"), ("s0", "100.0"))
    ]
    assert "Last 7 days $2.00" in week.words and "test-msg" not in week.words


async def test_a_pool_is_marked_and_a_run_links_to_the_one_that_it_follows(haltwire):
    pool = await open_run(haltwire, runId="day", pool=True)
    first = await open_run(haltwire, runId="first")
    await open_run(haltwire, runId="second", parentId=pool, follows=first)
    tab = await Tab.of(haltwire.operator)

    follower = await tab.get("/admin/run?id=second")

    assert "Follows first" in follower.words and "Pool" not in follower.words
    assert link(follower, "first") == "/admin/run?id=first"
    assert "Pool Its child runs share its budget" in (await tab.get("/admin/run?id=day")).words
    assert (await tab.get("/admin/runs")).words.count("· pool") == 1


@on_both
async def test_runs_are_searched_by_any_part_and_filtered(haltwire):
    await open_run(haltwire, name="Nightly 100% build")
    await open_run(haltwire.operator, name="triage", metadata={"customer": "Acme"})
    await haltwire.cancel(cancelled := await open_run(haltwire, name="nightly_docs"))
    tab = await Tab.of(haltwire.operator)

    async def found(query):
        page = await tab.get(f"/admin/runs?{query}")
        return re.findall(r'<a href="/admin/run\?[^"]*">([^<]*)', page.html)

    assert await found("q=NIGHT") == ["nightly_docs", "Nightly 100% build"]
    assert await found("q=%25") == await found("q=night&status=running") == ["Nightly 100% build"]
    assert await found("q=y_") == await found(f"q={cancelled[:13]}") == ["nightly_docs"]
    assert await found("q=acme") == await found("key=operator") == ["triage"]
    assert "No run matches" in (await tab.get("/admin/runs?q=%00!")).words


async def test_paging_reaches_every_run_and_every_event_once(haltwire):
    runs = [await haltwire.new_run() for _ in range(51)]
    for _ in range(70):
        await haltwire.post(f"/v1/runs/{runs[0]}/steps")
    tab = await Tab.of(haltwire.operator)

    for path, label, keys in (
        ("/admin/runs", "Older runs", runs),
        (f"/admin/run?id={runs[0]}", "Earlier events", [str(seq) for seq in range(1, 72)]),
    ):
        second = await tab.get(link(first := await tab.get(path), label))
        rows = re.findall(r'<(?:tr|li)[^>]* data-key="([^"]+)"', first.html + second.html)
        assert rows == keys[::-1] and label not in second.words


async def test_a_runs_page_tells_its_story_and_shows_what_is_held(haltwire, provider):
    operator, provider.script = haltwire.operator, DOLLAR
    rule = {"name": "no-wipe", "tool": "wipe", "then": "block", "reason": "Never."}
    await operator.post("/v1/policies", name="default", rules=[rule])
    run = await open_run(haltwire, name="release", budget={"dollars": 4, "loops": 9})
    await haltwire.call(CHAT, run)
    await haltwire.post(f"/v1/runs/{run}/checkpoints", name="drafted")
    await request(haltwire, run, "wipe", "", path="/")
    await decide(operator, await ask(haltwire, run), reason="Ship it")
    await operator.post(f"/v1/runs/{run}/extend", dollars=1)
    child = await open_run(haltwire, name="helper", parentId=run)
    tab = await Tab.of(operator)

    async with endless_stream(haltwire, provider, child):
        page = await tab.get(f"/admin/run?id={run}")

    assert re.search(r"Dollars \$1.00 of \$5.00 · \$0.16 held", page.words)
    assert "$4.00 left" in page.words and "Child runs" in page.words and "helper" in page.words
    assert re.search(r'class="line" d="M0 0.0H[^"]*V20.0H100"', page.html)
    story = (
        *("Extended by operator · $5.00, 9 loops", "Approved by operator · Ship it"),
        *("deploy asked for approval", 'wipe blocked · default/no-wipe · Never. {"path":"/"}'),
        *("Checkpoint drafted", "test-chat 500k in, 0 out $1.0000", "Opened by local · $4.00"),
    )
    assert re.search(".*".join(map(re.escape, story)), page.words), page.words


async def test_calls_that_bypass_the_proxy_and_steps_done_once_are_in_the_timeline(
    start,
    haltwire,
    client,  # noqa: F811
):
    tab, hold = await Tab.of(haltwire.operator), Hold(model=CHAT.model, parts=[Said("hi")])

    async def draft():
        async with gate_of().model_call(hold) as call:
            call.used = Used(input_tokens=1, output_tokens=7)

    async with client.run(id="run") as run:
        await run.once("notes", draft)
    usage = [{"key": "gen_ai.usage.output_tokens", "value": {"intValue": 9}}]
    spans = [{"scopeSpans": [{"spans": [{"attributes": usage}]}]}]
    ingress = await start(HALTWIRE_OTEL_INGRESS_ENABLED="true")
    await ingress.post("/r/run/v1/traces", resourceSpans=spans)
    agent = await Agent.new(haltwire)
    await agent.model("call")
    await agent.used("call", input=2, output=8)

    words = (await tab.get("/admin/run?id=run")).words
    assert "unknown 0 in, 9 out · reported in a span · no price is known" in words
    assert re.search("notes a step done once: finished.*test-chat 1 in, 7 out .*begun", words)
    words = (await tab.get(f"/admin/run?id={(await agent.run())['id']}")).words
    assert "test-chat 2 in, 8 out · reported by the agent" in words


async def test_chosen_ids_stay_apart_and_an_axis_stays_short(haltwire):
    for id in "nightly-41", "nightly-of-the-billing-service-42":
        await open_run(haltwire, runId=id, name="nightly", budget={"dollars": 33_333.33})
    tab = await Tab.of(haltwire.operator)

    listed, page = await tab.get("/admin/runs"), await tab.get("/admin/run?id=nightly-41")

    assert re.search("nightly-of-t…g-service-42.*nightly-41", listed.words)
    assert "$33.3k $16.7k $0" in page.words


async def test_a_field_gives_back_exactly_what_was_typed(haltwire):
    persian = "\u0645\u06cc\u200c\u0631\u0648\u062f"  # It is spelled with a non-joiner.
    approval = await ask(haltwire, run := await haltwire.new_run(dollars=1))
    tab, stale = await Tab.of(haltwire.operator), {"csrf": "", "run": run, "reason": persian}

    for page in (
        await tab.get(f"/admin/runs?q={quote(persian)}"),
        await tab.press("extend", f"/admin/run?id={run}", **stale),
        await tab.press("deny", approval=approval["id"], **stale),
    ):
        assert f'value="{persian}"' in page.html


@on_both
async def test_a_burn_down_counts_child_runs_and_stays_exact_when_it_starts_late(
    haltwire, provider, ledger
):
    provider.script = DOLLAR
    run = await haltwire.new_run(dollars=10)
    child = await open_run(haltwire, parentId=run)
    for payer in run, child, run, child:
        await haltwire.call(CHAT, payer)
    await haltwire.run(run)

    with connect(ledger) as db:
        whole = history.spent_over_time(db, queries.run(db, run))
        late = history.spent_over_time(db, queries.run(db, run), most_events=4)

    assert [nanos / 1e9 for _, nanos in whole] == [0, 1, 2, 3, 4]
    assert late == whole[2:]


async def test_whatever_an_agent_wrote_stays_text_under_a_strict_policy(haltwire):
    rule = {"name": MARKUP, "then": "approve", "when": f"tool != '{MARKUP}!'", "reason": MARKUP}
    await haltwire.operator.post("/v1/policies", name=MARKUP, rules=[rule], unattended=[MARKUP])
    run = await open_run(haltwire, name=MARKUP, metadata={MARKUP: MARKUP}, policyRef=MARKUP)
    approval = await ask(haltwire, run, MARKUP, MARKUP, **{MARKUP: MARKUP, "inner": [MARKUP]})
    await decide(haltwire.operator, await ask(haltwire, run, MARKUP), "deny", reason=MARKUP)
    await haltwire.post(f"/v1/runs/{run}/checkpoints", name=MARKUP)
    await haltwire.call(CHAT, MARKUP)
    tab = await Tab.of(haltwire.operator)

    for path in set(PAGES) - {"/admin/keys"}:
        page = await tab.get(f"{path}?id={approval['id'] if path.endswith('approval') else run}")
        assert page.status == 200 and MARKUP in page.words
        assert not re.search(
            r'<script>|<style|<[^<>"]*\s(style|on\w+)=|(src|href)="[^/#]', page.html
        )
        policy = page.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


async def test_a_run_is_reached_and_cancelled_whatever_its_id(haltwire):
    tab = await Tab.of(haltwire.operator)

    for id in "..", "a/b?c=d&e#f %41+é\ufe0f":
        await haltwire.call(CHAT, id)
        address = link(await tab.get("/admin/runs?status=running"), re.escape(id[:2]))
        named = re.search(r'name="run" value="([^"]*)"', (await tab.get(address)).html)[1]
        answer = await tab.press("cancel", address, run=html.unescape(named))

        assert "Cancelled by operator" in (await tab.get(answer.headers["Location"])).words


async def test_an_approval_shows_the_whole_call_with_nothing_hidden(haltwire):
    command = "ls \u202etxt.sh\u200b\r\U000e0041\u3164é\nreboot"
    await ask(haltwire, None, "sh\u2066", command=command, env={"A\u00ad": "1"}, n="1", none="")
    long = await ask(haltwire, None, "upload", text="x" * 100_000 + " THE END")
    tab = await Tab.of(haltwire.operator)

    page = await tab.get("/admin/approvals")

    marks = re.findall(r"<mark>U\+(\w+)</mark>", page.html)
    assert marks == ["2066", "202E", "200B", "000D", "E0041", "3164", "00AD"]
    assert "é<i></i>\nreboot" in page.html and "invisible" in page.words
    assert "<dd>1</dd>" in page.html and 'none ""' in page.words
    assert f'name="approval" value="{long["id"]}"' not in page.html
    alone = await tab.get(link(page, "Read all 100.0 kB"))
    assert "x" * 100_000 + " THE END" in alone.words and 'value="approve"' in alone.html


async def test_a_refused_form_says_why_and_keeps_what_was_typed(haltwire):
    approval = await ask(haltwire, run := await haltwire.new_run(dollars=1, seconds=600))
    await decide(haltwire.operator, approval, "deny")
    tab, address = await Tab.of(haltwire.operator), f"/admin/run?id={run}"

    late = await tab.press("approve", run=run, approval=approval["id"])
    assert late.status == 409 and "was denied already" in late.words
    assert (await look(haltwire, approval))["status"] == "denied"
    for bad in {"dollars": "-1"}, {"dollars": "nan"}, {"minutes": "1.5"}, {"loops": "3"}:
        refused = await tab.press("extend", address, run=run, reason="One more go", **bad)
        assert refused.status == 400 and 'value="One more go"' in refused.html

    await tab.press("extend", address, run=run, dollars=".5", minutes="2", tokens="")
    budget = (await haltwire.run(run))["budget"]
    assert (budget["dollars"], budget["seconds"]) == (1.5, 720)


@on_both
async def test_an_address_that_means_nothing_gets_a_page_that_says_so(haltwire):
    tab = await Tab.of(haltwire.operator)

    for path, status in {
        "/admin/nothing": 404,
        "/admin/static/..%2Fdoor.py": 404,
        "/admin/run": 404,
        "/admin/run?id=%00": 404,
        "/admin/approval?id=%ff": 404,
        "/admin/runs?status=asleep": 400,
        "/admin/runs?key=%00": 400,
        "/admin/runs?after=nothing": 400,
    }.items():
        page = await tab.get(path)
        assert page.status == status and "cannot be shown" in page.words, path
    assert (await tab.send("POST", "/admin", data=b"action=%ff")).status == 400
    assert (await tab.get("/admin?days=0&by=calls")).status == 200


async def test_an_open_page_hears_of_what_another_daemon_does(start):
    one, other = await start(), await start()
    first, second = await Tab.of(one.operator), await Tab.of(one.operator)

    async with (
        first.watching("/admin/approvals") as ours,
        second.watching("/admin/approvals") as too,
    ):
        assert "Nothing is waiting" in await anext(ours) and await anext(too)
        await ask(other, None, "launch")

        while "launch" not in await anext(ours):
            pass
        while "launch" not in await anext(too):
            pass


async def test_a_rule_shows_each_of_its_tools(haltwire):
    tools = {"one": "wipe", "two": ["shell", "Bash"], "all": None}
    rules = [{"name": name, "tool": tool, "then": "block"} for name, tool in tools.items()]
    await haltwire.operator.post("/v1/policies", name="default", rules=rules)

    page = await (await Tab.of(haltwire.operator)).get("/admin/policies")

    assert re.findall('<code class="tag">(.*?)</code>', page.html) == ["wipe", "shell", "Bash"]
