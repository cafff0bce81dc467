"""A call's digest tells a reader of the ledger nothing about a secret in the call."""

import json

from haltwire.runtime.actions import Arguments
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.server.embedded import embedded
from tests.support.approvals import ask, decide
from tests.support.books import connect
from tests.support.client import Client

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
