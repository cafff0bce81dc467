"""RiskKernel's HTTP protocol, as a script that was written for it meets it."""

import re
from uuid import UUID

import pytest

from tests.support.wires import CHAT, MESSAGES, plain_and_streamed

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z")
WHOLE_SECOND = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
USAGE = {"tokens", "promptTokens", "completionTokens", "dollars", "loops"}
CALL = {"id", "runId", "stepIndex", "tool", "sideEffect", "arguments", "status", "createdAt"}


def error_of(answer):
    return answer.status, answer.code


async def ask(client, run, tool="deploy"):
    return await client.post(f"/v1/runs/{run}/approvals", tool=tool, sideEffect="write")


async def test_only_the_probes_need_no_token(start):
    haltwire = await start(RISKKERNEL_API_TOKEN="secret")

    assert (await haltwire.get("/healthz")).json == {"status": "ok"}
    assert (await haltwire.get("/version")).json.keys() == {"version", "commit", "date"}
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        refused = await haltwire.request("POST", "/v1/runs/x/approvals", data="{", headers=headers)
        assert error_of(refused) == (401, "unauthorized")
        assert refused.json.keys() == {"code", "message"}
    listed = await haltwire.request(
        "GET", "/v1/approvals", headers={"Authorization": "Bearer secret"}
    )
    assert listed.body == b"[]"
    assert not [name for name in listed.headers if name.startswith("Access-Control")]


async def test_get_routes_answer_head_and_a_wrong_method_is_told_the_right_one(haltwire):
    run = await haltwire.new_run()
    paths = ("/healthz", "/version", f"/v1/runs/{run}", f"/v1/runs/{run}/tool-calls")

    for path in (*paths, "/v1/approvals", "/v1/policies", "/v1/memory", "/v1/memory/facts"):
        answer = await haltwire.operator.request("HEAD", path)
        assert (answer.status, answer.body) == (200, b""), path
    wrong = await haltwire.get(f"/v1/runs/{run}/steps")
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")


async def test_request_json_is_read_as_go_reads_it(haltwire):
    lax = '{"NAME": "a", "Budget": {"LOOPS": 2, "tokens": null}, "metadata": null, "other": 1}'
    run = (await haltwire.request("POST", "/v1/runs", data=lax)).json

    assert run["name"] == "a"
    assert run["budget"] == {"tokens": 0, "dollars": 0, "loops": 2, "seconds": 0}
    wrong_types = (
        '{"budget": {"loops": 5.0}}',
        '{"budget": {"loops": "5"}}',
        '{"metadata": {"a": 1}}',
    )
    for body in ("", "{", "[]", *wrong_types):
        assert error_of(await haltwire.request("POST", "/v1/runs", data=body)) == (
            400,
            "bad_request",
        )
    for route, body in (
        ("checkpoints", {"payload": [1]}),
        ("approvals", {"tool": "t", "arguments": "x"}),
        ("approvals", {"tool": ""}),
    ):
        assert (await haltwire.post(f"/v1/runs/{run['id']}/{route}", **body)).status == 400
    for route in ("steps", "cancel"):
        assert (
            await haltwire.request("POST", f"/v1/runs/{run['id']}/{route}", data="{")
        ).status == 200


async def test_a_new_run_has_the_default_budget_in_whole_numbers(haltwire):
    created = await haltwire.post("/v1/runs", id="chosen")

    run = created.json
    assert (created.status, UUID(run["id"]).version) == (201, 4)
    assert b'"budget":{"tokens":0,"dollars":5,"loops":100,"seconds":3600}' in created.body
    assert b'"dollars":0,' in created.body
    assert (run["name"], run["status"], run["haltReason"]) == ("", "running", "")
    assert USAGE <= run["usage"].keys() and "pendingApproval" not in run
    assert TIME.fullmatch(run["createdAt"]) and TIME.fullmatch(run["updatedAt"])


async def test_an_unknown_run_is_a_404_before_the_body_is_judged(haltwire):
    for route in ("steps", "checkpoints", "cancel", "approvals"):
        answer = await haltwire.request("POST", f"/v1/runs/unknown/{route}", data="{")
        assert error_of(answer) == (404, "not_found"), route
    for path in ("runs/x", "runs/x/tool-calls", "checkpoints/x", "approvals/x", "policies/x"):
        assert error_of(await haltwire.operator.get(f"/v1/{path}")) == (404, "not_found")


async def test_a_halt_is_final_exact_and_still_takes_a_checkpoint(haltwire):
    run = await haltwire.new_run(loops=1)
    assert (await haltwire.post(f"/v1/runs/{run}/steps")).json == {"stepIndex": 1}

    halt = {"code": "loop_budget_exceeded", "message": "run halted: loop_budget_exceeded"}
    for answer in (await haltwire.post(f"/v1/runs/{run}/steps"), await haltwire.call(CHAT, run)):
        assert answer.status == 402 and halt.items() <= answer.json.items()
        assert not [name for name in answer.headers if "riskkernel" in name.lower()]
    cancelled = (await haltwire.cancel(run)).json
    assert (cancelled["status"], cancelled["haltReason"]) == ("halted", halt["code"])
    saved = await haltwire.post(f"/v1/runs/{run}/checkpoints")
    assert (saved.status, saved.json) == (201, {"ok": True})
    last = (await haltwire.get(f"/v1/checkpoints/{run}")).json
    assert (last["runId"], last["stepIndex"], last["payload"]) == (run, 1, {})
    assert USAGE <= last["usage"].keys() and TIME.fullmatch(last["createdAt"])


async def test_time_is_tested_before_loops(haltwire, clock):
    run = await haltwire.new_run(loops=1, seconds=60)
    await haltwire.post(f"/v1/runs/{run}/steps")
    clock.advance(60)

    assert (await haltwire.post(f"/v1/runs/{run}/steps")).code == "time_budget_exceeded"


@plain_and_streamed
@pytest.mark.parametrize("wire", [CHAT, MESSAGES], ids=lambda wire: wire.name)
async def test_the_proxy_takes_and_gives_riskkernels_headers(haltwire, wire, stream):
    named = {"X-RiskKernel-Run-Id": "any id"}
    assert (await haltwire.request("POST", wire.path, data="{", headers=named)).status == 400
    assert (await haltwire.run("any id"))["code"] == "not_found"

    headers = (await haltwire.call(wire, headers=named, stream=stream)).headers

    run = await haltwire.run("any id")
    expected = {"X-RiskKernel-Run-Id": "any id", "X-RiskKernel-Step": "1"}
    if not stream:
        expected["X-RiskKernel-Cost-Usd"] = f"{run['usage']['dollars']:.6f}"
        expected["X-RiskKernel-Tokens"] = str(run["usage"]["tokens"])
    assert {name: v for name, v in headers.items() if "RiskKernel" in name} == expected
    assert (run["name"], run["budget"]["dollars"]) == ("", 5)
    assert (await haltwire.get("/v1/checkpoints/any id")).json["payload"] == {}


async def test_approvals_have_riskkernels_shape_and_order(haltwire):
    run = await haltwire.new_run()
    ungated = await haltwire.post(f"/v1/runs/{run}/approvals", tool="look", sideEffect="")
    assert (ungated.status, ungated.json) == (200, {"status": "approved", "required": False})

    first, second = await ask(haltwire, run, "first"), await ask(haltwire, run, "second")

    assert first.status == 201 and CALL <= first.json.keys()
    assert not {"reason", "decidedBy", "decidedAt"} & first.json.keys()
    waiting = await haltwire.run(run)
    assert (waiting["status"], waiting["pendingApproval"]) == ("waiting_approval", second.json)
    assert (await haltwire.post(f"/v1/runs/{run}/steps")).status == 200
    decision = {"approvalId": first.json["id"], "decision": "deny", "reason": "no"}
    assert (await haltwire.operator.post(f"/v1/runs/{run}/approve", **decision)).json["id"] == run
    denied = (await haltwire.get(f"/v1/approvals/{first.json['id']}")).json
    assert denied["reason"] == "no" and WHOLE_SECOND.fullmatch(denied["decidedAt"])
    for status, tools in (("", ["second", "first"]), ("denied", ["first"]), ("other", [])):
        listed = (await haltwire.get("/v1/approvals", status=status)).json
        assert [approval["tool"] for approval in listed] == tools
    calls = (await haltwire.get(f"/v1/runs/{run}/tool-calls")).json
    assert [call["status"] for call in calls] == ["approved", "denied"]
    assert CALL <= calls[0].keys() and calls[0]["arguments"] == {}


async def test_each_way_that_a_decision_can_miss_has_its_code(haltwire):
    run, other = await haltwire.new_run(), await haltwire.new_run()
    id = (await ask(haltwire, run, "first")).json["id"]
    await ask(haltwire, run, "second")

    async def decide(run, decision="approve", **body):
        return await haltwire.operator.post(f"/v1/runs/{run}/approve", decision=decision, **body)

    assert error_of(await decide("unknown", "maybe")) == (400, "bad_request")
    assert error_of(await decide(other, approvalId=id)) == (400, "bad_request")
    assert error_of(await decide(run, approvalId="unknown")) == (404, "not_found")
    assert error_of(await decide("unknown")) == (409, "no_pending_approval")
    assert error_of(await decide(run)) == (409, "ambiguous_approval")
    assert (await decide(run, approvalId=id)).status == 200
    assert error_of(await decide(run, approvalId=id)) == (409, "already_resolved")
    assert (await decide(run, "deny")).json["status"] == "running"


async def test_a_bundle_is_replaced_whole_and_lends_its_budget(haltwire):
    store = haltwire.operator.post
    first = await store("/v1/policies", name="a", toolAllowlist=["x"])
    await store("/v1/policies", name="b")
    gates = {"requireFor": [{"tool": "deploy"}]}

    again = await store(
        "/v1/policies", name="a", budget={"dollars": 2.0, "loops": 9}, approvalPolicy=gates
    )

    assert (first.status, again.status) == (200, 200)
    assert b'"budget":{"tokens":0,"dollars":2,"loops":9,"seconds":0}' in again.body
    assert (again.json["toolAllowlist"], again.json["createdAt"]) == ([], first.json["createdAt"])
    assert again.json["approvalPolicy"] == {"requireFor": [{"tool": "deploy", "sideEffect": ""}]}
    assert [p["name"] for p in (await haltwire.operator.get("/v1/policies")).json] == ["b", "a"]
    assert error_of(await store("/v1/policies", name=" ")) == (400, "bad_request")
    assert error_of(await haltwire.post("/v1/runs", policyRef="c")) == (400, "unknown_policy")
    run = await haltwire.post("/v1/runs", policyRef="a", budget={"dollars": 0, "loops": 3})
    assert run.json["budget"] == {"tokens": 0, "dollars": 2, "loops": 3, "seconds": 0}


async def test_memory_has_riskkernels_shapes(start, tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/note.md").write_text("text")
    haltwire = await start(RISKKERNEL_MEMORY_DIR=str(tmp_path / "memory"))

    (entry,) = (await haltwire.get("/v1/memory")).json
    assert entry.keys() == {"namespace", "name", "title", "format", "size", "modTime"}
    read = (await haltwire.get("/v1/memory/entry", name="note")).json
    assert read == entry | {"content": "text", "description": ""}
    for name, status in (("", 400), ("../x", 400), ("absent", 404)):
        assert (await haltwire.get("/v1/memory/entry", name=name)).status == status
    for fact, status in (({"key": "b"}, 201), ({"key": "a"}, 201), ({"key": "b"}, 201), ({}, 400)):
        assert (await haltwire.request("PUT", "/v1/memory/facts", json=fact)).status == status
    a, b = (await haltwire.get("/v1/memory/facts")).json
    assert a == {"namespace": "", "key": "a", "value": "", "updatedAt": a["updatedAt"]}
    assert b["key"] == "b" and WHOLE_SECOND.fullmatch(b["updatedAt"])
