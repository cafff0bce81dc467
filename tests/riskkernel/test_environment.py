"""RiskKernel's variables and commands."""

import json

import pytest

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings


def settings(**values):
    return load_settings(Environment({f"RISKKERNEL_{name}": v for name, v in values.items()}))


def test_the_daemon_starts_with_every_variable_set(spawn, provider, tmp_path):
    (tmp_path / "riskkernel.yaml").write_text("schemaVersion: 1\npolicies:\n  - name: a\n")
    addresses = (
        "OLLAMA_BASE_URL",
        "BEDROCK_BASE_URL",
        "APPROVAL_WEBHOOK",
        "MCP_UPSTREAM",
        "BASE_URL",
    )
    values = dict.fromkeys(addresses, provider.url) | {
        "DEFAULT_TOKENS": "1000",
        "DEFAULT_DOLLARS": "0.5",
        "DEFAULT_LOOPS": "3",
        "DEFAULT_SECONDS": "60",
        "DEFAULT_PROVIDER": "openai",
        "POLICY_FILE": str(tmp_path / "riskkernel.yaml"),
        "APPROVAL_DEFAULT_SAFE": "FALSE",
        "MCP_ALLOWLIST": "read_*, deploy",
        "MCP_READONLY": "read_file",
        "MCP_APPROVAL_TIMEOUT": "0",
        "MEMORY_DIR": "./memory",
        "MEMORY_EMBEDDINGS": "true",
        "OTEL_INGRESS_ENABLED": "yes",
    }

    daemon = spawn(
        **{f"RISKKERNEL_{name}": value for name, value in values.items()},
        AWS_REGION="eu-west-1",
        OTEL_EXPORTER_OTLP_ENDPOINT=provider.url,
        OTEL_SERVICE_NAME="riskkernel",
    )

    run = daemon.request("/v1/runs", {})
    assert run["budget"] == {"tokens": 1000, "dollars": 0.5, "loops": 3, "seconds": 60}
    asked = daemon.request(f"/v1/runs/{run['id']}/approvals", {"tool": "t", "sideEffect": "write"})
    assert asked == {"status": "approved", "required": False}


def test_any_default_drops_the_built_in_ones_and_counts_are_clamped():
    assert settings(DEFAULT_TOKENS="0").default_budget == Budget()
    assert settings(DEFAULT_TOKENS="").default_budget.loops == 100
    huge = settings(DEFAULT_LOOPS="99999999999", DEFAULT_SECONDS="99999999999")
    assert huge.default_budget == Budget(loops=2**31 - 1, seconds=2**31 - 1)


@pytest.mark.parametrize(
    ("name", "value"), [("PORT", "65536"), ("DEFAULT_LOOPS", "-1"), ("DEFAULT_DOLLARS", "five")]
)
def test_a_bad_value_is_fatal_under_its_own_name(name, value):
    with pytest.raises(SetupError, match=f"RISKKERNEL_{name}"):
        settings(**{name: value})


def test_the_commands_that_read_the_store_work_on_imported_runs(old, cli):
    old.add("runs", budget_dollars=1)
    old.add("runs", id="over", status="cancelled")
    old.add("cost_ledger")
    old.add("checkpoints", payload=json.dumps({"cursor": 4}))
    cli("import", str(old.path))

    columns = cli("runs", "list").splitlines()[0].split()

    assert columns == ["ID", "NAME", "STATUS", "TOKENS", "DOLLARS", "LOOPS", "HALT", "CREATED"]
    assert "$0.75 left" in cli("runs", "resume", "r") and '"cursor": 4' in cli(
        "runs", "resume", "r"
    )
    assert cli("runs", "resume", "over").endswith("It cannot be resumed.\n")
    assert cli("runs", "resume", "unknown").startswith("error: ")
