"""The real commands, in processes of their own."""

import asyncio
import json
import os

import pytest

from haltwire.testing import Daemon
from haltwire.testing.github import GitHubDouble
from haltwire.testing.slack import call
from tests.support.backends import BACKENDS
from tests.support.shell import Shell
from tests.support.stage import CLONE, Stage, posts, run
from tests.support.workspaces import URL, git

FILE = """\
repositories:
  - url: {url}
    remote: {remote}
github: {{apiUrl: "{api}"}}
"""


@pytest.fixture
def shell(provider, slack, tmp_path, data_dir):
    daemon = Daemon(provider, {"HALTWIRE_DATA_DIR": str(data_dir), "PATH": os.environ["PATH"]})
    shell = Shell(tmp_path, daemon.environment | slack.environment())
    with shell.started:
        yield shell


@pytest.mark.parametrize("backend", BACKENDS)
async def test_a_task_becomes_a_pull_request_through_a_kill_9(
    shell, slack, model, shop, tmp_path, data_dir, backend
):
    stage = Stage(slack, model, None, data_dir / "slack", shop, backend)
    model.agent += [
        [CLONE, call("write_plan", markdown="Make it 2"), run("git switch -c agent/total")],
        call("edit_file", path="shop.py", old_text="1", new_text="2"),
        run("sh -c 'grep -c 2 shop.py && echo ran >> marks'"),
        call("publish_diff"),
        "The test passes.",
        [run("git add shop.py"), run("git commit -m Two")],
        call("open_pull_request", title="Make the total 2", body="It was 1."),
        "Proposed.",
    ]
    async with GitHubDouble(tmp_path / "github") as github:
        remote = await github.add_repository("acme/shop", shop)
        (tmp_path / "slack.yaml").write_text(FILE.format(url=URL, remote=remote, api=github.url))
        (tmp_path / "app.pem").write_text(github.app_key)
        keys = f"HALTWIRE_GITHUB_APP_ID={github.app_id}\nHALTWIRE_GITHUB_APP_KEY_FILE=app.pem\n"
        (tmp_path / ".env").write_text(keys)
        choice = "--backend", backend, "--model", BACKENDS[backend]
        serve = "slack", "serve", "--config", "slack.yaml", *choice
        app = shell.start(*serve)
        await slack.connected()
        channel = await slack.wait_for_code_channel(await slack.mention(f"Fix the total in {URL}"))
        card = await stage.card(channel)
        await slack.say("Then open a pull request", channel, user=slack.bob)

        app.kill()
        app.wait()
        await slack.until(lambda: not slack.courier.sockets)
        app = shell.start(*serve)
        await slack.connected()
        assert stage.marks == []
        await stage.approve(channel)

        await stage.says(channel, "The test passes.")
        assert stage.marks == ["ran"] and posts(channel, "Run this command?") == [card]
        assert "+total = 2" in channel.view("diff").content and channel.view("plan")
        push = await stage.card(channel, "draft pull request")
        (asked,) = json.loads(
            (await asyncio.to_thread(shell, "approvals", "list", "--json")).stdout
        )
        await asyncio.to_thread(shell, "approvals", "approve", asked["id"])
        await stage.says(channel, "Proposed.")

        (pull,) = github.pulls
        assert (pull.title, pull.head, pull.draft) == ("Make the total 2", "agent/total", True)
        assert git(github.path_of("acme/shop"), "show", "agent/total:shop.py") == "total = 2"
        assert "outside Slack" in push.shown and len(model.heard) == 8
        app.terminate()
        _, log = await asyncio.to_thread(app.communicate)
    assert app.returncode == 0 and "ready" in log and "Traceback" not in log
    assert slack.workspace.bot_token not in log and "Fix the total" not in log
    assert shell("audit", "verify").returncode == 0


@pytest.mark.parametrize("choice", ["", "--backend openai-agents"])
def test_the_demo_plays_a_whole_task_and_needs_nothing(tmp_path, choice):
    shell = Shell(tmp_path, {"HOME": str(tmp_path), "PATH": os.environ["PATH"]})

    with shell.started:
        done = shell("slack", "demo", *choice.split())

    assert (done.returncode, done.stderr) == (0, "")
    for told in ("sh test.sh", "Approved by @ada", "+echo $((price + tax))", "/pull/1", "Archived"):
        assert told in done.stdout
    assert [path.name for path in tmp_path.iterdir() if path.name != "config"] == []
