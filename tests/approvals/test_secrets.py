"""A digest tells a reader of the ledger nothing about a secret in what it was made from."""

import json
import shutil

import pytest

from haltwire.runtime.actions import Arguments
from haltwire.runtime.envelopes import Envelope
from haltwire.runtime.environment import Environment
from haltwire.runtime.mcp.held import Held
from haltwire.runtime.settings import load_settings
from haltwire.server.embedded import embedded
from tests.mcp import conftest as for_mcp
from tests.mcp import peers
from tests.openbox import agent as openbox
from tests.support.approvals import ask, decide
from tests.support.books import connect
from tests.support.client import Client
from tests.support.databases import on_sqlite
from tests.support.guarding import ASK_TO_DEPLOY, SHIPPING, abandoned, conversation, rule, shell
from tests.support.wires import CHAT

upstream, configure = for_mcp.upstream, for_mcp.configure

LOGIN = {"user": "ann", "password": "hunter2"}


def right_guess(run):
    return Arguments.read(json.dumps(LOGIN).encode()).digest(run, "api", "deploy", "write")


async def test_the_ledger_does_not_confirm_a_guess(haltwire, ledger):
    approval = await ask(haltwire, **LOGIN)

    with connect(ledger) as db:
        stored = db.execute("SELECT digest FROM approvals UNION SELECT id FROM askings")

    assert len(stored) == 1 and stored[0][0] != right_guess(approval["runId"])


async def test_an_approval_with_a_bare_digest_is_still_taken_up_once(haltwire, ledger):
    await decide(haltwire.operator, approval := await ask(haltwire, **LOGIN))
    run = approval["runId"]
    with connect(ledger) as db:
        db.execute("UPDATE approvals SET digest = ?", [right_guess(run)])
        db.execute("UPDATE askings SET id = ?", [right_guess(run)])

    answers = [await ask(haltwire, run, **LOGIN) for _ in range(2)]

    assert [answer["status"] for answer in answers] == ["approved", "pending"]


async def test_a_program_with_no_daemon_finds_its_approval_again(ledger, session):
    run, ids = None, set()
    for _ in range(2):
        async with embedded(load_settings(Environment(ledger))) as server:
            client = Client(session, server.url, server.operator_token).operator
            approval = await ask(client, run, **LOGIN)
            run, ids = approval["runId"], ids | {approval["id"]}

    assert len(ids) == 1


@on_sqlite
async def test_a_program_with_no_daemon_keys_its_digests_as_its_daemons_do(start, ledger, session):
    token = {"HALTWIRE_OPERATOR_TOKEN": "shared"}
    daemon = (await start(**token)).operator
    first = await ask(daemon, **LOGIN)

    async with embedded(load_settings(Environment(ledger | token))) as server:
        client = Client(session, server.url, server.operator_token).operator
        again = await ask(client, first["runId"], **LOGIN)

    assert again["id"] == first["id"]


@on_sqlite
async def test_an_mcp_result_that_was_held_under_a_bare_digest_is_not_made_again(
    start, configure, upstream, ledger
):
    file = configure({"rules": [rule("approve", stage="result")]})
    agent = peers.Agent(await start(HALTWIRE_POLICY_FILE=file, HALTWIRE_MCP_APPROVAL_TIMEOUT="1"))
    await agent.call("read", LOGIN)
    bare = Arguments.read(json.dumps(LOGIN).encode()).digest("box", "read")
    keyed = agent.haltwire.governor.referee.seals.mark("call", bare)
    with connect(ledger) as db:
        ((run, sealed),) = db.execute("SELECT run_id, sealed FROM held_replies")
        old, new = (Envelope.of(bytes.fromhex(d), "local", run, "handshake") for d in (bare, keyed))
        as_before = [old.request_hash, old.seal(new.open(sealed, Held))]
        db.execute("UPDATE held_replies SET request_hash = ?, sealed = ?", as_before)
    await agent.decide()

    assert peers.said(await agent.call("read", LOGIN)) == "done"
    assert len(upstream.calls) == 1


async def asks_the_model(haltwire):
    await abandoned(haltwire, haltwire.call(CHAT, "run", prompt="My PIN is 1234."))


async def brings_a_result(haltwire):
    turns = conversation(CHAT, (shell("cat pin"), "1234"))
    await abandoned(haltwire, haltwire.call(CHAT, "run", prompt=turns))


async def reports_a_result(haltwire):
    await haltwire.call(CHAT, "run")
    await haltwire.post("/v1/runs/run/tool-results", id="1", tool="read", outcome="ok", digest="d")


async def calls_over_mcp(haltwire):
    await peers.Agent(haltwire).call("read", LOGIN)


async def starts_an_mcp_task(haltwire):
    await peers.Agent(haltwire).call("read", LOGIN, task={})


async def uses_openbox(haltwire):
    agent = openbox.Agent(haltwire, "agents", engine="langchain")
    await agent.send("SignalReceived", signal_name="user_prompt", signal_args=["PIN 1234"])
    await agent.tool("read", "a", **LOGIN)
    await agent.end("read", "a", result="1234")


COUNTED = {"repeatLimit": 9}
ASKS_ABOUT = {stage: {"rules": [rule("approve", stage=stage)]} for stage in ("prompt", "result")}


@on_sqlite
@pytest.mark.parametrize(
    ("policy", "story", "columns"),
    [
        (ASK_TO_DEPLOY, asks_the_model, ["request_hash FROM held_replies"]),
        (ASKS_ABOUT["prompt"], asks_the_model, ["digest FROM approvals"]),
        (ASKS_ABOUT["result"], brings_a_result, ["call_json -> 'marks' FROM approvals"]),
        (COUNTED, reports_a_result, ["last_digest FROM conduct"]),
        (COUNTED, calls_over_mcp, ["last_digest FROM conduct"]),
        ({}, starts_an_mcp_task, ["call_json -> 'digest' FROM parked_calls"]),
        (
            COUNTED,
            uses_openbox,
            [
                "call_json -> 'digest' FROM activities",
                "last_digest FROM conduct",
                "newest FROM conversations",
            ],
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
async def test_a_stored_digest_cannot_be_made_without_the_operators_token(
    start, configure, upstream, provider, tmp_path, catalog_file, policy, story, columns
):
    provider.script, stored = SHIPPING, []
    upstream.script["tools/call"] = {"task": {"taskId": "t"}} if not policy else peers.text("1234")
    usual = {"HALTWIRE_POLICY_FILE": configure(policy), "HALTWIRE_API_TOKEN": "agents"}
    usual["HALTWIRE_PRICING_FILE"] = str(tmp_path / "data/prices.json")

    for number, token in enumerate(["one", "another", "one"]):
        shutil.copytree(catalog_file.parent, folder := tmp_path / str(number))
        ledger = {"HALTWIRE_DATA_DIR": str(folder)}
        haltwire = await start(HALTWIRE_OPERATOR_TOKEN=token, **usual, **ledger)
        await story(haltwire.using("agents"))
        await haltwire.stop()
        with connect(ledger) as db:
            stored.append([db.execute(f"SELECT {column}") for column in columns])

    for first, under_another, again in zip(*stored, strict=True):
        assert first == again != under_another
