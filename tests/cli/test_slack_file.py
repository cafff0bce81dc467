"""What an operator gives the Slack agent, and what they are told when it is wrong."""

import asyncio
import json
import os
import re

import msgspec
import pytest

from haltwire.cli.slack.configuration import read_config
from haltwire.slack.config import Config, Listing
from haltwire.testing.slack import Slack
from tests.support.databases import on_sqlite
from tests.support.manual import blocks, page

SHOP = "repositories:\n  - url: https://github.com/acme/shop\n"


def test_the_manuals_example_is_read_however_it_was_saved(tmp_path):
    text, file = blocks("slack-file.md", "yaml")[0], tmp_path / "slack.yaml"
    file.write_text(text)
    clean = read_config(file)
    file.write_bytes(("\ufeff\n" + text.replace("access", "Access")).replace("\n", "\r\n").encode())

    assert read_config(file) == clean
    payments = clean.default_repository("C012PAYMENTS", "U1")
    assert not clean.approvers_for(payments, "C0THER").self_approval
    assert clean.approvers_for("git@github.com:acme/shop", "C0THER").self_approval


def test_the_manual_names_every_key():
    schemas = msgspec.json.schema(Config)["$defs"].values()
    keys = {key for schema in schemas for key in schema["properties"]}
    listed = set(re.findall(r"`(\w+)`", page("slack-file.md") + page("slack-sandbox.md")))

    assert set(Listing.__struct_encode_fields__) < keys <= listed


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# Nothing yet.", 1, "is empty"),
        ("surface: auto\nrepositorys: []", 2, "Did you mean `repositories`"),
        ("access:\n  users: ['@ada']", 2, "cannot be '@ada'"),
        ("access:\n  guests: no\n  users: []", 3, "would let in everyone"),
        ("access:\n  guests: no\n  users:\n  #  - U1", 3, "would let in everyone"),
        (f"{SHOP}    access:\n      groups:", 4, "would let in everyone"),
        (f"{SHOP}    access:\n    #  users: [U1]", 3, "would let in everyone"),
        ("approvers:\n  users: []", 2, "approve their own work"),
        (f"{SHOP}    approvers:\n    #  users: [U1]", 3, "approve their own work"),
        (f"{SHOP}  - url: /srv/shop", 3, "must look like https://"),
        (f"{SHOP}  - url: git@github.com:acme/shop.git", 3, "listed twice"),
        (f"{SHOP}users:\n  - id: U1\n    repository: acme/shop", 5, "not the `url` of"),
        ("channels:\n  - id: C1\n  - id: C1", 3, "listed twice"),
        ("\napprovers: {selfApproval: no}", 2, "nobody could approve"),
        ("approvers: {users: [U1], people: 2}", 1, "list two"),
        ("budgets:\n  session: {dollars: $5}", 2, "bare number"),
        ("github: {apiUrl: 'http://ghe.example'}", 1, "apiUrl"),
    ],
)
def test_a_mistake_stops_the_start_and_names_its_line(cli, tmp_path, text, line, cause):
    (tmp_path / "slack.yaml").write_text(text)

    error = cli("slack", "serve", "--config", "slack.yaml")

    assert f"slack.yaml, line {line}: " in error and cause in error


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"HALTWIRE_SLACK_FILE": "missing.yaml"}, "missing.yaml cannot be read"),
        ({"HALTWIRE_GITHUB_APP_ID": "1"}, "or both"),
        ({"HALTWIRE_GITHUB_APP_ID": "1", "HALTWIRE_GITHUB_APP_KEY_FILE": "no.pem"}, "no.pem"),
        ({"HALTWIRE_GITHUB_APP_ID": "1", "HALTWIRE_GITHUB_APP_KEY_FILE": __file__}, ".pem file"),
        ({"HALTWIRE_GITHUB_APP_ID": "1", "HALTWIRE_GITHUB_APP_KEY_FILE": "/usr/k"}, "can read"),
    ],
)
def test_a_wrong_variable_stops_the_start(cli, closed_port, variables, cause):
    tokens = {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1"}
    tokens["SLACK_API_URL"] = f"http://127.0.0.1:{closed_port}"

    assert cause in cli("slack", "serve", **tokens, **variables)


@on_sqlite
async def test_doctor_checks_the_file_the_sandbox_git_and_both_keys(
    cli, tmp_path, haltwire, closed_port
):
    keys = {
        role: (await haltwire.new_key(role, role=role)).headers["X-Haltwire-Key"]
        for role in ("agent", "approver")
    }
    (file := tmp_path / "slack.yaml").write_text(SHOP)
    usual = {"PATH": os.environ["PATH"], "HALTWIRE_PORT": str(closed_port)}
    usual |= {"HALTWIRE_SLACK_FILE": str(file), "HALTWIRE_GITHUB_TOKEN": "made-up"}
    usual |= {"HALTWIRE_URL": haltwire.url, "HALTWIRE_KEY": keys["agent"]}

    async def doctor(**variables):
        async with Slack() as slack:
            await asyncio.to_thread(
                cli, "doctor", "--json", **usual | slack.environment() | variables
            )
        ours = [f for f in json.loads(cli.stdout) if f["check"] in ("agent", "sandbox", "git")]
        return [each["status"] for each in ours], " ".join(each["message"] for each in ours)

    assert (await doctor(HALTWIRE_APPROVER_KEY=keys["approver"]))[0] == ["ok"] * 4
    statuses, said = await doctor(HALTWIRE_APPROVER_KEY=keys["agent"], PATH=str(tmp_path))
    assert statuses == ["ok", "ok", "fail", "fail"] and "must be an approver's key" in said
    file.write_text("sandbox: unsandboxed")
    statuses, said = await doctor()
    assert statuses == ["warn", "warn", "ok", "fail"] and "keys create" in said
