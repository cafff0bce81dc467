"""The console in Chromium, in front of real daemons."""

import os
import re
import shutil
import signal
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect, sync_playwright

from haltwire.testing import Reply
from tests.support.shell import finish
from tests.support.wires import CHAT

PATIENCE_MS = 60_000
PHONE = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    assert program, "Install chromium."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            env={"HOME": str(tmp_path_factory.mktemp("home")), "PATH": os.defpath},
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture
def new_page(chromium):
    """Afterwards, no script has failed, and nothing has met the content policy."""
    faults = []

    def new_page(**options):
        page = chromium.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        return page

    yield new_page
    for context in chromium.contexts:
        context.close()
    assert faults == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def ask(daemon, run, tool):
    return daemon.request(f"/v1/runs/{run}/approvals", {"tool": tool, "sideEffect": "write"})["id"]


def test_an_operator_watches_a_run_decides_extends_cancels_and_stops(
    spawn, ledger, provider, shell, new_page
):
    daemon, page = spawn(**ledger), new_page()
    provider.script = Reply(input_tokens=125_000, output_tokens=0)
    page.goto(shell("console", "--no-browser", HALTWIRE_PORT=daemon.url.split(":")[2]).stdout)
    expect(page.get_by_text("No runs yet")).to_be_visible()

    run = daemon.create_run("release", dollars=1, loops=1)
    page.get_by_role("link", name="release").click()
    daemon.request(f"/r/{run}{CHAT.path}", CHAT.body())
    expect(page.get_by_text("$0.75 left")).to_be_visible()

    # What is being typed outlasts an update.
    button(page, "Extend").click()
    page.get_by_label("More loops").fill("5")
    with pytest.raises(HTTPError, match="402"):
        daemon.request(f"/r/{run}{CHAT.path}", CHAT.body())
    expect(page.get_by_text("This run is halted")).to_be_visible()
    expect(page.get_by_label("More loops")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_text("The run is extended.")).to_be_visible()
    assert daemon.request(f"/v1/runs/{run}")["budget"]["loops"] == 6

    page.get_by_role("link", name="Approvals").click()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    ids = {tool: ask(daemon, run, tool) for tool in ("merge", "deploy", "email")}
    merge, deploy, email = (page.get_by_role("article", name=tool) for tool in ids)
    expect(email).to_be_visible()
    expect(page).to_have_title(re.compile(r"^\(3\) Approvals"))
    deploy.get_by_label("Reason").fill("Not today")
    page.keyboard.press("Enter")
    place = button(deploy, "Approve").bounding_box()
    shell("approvals", "deny", ids["merge"])
    expect(button(merge, "Approve")).to_be_disabled()
    assert button(deploy, "Approve").bounding_box() == place
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Denied. The agent is told why.")).to_be_visible()
    button(email, "Approve").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    denied, approved = (daemon.request(f"/v1/approvals/{ids[t]}") for t in ("deploy", "email"))
    assert (denied["status"], denied["reason"]) == ("denied", "Not today")
    assert approved["status"] == "approved"

    # The cookie, which other ports of this host are sent too, is not enough to act.
    form = {"action": "stop", "csrf": page.locator("body").get_attribute("data-csrf")}
    assert page.request.post(page.url, form=form).status == 401

    button(page, "Stop all").click()
    button(page, "Stop every run").click()
    expect(button(page, "Lift the stop")).to_be_visible()
    assert daemon.request(f"/v1/runs/{run}")["haltReason"] == "global_stop"
    button(page, "Lift the stop").click()
    expect(page.get_by_text("The stop is lifted.")).to_be_visible()

    page.goto(f"{daemon.url}/admin/run?id={run}")
    button(page, "Cancel run").click()
    button(page, "Cancel for good").click()
    expect(page.get_by_text("The run is cancelled.")).to_be_visible()
    assert daemon.request(f"/v1/runs/{run}")["status"] == "cancelled"

    daemon.stop()
    expect(page.get_by_text("Offline")).to_be_visible()


def test_the_demo_fits_a_phone_works_without_a_script_and_leaves_nothing(shell, new_page, tmp_path):
    demo = shell.start("demo", "--dollars", "0.1", "--console", "--no-browser")
    link = next(line for line in demo.stdout if line.startswith("http"))
    page, home = new_page(viewport=PHONE, java_script_enabled=False), link.split("/enter")[0]
    page.goto(link)

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    for section in "Overview", "Keys", "Policies", "Runs":
        page.get_by_role("link", name=section, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(section)
        assert fits(), section
    page.get_by_label("Search runs").fill("flaky")
    button(page, "Search").click()
    page.get_by_role("link", name="fix the flaky test").click()
    button(page, "Extend").click()
    page.get_by_label("More dollars").fill("2")
    button(page, "Extend the run").click()
    expect(page.get_by_text("of $2.10", exact=True)).to_be_visible()
    assert fits()

    refund = page.get_by_role("article", name="refund")
    while page.goto(f"{home}/approvals") and not refund.count():
        page.wait_for_timeout(500)
    assert fits()
    button(refund, "Approve").click()
    expect(page.get_by_text("Approved. The call may run once.")).to_be_visible()

    demo.send_signal(signal.SIGTERM)
    ended = finish(demo)
    assert ended.returncode == 0 and "Traceback" not in ended.stderr
    assert list(tmp_path.glob("haltwire-*")) == []


def test_a_revoked_approver_is_sent_to_sign_in(spawn, ledger, shell, new_page):
    key = shell("keys", "create", "dana", "--role", "approver").stdout.strip()
    daemon, page = spawn(**ledger, HALTWIRE_WORKERS="2"), new_page(viewport=PHONE)
    page.goto(f"{daemon.url}/admin/approvals")
    page.get_by_label("An operator's or an approver's key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()

    shell("keys", "revoke", "dana")

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
