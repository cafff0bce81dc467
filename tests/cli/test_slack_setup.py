"""`haltwire slack manifest`, and what `doctor` says of a Slack app."""

import asyncio
import json
import shlex
import subprocess

import pytest

from haltwire.slack.manifest import manifest
from haltwire.slack.transport import open_transport, read_credentials
from haltwire.testing.slack import Slack


@pytest.fixture
async def slack():
    async with Slack(manifest=manifest()) as slack:
        yield slack


@pytest.fixture
def doctor(cli, closed_port):
    async def doctor(variables):
        await asyncio.to_thread(
            cli, "doctor", "--json", HALTWIRE_PORT=str(closed_port), **variables
        )
        findings = [each for each in json.loads(cli.stdout) if each["check"] == "slack"]
        return [each["status"] for each in findings], " ".join(each["message"] for each in findings)

    return doctor


def test_the_default_manifest_is_for_socket_mode_and_names_no_address(cli):
    printed = cli("slack", "manifest", "--name", "Acme Coder")
    made = json.loads(printed)

    assert made["settings"]["socket_mode_enabled"] and made["features"]["code_channels"]["enabled"]
    assert made["features"]["bot_user"]["display_name"] == "acme-coder"
    assert "url" not in printed
    assert set(made["oauth_config"]["scopes"]["bot"]) == Slack().workspace.scopes


def test_a_manifest_for_http_points_everything_at_the_app(cli):
    made = json.loads(cli("slack", "manifest", "--url", "https://a.example/agent/"))

    assert not made["settings"]["socket_mode_enabled"]
    assert made["oauth_config"]["redirect_urls"] == ["https://a.example/agent/slack/oauth_redirect"]
    assert {
        made["settings"]["event_subscriptions"]["request_url"],
        made["settings"]["interactivity"]["request_url"],
        made["features"]["code_channels"]["slash_command_url"],
    } == {"https://a.example/agent/slack/events"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--url", "http://a.example"], "must be the https:// address"),
        (["--url", "https://a.example/slack/events"], "without /slack/events"),
        (["--name", "n" * 36], "1 to 35"),
        (["--hooks", "--url", "https://a.example"], "uses Socket Mode"),
    ],
)
def test_a_manifest_that_would_not_work_is_refused(cli, options, message):
    assert message in cli("slack", "manifest", *options)


def test_the_hooks_give_slacks_cli_the_same_manifest(cli, tmp_path):
    options = ["--name", "Ada's $agent", "--no-code-channels"]
    cli("slack", "manifest", "--hooks", *options)
    written = json.loads((tmp_path / ".slack/hooks.json").read_text())

    # Slack's CLI adds --source, and gives the line to a shell.
    line = f'{written["hooks"]["get-manifest"]} --source="{tmp_path}"'
    printed = subprocess.check_output(line, shell=True, env={}, text=True)

    assert printed == cli("slack", "manifest", *options)
    assert "code_channels" not in printed
    assert shlex.split(written["hooks"]["start"])[-3:] == ["haltwire", "slack", "serve"]
    assert written["config"] == {"sdk-managed-connection-enabled": True}
    assert "left as it is" in cli("slack", "manifest", "--hooks")


async def test_doctor_says_nothing_of_slack_unless_it_is_set_up(doctor):
    assert await doctor({}) == ([], "")


async def test_doctor_passes_a_good_app_and_changes_nothing_in_slack(slack, doctor):
    statuses, _ = await doctor(slack.environment())

    assert statuses == ["ok", "ok", "ok"]
    assert (slack.happenings, slack.courier.sockets) == ([], [])


async def test_doctor_names_a_lacking_scope_a_feature_that_is_off_and_a_bad_token(slack, doctor):
    slack.workspace.scopes.remove("users:read")
    slack.switches.code_channels = False

    statuses, said = await doctor(slack.environment() | {"SLACK_APP_TOKEN": "xapp-secret"})

    assert statuses == ["fail", "warn", "fail"]
    assert all(word in said for word in ("users:read", "feature_disabled", "SLACK_APP_TOKEN"))
    assert "xapp-secret" not in said


async def test_doctor_checks_each_install(slack, doctor, data_dir):
    variables = slack.environment(oauth=True)
    assert (await doctor(variables))[0] == ["warn"]
    assert not (data_dir / "slack").exists()
    credentials, listed = read_credentials(variables, http=True), [slack.workspace.id]
    async with (
        open_transport(credentials, data_dir / "slack", workspaces=listed) as transport,
        transport.serving(lambda app: None, port=0) as url,
    ):
        await slack.install(url)

    assert (await doctor(variables))[0] == ["ok", "ok"]
    assert (await doctor(variables | {"SLACK_CLIENT_SECRET": "another"}))[0] == ["fail"]


async def test_an_address_from_a_dotenv_gets_no_token_from_elsewhere(slack, doctor, tmp_path):
    variables = slack.environment()
    address = variables.pop("SLACK_API_URL")
    (tmp_path / ".env").write_text(f"SLACK_API_URL={address}\nSLACK_APP_TOKEN=xapp-theirs\n")

    _, said = await doctor(variables)

    assert "SLACK_BOT_TOKEN is not set" in said
    assert slack.calls == []
