"""Pull requests, archiving, what time does to a session, and threads in place of channels."""

import pytest

from haltwire.slack.workspace import GitHub
from haltwire.testing.github import GitHubDouble
from haltwire.testing.slack import call
from tests.support.backends import BACKENDS
from tests.support.client import until
from tests.support.stage import CLONE, FOR_EVER, mark, posts, run
from tests.support.workspaces import git

EDIT = call("edit_file", path="shop.py", old_text="1", new_text="2")
COMMIT = [run("git add ."), run("git commit -m 'Fix the total'")]
WORK = [CLONE, run("git switch -c agent/total"), EDIT, *COMMIT]
PROPOSE = call("open_pull_request", title="Fix the total", body="It was 1.")
ARCHIVE = call("archive_channel", summary="All fixed.")
DAY_S = 86_400


@pytest.fixture
async def github(stage, shop, tmp_path):
    async with GitHubDouble(tmp_path / "github") as github:
        stage.repository["remote"] = await github.add_repository("acme/shop", shop)
        stage.setup["code_host"] = GitHub(github.token, api_url=github.url)
        yield github


async def test_the_approved_commit_is_pushed_and_the_channel_archived(
    everywhere, slack, model, github
):
    stage = everywhere
    more = [call("write_file", path="tax.py", content="tax = 2\n"), *COMMIT, PROPOSE]
    channel = await stage.task([*WORK, PROPOSE, *more], "Proposed.")
    card = await stage.card(channel, "1 file, +1 -1")
    assert github.pulls == [] and await github.commit_of("acme/shop", "agent/total") is None
    await stage.approve(channel)
    again = await stage.card(channel, "2 files")
    assert await github.commit_of("acme/shop", "agent/total") in card.shown
    await stage.approve(channel, "2 files")

    await stage.says(channel, "Proposed.")
    (pull,) = github.pulls
    assert pull.draft and "Ada" in pull.body and channel.view("pull_request")
    pushed = await github.commit_of("acme/shop", "agent/total")
    assert pushed in again.shown and (await stage.notes("pull_request"))[-1]["commit"] == pushed

    slack.faults.refuse("agents.conversations.archive", "restricted_action")
    await stage.turn(channel, "We are done", ARCHIVE, "It would not archive.")
    await slack.wait_for_status(channel, "active")
    assert "restricted_action" in stage.heard
    model.agent.append(ARCHIVE)
    await slack.say("Try again", channel)

    await stage.says(channel.origin, "All fixed.")
    await stage.settled()
    kinds = [each.kind for each in slack.happenings if each.channel is channel]
    assert channel.is_archived and kinds[-2:] == ["status", "archived"]
    assert slack.status(channel) == "closed" and len(posts(channel, "All fixed.")) == 1
    assert len(model.heard) == 5
    await until(lambda: is_finished(stage))


async def test_a_push_is_on_record_though_its_pull_request_fails(stage, github):
    del github.grants[github.token].permissions["pull_requests"]
    channel = await stage.task([*WORK, PROPOSE], "Only pushed.")
    await stage.approve(channel)
    await stage.says(channel, "Only pushed.")

    (note,) = await stage.notes("push")
    assert note["commit"] == await github.commit_of("acme/shop", "agent/total")
    assert await stage.notes("pull_request") == github.pulls == []


async def is_finished(stage):
    return (await stage.session_run())["status"] == "completed"


async def test_archiving_from_slack_stops_the_work_and_keeps_it(everywhere, slack, model):
    stage = everywhere
    channel = await stage.task(WORK, FOR_EVER)
    await slack.until(lambda: len(model.heard) == 2)
    await stage.settled()
    await slack.archive(channel)
    await until(lambda: is_finished(stage))
    await until(lambda: not model.heard[1].is_open)
    stage.ahead_s = 6 * DAY_S
    await stage.restart()

    await slack.unarchive(channel)
    await stage.turn(channel, "Go on", run("git log -1"), "Still here.")
    assert "Fix the total" in git(stage.tree, "log", "-1") and "Exit code 0" in stage.heard
    assert posts(channel, "Stopped") == []


async def test_with_no_code_host_the_work_is_a_patch_and_closing_over_it_asks(stage, slack, model):
    await stage.start()
    channel = slack.add_code_channel("no-origin")
    model.agent.append([*WORK, PROPOSE, ARCHIVE, mark("never")])
    await slack.mention("Fix the total", channel)

    await stage.approve(channel, "draft pull request")
    await stage.approve(channel, "Some work was not pushed")

    await slack.until(lambda: channel.is_archived)
    (patch,) = [file for message in channel.messages for file in message.files]
    assert b"+total = 2" in patch.content
    errors = [each.error for each in slack.calls_to("agents.conversations.archive")]
    assert errors == ["no_origin_link", None] and posts(channel, "echo never") == []


async def test_a_quiet_session_is_closed_and_only_later_deleted(stage, slack):
    channel = await stage.task([CLONE, EDIT], "Edited.")
    await stage.says(channel, "Edited.")
    tree = stage.tree

    async def days_pass(days):
        stage.ahead_s += days * DAY_S
        stage.agent.upkeep.sweep()

    await days_pass(3.1)
    await stage.says(channel, "Closed, after 72 quiet hours")
    await slack.wait_for_status(channel, "closed")
    await days_pass(6)
    await stage.turn(channel, "One more thing", call("read_file", path="shop.py"), "Reopened.")
    assert "total = 2" in stage.heard
    await slack.archive(channel)
    await stage.settled()
    await days_pass(7.1)

    await until(lambda: stage.notes("deleted"))
    assert not tree.exists()


async def test_removing_the_app_halts_its_sessions(stage, slack, model):
    await stage.card(await stage.task([CLONE, mark("a")]))

    await slack.uninstall()

    await until(lambda: is_finished(stage))
    assert await stage.pending() == [] and stage.marks == []


@pytest.mark.parametrize(
    ("backend", "has_sessions"), [*((name, True) for name in BACKENDS), ("pydantic-ai", False)]
)
async def test_a_thread_does_all_that_a_code_channel_does(
    stage, slack, model, backend, has_sessions
):
    stage.backend = backend
    await stage.start()
    slack.switches.code_channels, slack.switches.sessions = False, has_sessions
    shows = [
        call("set_context_bar", items=[{"key": "repo", "label": "acme/shop"}]),
        *(call("write_plan", markdown=plan) for plan in ("First plan", "Second plan")),
        call("set_commands", commands=[{"name": "run-tests", "description": "Test it"}]),
        call("publish_html_view", view_key="report", name="Report", html="<p>Hi</p>"),
        call("rename_session", title="Totals"),
    ]
    model.agent += [[CLONE, *shows, EDIT, mark("a")], "Fixed.", FOR_EVER]
    request = await slack.mention("Fix the total")
    await stage.approve(request)
    await stage.says(request, "Fixed.")
    await stage.says(request, "shop.py +1 -1")

    await slack.say("Just chatting", thread=request, user=slack.bob)
    await slack.mention("run-tests unit", thread=request, user=slack.bob)
    await slack.until(lambda: len(model.heard) == 3)
    assert "/run-tests unit" in stage.heard and "Just chatting" not in stage.heard
    if has_sessions:
        await slack.stop(request)
    else:
        await slack.click(await stage.says(request, "", button="Stop"), "Stop")
    await stage.says(request, "Stopped by")
    await slack.mention("HW Stop", thread=request)
    await slack.until(lambda: len(posts(slack.general, "The work so far is kept")) == 2)
    model.agent.append([call("remove_view", view_id="report"), call("list_views"), ARCHIVE])
    await slack.say("We are done", thread=request)
    await stage.approve(request, "Close this session?")
    await stage.says(request, "All fixed.")
    await until(lambda: is_finished(stage))
    await slack.say("Thanks!", thread=request)
    await stage.settled()

    general = slack.general
    files = {file.name: file.content for message in general.messages for file in message.files}
    assert b"+total = 2" in files["changes.patch"] and files["page.html"] == b"<p>Hi</p>"
    assert posts(general, "First plan") == [] and len(posts(general, "Second plan")) == 1
    assert {message.thread_ts for message in general.replies} == {request.ts}
    assert slack.status(request) == ("closed" if has_sessions else None)
    assert not general.is_archived and general.name == "general" and len(model.heard) == 4


@pytest.mark.parametrize(
    ("error", "is_remembered"),
    [
        *((error, True) for error in ("feature_disabled", "missing_scope", "unknown_method")),
        *((error, False) for error in ("user_not_enabled", "restricted_action")),
        ("origin_channel_externally_shared", False),
    ],
)
async def test_each_refusal_of_a_code_channel_gives_a_thread(stage, slack, error, is_remembered):
    await stage.start()
    slack.faults.refuse("agents.conversations.create", error, times=None)

    for ahead_s in (0, 0, 3601):
        stage.ahead_s = ahead_s
        stage.model.agent.append("In the thread.")
        await stage.says(await slack.mention("Fix the total"), "In the thread.")

    assert len(slack.calls_to("agents.conversations.create")) == 3 - is_remembered


async def test_a_passing_fault_is_tried_again_and_the_operator_can_fix_the_surface(stage, slack):
    slack.switches.copied_request = "never"
    slack.faults.lose_response("agents.conversations.create")
    await stage.says(await stage.task("Fixed."), "Fixed.")
    assert len(slack.code_channels) == 1

    await stage.restart(surface="thread")
    stage.model.agent.append("In the thread.")
    await stage.says(await slack.dm("Fix the total"), "In the thread.")

    await stage.restart(surface="code_channel")
    slack.switches.code_channels = False
    await stage.says(await slack.mention("Fix the total"), "would not make a code channel")
    assert len(slack.code_channels) == 1
