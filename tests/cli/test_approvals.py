"""`haltwire approvals`, on the ledger and through a daemon."""

import asyncio
import json
from datetime import timedelta

import pytest

from haltwire.runtime.database import wall_clock
from haltwire.runtime.views import moment
from tests.support.approvals import ask, look


@pytest.fixture
def approvals(cli):
    return lambda *words, **settings: asyncio.to_thread(cli, "approvals", *words, **settings)


@pytest.fixture(params=["ledger", "http"])
async def desk(request, haltwire, ledger, approvals, tmp_path):
    """The command, with `by` as the name that its decisions are to carry."""
    settings, by = ledger, "operator"
    if request.param == "http":
        key = (await haltwire.new_key(by := "ann", role="approver")).headers["X-Haltwire-Key"]
        elsewhere = str(tmp_path / "no-ledger")
        settings = {"HALTWIRE_URL": haltwire.url, "HALTWIRE_KEY": key}
        settings["HALTWIRE_DATA_DIR"] = elsewhere

    def desk(*words):
        return approvals(*words, **settings)

    desk.by = by
    yield desk
    assert not (tmp_path / "no-ledger").exists()


async def test_a_call_is_listed_shown_and_decided_once(haltwire, desk):
    rule = {"name": "prod", "tool": "deploy*", "then": "approve", "reason": "Releases need a yes."}
    await haltwire.operator.post("/v1/policies", name="default", rules=[rule])
    agent = await haltwire.new_key("agent")
    assert await desk("list") == "No approval is pending.\n"
    yes = await ask(agent, None, "deploy\x1b[2J", to="a\u202eb", text="x y" * 2000)
    no = await ask(agent)

    heading, *rows = (await desk("list")).splitlines()
    shown = await desk("show", yes["id"][:8])
    approved = await desk("approve", yes["id"][:8], "--reason", "fine")
    denied = await desk("deny", no["id"])

    assert heading.split() == ["ID", "RUN", "STEP", "TOOL", "SIDE", "EFFECT", "CREATED"]
    assert [row.split()[0] for row in rows] == [no["id"], yes["id"]]
    for part in (r"deploy\x1b[2J", r'"a\u202eb"', "x y" * 2000, "prod", "Releases need a yes."):
        assert part in shown
    assert (approved.split()[0], denied.split()[0]) == ("Approved", "Denied")
    assert "\x1b" not in rows[1] + approved
    everything = json.loads(await desk("list", "--all", "--json"))
    assert [(a["status"], "usedAt" in a) for a in everything] == [
        ("denied", False),
        ("approved", False),
    ]
    seen = await look(agent, yes)
    assert (seen["status"], seen["decidedBy"], seen["reason"]) == ("approved", desk.by, "fine")
    assert (await desk("deny", yes["id"])).startswith(f"error: Approval {yes['id']} was approved")
    assert f"denied    {desk.by}" in await desk("list", "--all")
    assert await desk("list", "--json") == "[]\n"


async def test_an_id_must_name_exactly_one(haltwire, desk):
    run = await haltwire.operator.new_run()
    firsts = [(await ask(haltwire.operator, run, n=n))["id"][0] for n in range(17)]

    assert "Several" in await desk("approve", max(firsts, key=firsts.count))
    for text in ("", "%", "zz"):
        assert (await desk("approve", text)).startswith("error: There is no approval")
    assert len(json.loads(await desk("list", "--json"))) == 17


async def test_with_no_daemon_an_expired_approval_is_not_pending(start, clock, ledger, approvals):
    clock.move_to(moment(wall_clock()) - timedelta(days=2))
    approval = await ask(haltwire := await start())
    await haltwire.stop()

    assert await approvals("list", **ledger) == "No approval is pending.\n"
    assert "(expired)" in await approvals("approve", approval["id"], **ledger)


async def test_an_agents_token_is_refused_and_the_operators_comes_first(start, approvals):
    haltwire = await start(HALTWIRE_API_TOKEN="agents")
    id = (await ask(haltwire.using("agents")))["id"]
    settings = {"HALTWIRE_URL": haltwire.url, "HALTWIRE_API_TOKEN": "agents"}

    refused = await approvals("approve", id, **settings)
    settings["HALTWIRE_OPERATOR_TOKEN"] = haltwire.operator_token

    assert refused.startswith("error: An agent's key may not do that. Set HALTWIRE_KEY")
    assert (await approvals("approve", id, **settings)).startswith("Approved")


async def test_a_url_in_dotenv_gets_only_the_key_beside_it(start, approvals, tmp_path):
    haltwire = await start(HALTWIRE_API_TOKEN="agents")
    (dotenv := tmp_path / ".env").write_text(f"HALTWIRE_URL={haltwire.url}\n")

    refused = await approvals("list", HALTWIRE_KEY=haltwire.operator_token)
    dotenv.write_text(f"HALTWIRE_URL={haltwire.url}\nHALTWIRE_KEY={haltwire.operator_token}\n")

    assert ("needs a key" in refused, "must be there too" in refused) == (True, True)
    assert await approvals("list", HALTWIRE_KEY="hw_wrong") == "No approval is pending.\n"


def test_an_address_that_is_not_haltwires_is_named(cli, closed_port, provider):
    for url in (f"http://127.0.0.1:{closed_port}", provider.url):
        said = cli("approvals", "list", HALTWIRE_URL=url)
        assert said.startswith(f"error: No haltwire answers at {url}")
