"""What each credential gets from each route. The table is written out, not derived."""

import re

from haltwire.dialects import DIALECTS
from haltwire.server.api import ROUTES
from tests.support.books import connect
from tests.support.control import ask, open_run, run_token
from tests.support.wires import CHAT, MESSAGES, RESPONSES

CALLERS = ("none", "revoked", "other", "other's token", "approver", "token", "agent", "operator")
"""The run is the agent's, and `token` is that run's. `other` is another agent."""

# fmt: off
#                                        none  revoked other  its  approver token agent operator
EXPECTED = {
    "GET /healthz":                       (200,  200,  200,  200,  200,  200,  200,  200),
    "GET /readyz":                        (200,  200,  200,  200,  200,  200,  200,  200),
    "GET /version":                       (200,  200,  200,  200,  200,  200,  200,  200),
    "POST /v1/runs":                      (401,  401,  404,  404,  403,  201,  201,  201),
    "GET /v1/runs":                       (401,  401,  200,  200,  403,  200,  200,  200),
    "GET /v1/runs/{id}":                  (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/steps":           (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/open":            (401,  401,  403,  403,  403,  201,  201,  201),
    "POST /v1/runs/{id}/tokens":          (401,  401,  404,  404,  403,  201,  201,  201),
    "POST /v1/runs/{id}/cancel":          (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/finish":          (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/close":           (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/resume":          (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/extend":          (401,  401,  403,  403,  403,  403,  403,  200),
    "POST /v1/runs/{id}/lower":           (401,  401,  404,  404,  403,  200,  200,  200),
    "GET /v1/stop":                       (401,  401,  403,  403,  403,  403,  403,  200),
    "POST /v1/stop":                      (401,  401,  403,  403,  403,  403,  403,  200),
    "DELETE /v1/stop":                    (401,  401,  403,  403,  403,  403,  403,  200),
    "GET /v1/runs/{id}/events":           (401,  401,  404,  404,  403,  200,  200,  200),
    "GET /v1/runs/{id}/ledger":           (401,  401,  404,  404,  403,  200,  200,  200),
    "DELETE /v1/runs/{id}/recordings":    (401,  401,  404,  404,  403,  403,  200,  200),
    "GET /v1/runs/{id}/receipt":          (401,  401,  404,  404,  403,  200,  200,  200),
    "GET /v1/runs/{id}/tool-calls":       (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/checkpoints":     (401,  401,  404,  404,  403,  201,  201,  201),
    "GET /v1/checkpoints/{id}":           (401,  401,  404,  404,  403,  200,  200,  200),
    "GET /v1/runs/{id}/once":             (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/once":            (401,  401,  404,  404,  403,  200,  200,  200),
    "PUT /v1/runs/{id}/once":             (401,  401,  404,  404,  403,  200,  200,  200),
    "DELETE /v1/runs/{id}/once":          (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/tool-calls":      (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/notes":           (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/tool-results":    (401,  401,  404,  404,  403,  200,  200,  200),
    "POST /v1/runs/{id}/approvals":       (401,  401,  404,  404,  403,  201,  201,  201),
    "POST /v1/runs/{id}/approve":         (401,  401,  403,  403,  200,  403,  403,  409),
    "GET /v1/approvals":                  (401,  401,  200,  200,  200,  200,  200,  200),
    "GET /v1/approvals/{id}":             (401,  401,  404,  404,  200,  200,  200,  200),
    "POST /v1/policies":                  (401,  401,  403,  403,  403,  403,  403,  200),
    "GET /v1/policies":                   (401,  401,  403,  403,  403,  403,  403,  200),
    "GET /v1/policies/{name}":            (401,  401,  403,  403,  403,  403,  403,  200),
    "DELETE /v1/policies/{name}":         (401,  401,  403,  403,  403,  403,  403,  200),
    "POST /v1/keys":                      (401,  401,  403,  403,  403,  403,  403,  201),
    "GET /v1/keys":                       (401,  401,  403,  403,  403,  403,  403,  200),
    "PATCH /v1/keys/{name}":              (401,  401,  403,  403,  403,  403,  403,  200),
    "DELETE /v1/keys/{name}":             (401,  401,  403,  403,  403,  403,  403,  200),
    "POST /v1/teams":                     (401,  401,  403,  403,  403,  403,  403,  200),
    "GET /v1/teams":                      (401,  401,  403,  403,  403,  403,  403,  200),
    "POST /v1/console/links":             (401,  401,  403,  403,  201,  403,  403,  201),
    "GET /v1/memory":                     (401,  401,  200,  200,  403,  200,  200,  200),
    "GET /v1/memory/entry":               (401,  401,  200,  200,  403,  200,  200,  200),
    "GET /v1/memory/facts":               (401,  401,  200,  200,  403,  200,  200,  200),
    "PUT /v1/memory/facts":               (401,  401,  201,  201,  403,  201,  201,  201),
    "GET /v1/audit/summary":              (401,  401,  403,  403,  403,  403,  403,  200),
    "GET /v1/runs/{id}/export":           (401,  401,  403,  403,  403,  403,  403,  200),
    # Under a run's token, a call is its own run's, whichever it names.
    "POST /v1/chat/completions":          (401,  401,  403,  200,  403,  200,  200,  200),
    "POST /v1/responses":                 (401,  401,  403,  200,  403,  200,  200,  200),
    "POST /v1/messages":                  (401,  401,  403,  200,  403,  200,  200,  200),
    "POST /v1/embeddings":                (401,  401,  403,  200,  403,  200,  200,  200),
    "POST /v1/responses/input_tokens":    (401,  401,  200,  200,  403,  200,  200,  200),
    "POST /v1/messages/count_tokens":     (401,  401,  200,  200,  403,  200,  200,  200),
    "GET /v1/models":                     (401,  401,  200,  200,  403,  200,  200,  200),
    "GET /v1/models/test-chat":           (401,  401,  200,  200,  403,  200,  200,  200),
}
# fmt: on

ENDPOINTS = [
    *(f"{route.method} {route.path}" for route in ROUTES),
    *(f"POST {path}" for d in DIALECTS for path in (d.path, d.count_path) if path),
    *("GET /v1/models", "GET /v1/models/test-chat"),
]


def request_to(endpoint, run, approval):
    """A method, a path and options that whoever is allowed would succeed with."""
    method, path = endpoint.split()
    bodies = {
        "/v1/runs": {"parentId": run},
        "/v1/runs/{id}/extend": {"dollars": 1},
        "/v1/runs/{id}/lower": {"dollars": 1},
        "/v1/runs/{id}/approvals": {"tool": "merge", "sideEffect": "write"},
        "/v1/runs/{id}/once": {"name": "notes"},
        "/v1/runs/{id}/notes": {"name": "asked"},
        "/v1/runs/{id}/tool-calls": {"tool": "read"},
        "/v1/runs/{id}/tool-results": {"id": "call", "tool": "read", "outcome": "ok"},
        "/v1/runs/{id}/approve": {"decision": "deny"},
        "/v1/policies": {"name": "new"},
        "/v1/keys": {"name": "new"},
        "/v1/keys/{name}": {"dailyDollars": 0},
        "/v1/teams": {"name": "new"},
        "/v1/memory/facts": {"key": "colour"},
        "/v1/embeddings": {"model": "test-embed", "input": "hi"},
        "/v1/responses/input_tokens": RESPONSES.body(),
        "/v1/messages/count_tokens": MESSAGES.body(),
        **{wire.path: wire.body() for wire in (CHAT, RESPONSES, MESSAGES)},
    }
    queries = {"/v1/memory/entry": {"name": "note"}, "/v1/audit/summary": {"by": "model"}}
    queries["/v1/runs/{id}/once"] = {"name": "notes"}
    options = {
        "json": None if method == "GET" else bodies.get(path, {}),
        "params": queries.get(path, {}),
        "headers": {"X-Haltwire-Run-Id": run},
    }
    id = approval if path.startswith("/v1/approvals") else run
    return method, re.sub(r"{\w+}", id, path.replace("{name}", "spare")), options


def test_the_table_has_every_route_and_no_other():
    assert set(EXPECTED) == set(ENDPOINTS), "Say in EXPECTED what each credential gets."


async def test_each_credential_gets_only_what_its_role_allows(start, ledger, provider, tmp_path):
    (memory := tmp_path / "memory").mkdir()
    (memory / "note.md").write_text("# A note")
    nobody = await start(HALTWIRE_MEMORY_DIR=str(memory))
    agent, other, revoked = [await nobody.new_key(name) for name in ("agent", "other", "revoked")]
    approver, operator = await nobody.new_key("approver", role="approver"), nobody.operator
    await nobody.new_key("spare")
    await operator.post("/v1/policies", name="spare")
    others_token = await run_token(other, await open_run(other))
    assert (await revoked.call(CHAT)).status == 200
    await operator.request("DELETE", "/v1/keys/revoked")

    def traces():
        written = db.execute("SELECT (SELECT count(*) FROM events), count(*) FROM facts")
        return written, len(provider.calls), len(provider.free_requests)

    with connect(ledger) as db:
        for endpoint, expected in EXPECTED.items():
            await operator.request("DELETE", "/v1/stop")
            token = await run_token(agent, run := await open_run(agent))
            await agent.post(f"/v1/runs/{run}/checkpoints")
            await agent.post(f"/v1/runs/{run}/once", name="notes")
            method, path, options = request_to(endpoint, run, approval := await ask(agent, run))
            clients = nobody, revoked, other, others_token, approver, token, agent, operator

            for caller, client, status in zip(CALLERS, clients, expected, strict=True):
                before = traces()
                answer = await client.request(method, path, **options)
                assert answer.status == status, f"{endpoint}, as {caller}"
                assert status < 400 or traces() == before, f"{endpoint}: {caller} left a trace"

            # If the run has ended, a look closes its approval now. Left to the daemon's upkeep,
            # that would be written a moment later, and pass for another request's trace.
            await operator.get(f"/v1/approvals/{approval}")
