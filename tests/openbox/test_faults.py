"""Clients go ahead on an error status, so no fault may be answered with one but 401 or 403."""

import asyncio
import io

from tests.openbox.agent import APPROVAL, EVALUATE, Agent, broken, http, verdicts
from tests.support.books import connect
from tests.support.client import until
from tests.support.databases import on_postgres
from tests.support.guarding import govern, rule

TOOL = {"activity_id": "a", "activity_type": "shell"}


async def test_an_invalid_event_is_blocked_with_its_cause(agent):
    def start(**fields):
        return agent.body("ActivityStarted", **TOOL | fields)

    def hook(span):
        return start(hook_trigger=True, spans=[{"stage": "started", **span}])

    causes = {
        b"": "must be JSON",
        b"\xff{": "must be JSON",
        b"[]": "Expected `object`",
        b"{}": "event_type",
        agent.body("Novel"): "event_type",
        agent.body("WorkflowStarted", run_id=""): "run_id",
        start(run_id=7): "run_id",
        start(activity_id=None): "activity_id",
        start(activity_type="x" * 257): "activity_type",
        start(activity_input=[{}, {"__openbox": {"side_effect": 1}}]): "side_effect",
        start(activity_input=[{"text": "x" * 2**20}]): "larger than 1 MiB",
        start(activity_input="?").replace(b'"?"', b"[" * 200 + b"]" * 200): "nested",
        start(activity_input="?").replace(b'"?"', b"[" * 10**5 + b"]" * 10**5): "nested",
        start(hook_trigger=True, spans=[]): "spans",
        hook({"hook_type": "novel"}): "novel",
        hook(http(None)): "http_url",
        hook(http("https://one.example\\@other.example/")): "http_url",
        hook(http("https://example.com", stage="begun")): "stage",
    }

    for body, cause in causes.items():
        answer = await agent.post(EVALUATE, body)
        assert (answer.status, answer.json["verdict"]) == (200, "block"), body[:200]
        assert cause in answer.json["reason"]


async def test_an_oversized_event_is_heard_out_and_blocked(agent):
    body = agent.body("ActivityStarted", **TOOL, activity_input=["x" * 9 * 2**20])

    answer = await agent.post(EVALUATE, io.BytesIO(body))

    assert (answer.status, answer.json["verdict"]) == (200, "block")
    assert "larger than 8 MiB" in answer.json["reason"]


@on_postgres
async def test_what_python_writes_and_no_database_takes_is_still_judged(agent):
    odd = "a\0\ud83d"
    agent.ids["workflow_id"] = odd

    answers = [
        await agent.start(odd, odd, {"n": float("inf"), odd: odd}, agent_name=odd),
        await agent.end(odd, odd, result=odd),
        await agent.model(odd, odd, llm_model=odd),
        await agent.used(odd, 10**30, float("nan"), odd),
    ]

    assert verdicts(*answers) == ["allow", "allow", "allow", "halt"]
    assert (await agent.read("tool-calls"))[0]["arguments"] == {"n": None, "a\0?": "a\0?"}


async def test_a_full_daemon_blocks_starts_and_still_takes_usage_and_masks(start):
    agent = await Agent.new(await start(HALTWIRE_MAX_CALLS="1"))
    await govern(agent.haltwire, redact=["email"])
    await agent.model("m")
    agent.engine, arrived = "langgraph", asyncio.Event()

    async def slowly():
        yield b" "
        await arrived.wait()

    async def is_full():
        return "as many events" in (await agent.tool("search")).get("reason", "")

    slow = asyncio.create_task(agent.post(EVALUATE, slowly()))
    await until(is_full)
    await agent.used("m")
    unheeded = await agent.model(prompt="ada@example.com")
    arrived.set()
    await slow

    assert unheeded["guardrails_result"]["redacted_input"] == [{"prompt": "[EMAIL]"}]
    assert (await agent.run())["usage"]["tokens"] == 1100


async def test_a_fault_of_haltwires_own_blocks(agent, ledger):
    await agent.tool("search", "a")
    with connect(ledger) as db:
        db.execute("UPDATE activities SET call_json = 'garbled'")

    answer = await agent.end("search", "a")

    assert answer["verdict"] == "block" and "fault of its own" in answer["reason"]


async def test_an_invalid_poll_is_refused(agent):
    answer = await agent.post(APPROVAL, b"{}")

    assert (answer.status, answer.json["action"]) == (200, "block")


async def test_a_policy_that_is_gone_blocks(haltwire, agent):
    await govern(haltwire, name="strict")
    await haltwire.operator.request("PATCH", "/v1/keys/bot", json={"policy": "strict"})
    await agent.send("WorkflowStarted")
    await haltwire.operator.request("DELETE", "/v1/policies/strict")

    answers = await agent.tool("search"), await agent.model(), await agent.in_run("new").model()
    assert verdicts(*answers) == ["block"] * 3


async def test_while_the_store_is_down_nothing_starts_and_no_usage_is_lost(haltwire, agent, ledger):
    await govern(haltwire, rule("approve", tool="deploy"))
    await agent.model("m")
    await agent.decide(await agent.tool("deploy", "a"))

    with broken(ledger):
        starts = await agent.tool("search"), await agent.model(), await agent.hook(http("http://a"))
        ended, polled = await agent.used("m"), await agent.poll("a")

    assert verdicts(*starts, ended, polled) == ["block"] * 4 + ["require_approval"]
    await until(lambda: not haltwire.governor.owed)
    assert (await agent.run())["usage"]["tokens"] == 1100
    assert (await agent.poll("a"))["verdict"] == "allow"


async def test_a_key_that_is_revoked_in_mid_run_is_turned_away(haltwire, agent):
    await govern(haltwire, rule("approve", tool="deploy"))
    await agent.model("m")
    await agent.decide(await agent.tool("deploy", "a"))
    await haltwire.operator.request("DELETE", "/v1/keys/bot")

    tool = await agent.post(EVALUATE, agent.body("ActivityStarted", **TOOL))
    poll = await agent.post(APPROVAL, agent.body("", activity_id="a"))

    assert (tool.status, poll.status) == (401, 401)


async def test_an_event_sent_to_another_version_or_path_is_forbidden_and_not_missing(agent):
    paths = ("/api/v2/governance/evaluate", "/api/v3/governance/approval", f"/v1{EVALUATE}")

    assert [(await agent.post(path, b"{}")).status for path in paths] == [403] * 3
    assert (await agent.haltwire.get("/api/v3/auth/bootstrap")).status == 404
