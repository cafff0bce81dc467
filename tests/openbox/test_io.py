"""Rules see the requests, queries and files inside a call, each in one spelling."""

import json

import pytest

from haltwire.runtime.openbox.statements import operations_in
from tests.openbox.agent import file, http, sql, verdicts
from tests.support.guarding import govern, rule

RULES = [
    rule("block", name="host", when='io.host in ["paste.example", "192.0.2.1", "2001:db8::1"]'),
    rule("block", name="sql", when='io.kind == "db" && io.operation in ["DELETE", "DROP"]'),
    rule("block", name="path", tool="fetch", when='io.path.startsWith("/private/")'),
]


async def test_a_host_an_operation_and_a_path_match_however_they_are_spelt(haltwire, agent):
    await govern(haltwire, *RULES)
    spans = [
        (http("https://paste.example/new"), "host"),
        (http("https://docs.example@PASTE.example.:8443"), "host"),
        (http("https://%70aste.example"), "host"),
        (http("https://docs.example/paste.example"), None),
        (http("http://3221225985"), "host"),
        (http("http://0xC0.0.513"), "host"),
        (http("http://[::ffff:c000:201]"), "host"),
        (http("http://[2001:DB8:0:0::01]"), "host"),
        (sql("SELECT 1") | {"server_address": "0300.0.2.1"}, "host"),
        (http("https://docs.example/private/"), "path"),
        (http("https://docs.example/a/%2e%2e/private/b"), "path"),
        (http("https://docs.example/private/..%2fpublic"), "path"),
        (sql("delete\nfrom people"), "sql"),
        (sql("SELECT 1; DROP TABLE people"), "sql"),
        (sql("SELECT 'DROP'"), None),
        (sql("DROP people", "mongodb"), "sql"),
        (file("/private/pay.csv"), "path"),
        (file("//tmp/../private/./pay.csv"), "path"),
        (file("/tmp/private/notes", "write"), None),
        ({"hook_type": "function_call", "function": "total", "module": "shop"}, None),
    ]

    for span, name in spans:
        answer = await agent.hook(span)
        assert answer["verdict"] == ("block" if name else "allow"), span
        assert answer.get("policy_id") == (name and f"default/{name}")
    assert (await agent.hook(file("/private/pay.csv"), tool="payroll"))["verdict"] == "allow"


@pytest.mark.parametrize(
    ("statement", "system", "operations"),
    [
        ("/* report; */ -- x;\n (select 1)", "sqlite", ["SELECT"]),
        ("WITH old AS (DELETE FROM t RETURNING *) SELECT 1", "postgresql", ["DELETE"]),
        ("WITH a AS (SELECT replace(b, 'x', '') FROM t FOR UPDATE) TABLE a", "", ["SELECT"]),
        ("EXPLAIN ANALYZE UPDATE t SET a = 1", "postgresql", ["UPDATE"]),
        ("SELECT $q$ '; DROP $q$, E'\\''; DELETE FROM t;", "postgresql", ["SELECT", "DELETE"]),
        ("SELECT '\\'; DROP TABLE t", "sqlite", ["SELECT", "DROP"]),
        ("SELECT '\\'; DROP' # it's\n; /*!50000 DELETE FROM t */", "mysql", ["SELECT", "DELETE"]),
        ("SELECT [it's] FROM t; DROP TABLE t", "sqlite", ["SELECT", "DROP"]),
        ("WITH c AS (SELECT 1 AS key) DELETE FROM t", "sqlite", ["DELETE"]),
        ("WITH c AS (SELECT 1.) UPDATE t SET a = 1", "sqlite", ["UPDATE"]),
        ("WITH c AS (SELECT t.delete FROM t FOR NO KEY UPDATE) TABLE c", "postgresql", ["SELECT"]),
        ("EXPLAIN ANALYZE CREATE TABLE c AS SELECT 1", "postgresql", ["CREATE"]),
        ("SELECT 1 AS €$a$, $€$'$€$; DELETE FROM t", "postgresql", ["SELECT", "DELETE"]),
        ("SELECT 1 AS [a]]'] DROP TABLE t", "mssql", ["SELECT", "DROP"]),
        ("SELECT $a('), 1 AS €;\ufeffDROP TABLE t", "sqlite", ["SELECT", "DROP"]),
        ("/* a /* b */ SELECT */ DELETE FROM t", "postgresql", ["DELETE"]),
        ("WITH a AS (SELECT 1 AS key) DELETE FROM t", "postgresql", ["DELETE"]),
        ("COPY (DELETE FROM t RETURNING *) TO STDOUT", "postgresql", ["COPY", "DELETE"]),
        ("SELECT * INTO u FROM t", "postgresql", ["SELECT", "INSERT"]),
        ("SELECT E'a'\n'\\''; DELETE FROM t", "postgresql", ["SELECT", "DELETE"]),
        ("SELECT $€$'$€$; DELETE FROM t", "postgresql", ["SELECT", "DELETE"]),
        ("SELECT [a]]'], 1DROP TABLE t", "mssql", ["SELECT", "DROP"]),
        ("/*!99999 SELECT */ DELETE FROM t", "mysql", ["SELECT", "DELETE"]),
        ("SELECT q'[']' FROM a; DELETE FROM t", "oracle", ["SELECT", "DELETE"]),
        ("SELECT '\\''; DELETE FROM t", "sql", ["SELECT", "DELETE"]),
        ("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2", "mysql", ["INSERT", "UPDATE"]),
        ("SELECT t.delete, truncate(a, 1) FROM t FOR UPDATE SKIP LOCKED", "mysql", ["SELECT"]),
        ("CREATE TABLE t (a INT REFERENCES u ON DELETE CASCADE)", "sqlite", ["CREATE"]),
        ("SHOW CREATE TABLE t", "mysql", ["SHOW"]),
    ],
)
def test_every_operation_in_a_statement_is_found(statement, system, operations):
    assert operations_in(statement, system) == operations


async def test_io_is_not_a_tool_call_and_rules_about_calls_leave_it_alone(haltwire, agent):
    await govern(haltwire, rule("block", when="size(run.tools) > 0"), toolAllowlist=["fetch"])
    await agent.tool("fetch", "a")

    answer = await agent.hook(http("https://models.example"), tool="llm_call")

    assert answer["verdict"] == "allow"
    assert len(await agent.read("tool-calls")) == 1


async def test_io_can_mark_a_run(haltwire, agent):
    saw = rule("allow", when='io.path.endsWith(".env")', mark="secrets")
    await govern(haltwire, saw, rule("block", when='io.kind == "http" && "secrets" in run.marks'))
    request = http("https://example.com")

    answers = [await agent.hook(span) for span in (request, file(".env"), request)]

    assert verdicts(*answers) == ["allow", "allow", "block"]


async def test_the_record_has_no_query_header_or_body(agent):
    leaks = {"request_headers": {"x-goog-api-key": "hush"}, "request_body": "hush"}
    await agent.hook(http("https://me:hush@example.com/a?key=hush#hush", "post", **leaks))

    events = await agent.read("events")
    assert "hush" not in str(events)
    assert events[-1]["detail"]["tool"] == "http in fetch"
    assert events[-1]["detail"]["arguments"] == {
        "kind": "http",
        "host": "example.com",
        "path": "/a",
        "operation": "POST",
    }


async def test_the_record_has_no_key_from_a_path_and_no_password_from_a_query(agent):
    kept = "/orders/2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10", "SELECT password ' FROM people; --'"
    for span in (
        http(f"https://hooks.example/services/T01/B01/hush{'aB3' * 7}"),
        http(f"https://chat.example/bot1234:hush{'aB3' * 7}/send"),
        sql("CREATE ROLE bot PASSWORD 'it''s-hush'"),
        sql("ALTER USER bot IDENTIFIED BY 'hush'", "mysql"),
        sql("AUTH bot hush", "redis"),
        http(f"https://shop.example{kept[0]}"),
        sql(kept[1]),
    ):
        await agent.hook(span)

    events = str(await agent.read("events"))
    assert "hush" not in events and all(text in events for text in kept)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"when": 'io.hots == "a"'}, "Write `host`"),
        ({"when": "io.host == args.host"}, "I/O has no `args`"),
        ({"when": 'io.host == "a"', "stage": "call"}, "A call has no `io`"),
        ({"stage": "io", "then": "redact", "redact": ["email"]}, "I/O cannot be masked"),
    ],
)
async def test_a_rule_that_could_not_work_is_refused(haltwire, fields, cause):
    answer = await haltwire.operator.post("/v1/policies", name="p", rules=[rule("block") | fields])

    assert cause in answer.message


async def test_a_dry_run_replays_io_and_counts_each_call_once(cli, agent, tmp_path):
    for id in "ab":
        await agent.model(id)
        await agent.used(id)
    for span in (http("https://paste.example"), sql("SELECT 1"), file("/private/pay.csv")):
        await agent.hook(span)
    bundle = {"name": "default", "rules": RULES, "budget": {"loops": 2}}
    (tmp_path / "new.yaml").write_text(json.dumps({"schemaVersion": 1, "policies": [bundle]}))

    found = json.loads(cli("policy", "dry-run", "new.yaml", "--json"))

    assert [(c["action"], c["wouldBe"], c["rule"]) for c in found["changes"]] == [
        ("http in fetch", "block", "host"),
        ("file in fetch", "block", "path"),
    ]
