"""`haltwire console`: which daemon its link leads to."""

import asyncio
import signal
import subprocess
import sys

import pytest

from tests.console.tab import Tab
from tests.support.client import Client
from tests.support.control import open_run
from tests.support.shell import finish


async def follow(session, link):
    url, _, rest = link.strip().partition("/admin")
    tab = Tab(Client(session, url))
    await tab.get(f"/admin{rest}")
    return tab


async def test_it_opens_a_browser_on_the_daemon_at_haltwire_url(haltwire, shell, session, tmp_path):
    key = (await haltwire.new_key("dana", role="approver")).headers["X-Haltwire-Key"]
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o700)
    remote = {"HALTWIRE_URL": haltwire.url, "BROWSER": str(browser)}

    done = await asyncio.to_thread(shell, "console", **remote, HALTWIRE_KEY=key)

    assert done.stdout == (tmp_path / "opened").read_text() and key not in done.stdout
    tab = await follow(session, done.stdout)
    assert await tab.is_signed_in() and (await tab.get("/admin/keys")).status == 403


@pytest.mark.parametrize("on_the_port", ["nothing", "another token", "named by .env"])
async def test_with_no_daemon_of_its_own_it_serves_the_ledger_itself(
    start, shell, session, closed_port, on_the_port
):
    other = await start(HALTWIRE_OPERATOR_TOKEN="another" if "token" in on_the_port else "")
    run = await open_run(other, name="at work elsewhere", budget={"dollars": 1})
    port = str(closed_port) if on_the_port == "nothing" else other.url.rpartition(":")[2]
    if ".env" in on_the_port:
        (shell.home / ".env").write_text(f"HALTWIRE_PORT={port}\n")
        port = None

    console = shell.start("console", "--no-browser", HALTWIRE_PORT=port)
    tab = await follow(session, await asyncio.to_thread(console.stdout.readline))

    assert tab.client.url != other.url
    assert "at work elsewhere" in (await tab.get("/admin/runs")).words
    await tab.press("cancel", run=run)
    assert (await other.run(run))["status"] == "cancelled"
    assert (await tab.get("/v1/runs")).status == 401
    console.send_signal(signal.SIGINT)
    ended = await asyncio.to_thread(finish, console)
    assert ended.returncode == 0 and "until Ctrl-C" in ended.stderr


def test_an_agent_under_haltwire_run_gets_no_link(shell):
    done = shell("console", "--no-browser", HALTWIRE_ENCLOSING_RUN="some-run")

    assert (done.returncode, done.stdout) == (1, "")


def test_a_daemon_loads_no_template_engine_to_start():
    program = "import sys, haltwire.server.daemon; sys.exit('jinja2' in sys.modules)"

    subprocess.run([sys.executable, "-c", program], env={}, check=True)
