import json

from tests.support.books import connect

BAD_RULE = {"name": "r", "then": "block", "when": "args.("}
DEEP = json.loads('{"a":' * 150 + "1" + "}" * 150)

BAD_REQUESTS = [
    ("POST /v1/runs", {"parentId": 7}, "parentId"),
    ("POST /v1/runs", {"metadata": {str(n): "" for n in range(65)}}, "metadata"),
    ("GET /v1/runs?status=done", None, "status"),
    ("GET /v1/runs?limit=0", None, "limit"),
    ("GET /v1/runs?limit=many", None, "limit"),
    ("GET /v1/runs?since=monday", None, "since"),
    ("GET /v1/runs?until=2027-13-01", None, "until"),
    ("GET /v1/runs?after=nothing", None, "after"),
    ("GET /v1/runs?name=%00", None, "name"),
    ("GET /v1/runs/RUN/events?after=-1", None, "after"),
    ("POST /v1/runs/RUN/finish", {"status": "done"}, "status"),
    ("POST /v1/runs/RUN/extend", {"dollars": -1}, "dollars"),
    ("POST /v1/runs/RUN/extend", {"dolars": 1}, "dolars"),
    ("POST /v1/runs/RUN/checkpoints", {"payload": [1]}, "payload"),
    ("POST /v1/runs/RUN/checkpoints", {"payload": DEEP}, "payload"),
    ("POST /v1/runs/RUN/approvals", {}, "tool"),
    ("POST /v1/runs/RUN/approvals", {"tool": " "}, "tool"),
    ("POST /v1/runs/RUN/approvals", {"tool": "ls", "arguments": "-l"}, "arguments"),
    ("POST /v1/runs/RUN/approve", {"decision": "maybe"}, "decision"),
    ("GET /v1/approvals?wait=301", None, "wait"),
    ("GET /v1/approvals?wait=nan", None, "wait"),
    ("POST /v1/policies", {}, "name"),
    ("POST /v1/policies", {"name": "p", "toolAlowlist": []}, "toolAlowlist"),
    ("POST /v1/policies", {"name": "p", "rules": [BAD_RULE]}, "rules[0].when"),
    ("POST /v1/keys", {"name": "a b"}, "name"),
    ("POST /v1/keys", {"name": "a\n"}, "name"),
    ("POST /v1/keys", {"name": "Local"}, "name"),
    ("POST /v1/keys", {"name": "a", "role": "admin"}, "role"),
    ("POST /v1/keys", {"name": "a", "team": "\n"}, "team"),
    ("POST /v1/keys", {"name": "a", "policy": "nothing"}, "policy"),
    ("POST /v1/keys", {"name": "a", "dailyDollars": "lots"}, "dailyDollars"),
    ("PATCH /v1/keys/a", {"role": "operator"}, "role"),
    ("POST /v1/teams", {"name": "t", "monthlyDollars": 1e300}, "monthlyDollars"),
    ("PUT /v1/memory/facts", {"value": "v"}, "key"),
    ("PUT /v1/memory/facts", {"key": "k", "value": "\0"}, "value"),
    ("GET /v1/memory/entry", None, "name"),
]


async def test_a_bad_request_names_its_field_and_writes_nothing(haltwire, ledger):
    run, unexplained = await haltwire.new_run(), []

    for endpoint, body, field in BAD_REQUESTS:
        answer = await haltwire.operator.request(*endpoint.replace("RUN", run).split(), json=body)
        if not (answer.status == 400 and field in answer.message):
            unexplained.append((endpoint, field, answer.status, answer.body))

    assert unexplained == []
    with connect(ledger) as db:
        assert db.execute("SELECT kind FROM events") == [("opened",)]
