"""`policy dry-run` gives the verdicts that the daemon would have given."""

import asyncio
import json

import pytest

from haltwire.testing import Reply, ToolCall
from tests.mcp.peers import PARROT, STATELESS, Agent
from tests.support.databases import on_sqlite
from tests.support.guarding import decide, govern, pending, rule
from tests.support.wires import CHAT

CANDIDATE = """schemaVersion: 1
policies:
  - name: default
    mode: watch
    toolAllowlist: [shell, "read_*", send_mail, deploy]
    approvalPolicy: {requireFor: [{tool: deploy}]}
    rules:
      - {name: no-wipe, tool: shell, when: 'args.command.contains("rm")', then: block}
      - {name: saw, tool: read_customers, then: allow, mark: customers}
      - {name: no-mail, tool: send_mail, when: '"customers" in run.marks', then: block}
      - {name: polite, when: '!prompt.contains("please")', then: block}
"""
CALLS = [
    ("send_mail", {}),
    ("shell", {"command": "ls"}),
    ("shell", {"command": "rm -r x"}),
    ("read_customers", {}),
    ("send_mail", {}),
    ("deploy", {}),
    ("browse", {}),
]


@pytest.fixture
def dry_run(cli, ledger, tmp_path):
    def dry_run(text, *arguments):
        (tmp_path / "new.yaml").write_text(text)
        return cli("policy", "dry-run", "new.yaml", *arguments, **ledger)

    return dry_run


def changes(output):
    return [(c["action"], c["was"], c["wouldBe"], c["rule"]) for c in json.loads(output)["changes"]]


async def act(haltwire, run, calls):
    for tool, arguments in calls:
        await haltwire.post(f"/v1/runs/{run}/approvals", tool=tool, arguments=arguments)


async def test_it_foretells_what_the_file_then_does(haltwire, dry_run):
    await act(haltwire, await haltwire.new_run(), CALLS)

    output = dry_run(CANDIDATE, "--json")

    assert changes(output) == [
        ("shell", "allow", "block", "no-wipe"),
        ("send_mail", "allow", "block", "no-mail"),
        ("deploy", "allow", "approve", "approvalPolicy"),
        ("browse", "allow", "block", "toolAllowlist"),
    ]
    assert json.loads(output)["notReplayed"] == ["default/polite"]
    assert (await haltwire.operator.get("/v1/policies")).json == []


async def test_the_file_in_force_changes_nothing_and_a_laxer_one_shows_what_it_frees(
    start, dry_run, tmp_path
):
    enforced = CANDIDATE.replace("watch", "enforce")
    (tmp_path / "now.yaml").write_text(enforced)
    haltwire = await start(HALTWIRE_POLICY_FILE=str(tmp_path / "now.yaml"))
    await act(haltwire, run := await haltwire.new_run(), CALLS)

    assert changes(dry_run(enforced, "--json")) == []
    freed = changes(dry_run("schemaVersion: 1\npolicies: [{name: default}]", run, "--json"))
    assert [change[1:3] for change in freed] == [
        (was, "allow") for was in ("block", "block", "approve", "block")
    ]


async def test_one_run_is_judged_by_what_its_family_did(haltwire, dry_run):
    parent = await haltwire.new_run()
    child = (await haltwire.post("/v1/runs", parentId=parent)).json["id"]
    await act(haltwire, parent, [("read_customers", {}), ("browse", {})])
    await act(haltwire, child, [("send_mail", {})])

    assert changes(dry_run(CANDIDATE, child, "--json")) == [
        ("send_mail", "allow", "block", "no-mail")
    ]


async def test_budgets_models_and_watched_proxy_calls_are_replayed(haltwire, provider, dry_run):
    await haltwire.operator.post("/v1/policies", name="default", mode="watch", toolAllowlist=["*"])
    provider.script = lambda _: Reply(tool_call=ToolCall("mail", {"to": "ann@example.com"}))
    for _ in range(3):
        await haltwire.call(CHAT, "nightly")
    strict = """schemaVersion: 1
policies:
  - {name: other}
  - name: strict
    budget: {loops: 2}
    rules:
      - {name: late, when: 'model == "test-chat" && run.loops >= 2', then: approve}
      - {name: hide, tool: mail, when: run.loops == 1, then: redact, redact: [email]}
"""

    assert "add --bundle NAME" in dry_run(strict, "nightly")
    assert "has no bundle 'lax'" in dry_run(strict, "nightly", "lax")
    assert "strict/budget" in dry_run(strict, "night", "strict")
    assert changes(dry_run(strict, "--bundle", "strict", "--json")) == [
        ("mail", "allow", "redact", "hide"),
        ("prompt to test-chat", "allow", "approve", "late"),
        ("budget", "allow", "halt", "budget"),
    ]


async def test_a_call_that_the_proxy_and_the_sdk_both_saw_is_counted_and_approved_once(
    start, provider, dry_run, tmp_path
):
    once = """schemaVersion: 1
policies:
  - name: default
    rules:
      - {name: ask, tool: deploy, then: approve}
      - {name: once, tool: deploy, when: '"deploy" in run.tools', then: block}
"""
    (tmp_path / "now.yaml").write_text(once)
    haltwire = await start(HALTWIRE_POLICY_FILE=str(tmp_path / "now.yaml"))
    provider.script = Reply(tool_call=ToolCall("deploy", {}))
    proposing = asyncio.create_task(haltwire.call(CHAT, "job"))
    await decide(haltwire, *await pending(haltwire))
    await proposing
    ruling = await haltwire.post("/v1/runs/job/tool-calls", tool="deploy")

    assert "approval" not in ruling.json
    assert changes(dry_run(once, "--json")) == []
    assert json.loads(dry_run(once, "--json"))["toolCalls"] == 1


async def test_a_call_that_cannot_be_masked_is_blocked_here_too(haltwire, dry_run):
    hide = {"name": "hide", "tool": "mail", "then": "redact", "redact": ["email", "secret"]}
    calls = [("mail", {"to": "ann@example.com"}), ("mail", {"password": "swordfish"})]
    await act(haltwire, await haltwire.new_run(), calls[:1])
    await haltwire.operator.post("/v1/policies", name="default", rules=[hide])
    await act(haltwire, await haltwire.new_run(), calls)
    same = json.dumps({"schemaVersion": 1, "policies": [{"name": "default", "rules": [hide]}]})

    assert changes(dry_run(same, "--json")) == [("mail", "allow", "block", "hide")]


def default(*rules, **fields):
    policy = {"name": "default", "rules": rules, **fields}
    return json.dumps({"schemaVersion": 1, "policies": [policy]})


async def test_a_verdict_that_hangs_on_a_masked_secret_is_no_sure_change(haltwire, dry_run):
    no_prod = rule("block", tool="gh", when='args.token.startsWith("prod")')
    await govern(haltwire, no_prod)
    calls = [("gh", {"token": f"{s}-Zx9Qw3Er7Ty1Ui5Op2As", "repo": s}) for s in ("prod", "test")]
    await act(haltwire, await haltwire.new_run(), calls)

    same = json.loads(dry_run(default(no_prod), "--json"))

    assert same["changes"] == []
    assert [(row["was"], row["wouldBe"], row["rule"]) for row in same["unknown"]] == [
        (was, "unknown", "block-rule") for was in ("block", "allow")
    ]
    assert "Changes: 0. Unknown: 2." in dry_run(default(no_prod))
    by_repo = rule("halt", tool="gh", when='args.repo == "test"')
    assert changes(dry_run(default(no_prod, by_repo), "--json")) == [
        ("gh", "allow", "halt", "halt-rule")
    ]


async def test_a_freed_call_names_no_rule_that_would_mask_nothing(haltwire, dry_run):
    await govern(haltwire, rule("block", tool="look"))
    await act(haltwire, await haltwire.new_run(), [("look", {"for": "socks"})])

    laxer = default(rule("redact", tool="look", redact=["email"]))

    assert changes(dry_run(laxer, "--json")) == [("look", "block", "allow", "")]


@on_sqlite
async def test_an_mcp_call_counts_once_and_meets_its_servers_list(
    start, dry_run, cli, ledger, tmp_path
):
    def file(*allowed):
        box = {"name": "box", "toolAllowlist": allowed, **PARROT}
        return json.dumps({"schemaVersion": 1, "mcpServers": [box] if allowed else []})

    (now := tmp_path / "now.yaml").write_text(file("write"))
    agent = Agent(await start(HALTWIRE_POLICY_FILE=str(now), HALTWIRE_MCP_APPROVAL_TIMEOUT="1"))
    await asyncio.gather(*(agent.call(t, _meta=STATELESS) for t in ("erase", "write", "write")))
    await agent.decide("deny")

    listed = (await agent.haltwire.get("/v1/runs/job/tool-calls")).json
    assert [call["status"] for call in listed] == ["blocked", "denied"]
    assert json.loads(cli("audit", "tools", "job", **ledger))["tool_calls"] == listed
    report = json.loads(cli("audit", "compliance", "job", **ledger))
    assert report["controls"][2]["evidence"]["toolCalls"] == 2
    assert json.loads(dry_run(file("write"), "--json"))["toolCalls"] == 2
    assert changes(dry_run(file("write"), "--json")) == changes(dry_run(file(), "--json")) == []
    assert changes(dry_run(file("*"), "--json")) == [("erase", "block", "approve", "sideEffect")]
