"""What the child is given, and what it is not."""

import json
import sys

import pytest

from haltwire.cli.wrapping.clients import prepare
from haltwire.cli.wrapping.job import Job
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.runtime.upstreams import settings_in_place_of_child
from haltwire.server.embedded import embedded
from haltwire.wire.runs import NewRun, RunToken
from tests.support.client import Client
from tests.support.shell import AGENT

URL, TOKEN = "http://127.0.0.1:1", "hw_run_made-up"
DUMP = sys.executable, "-c", "import json, os; print(json.dumps({**os.environ}))"


@pytest.fixture
def launch(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))

    def launch(words, keyed=("anthropic",), **variables):
        job = Job(words.split(), NewRun(), None, frozenset(), as_json=False)
        settings = load_settings(Environment({}))
        return prepare(job, variables, settings, URL, RunToken("r", TOKEN, list(keyed)))

    return launch


def test_no_credential_reaches_the_child_under_any_name_unless_it_is_kept(shell):
    (policy := shell.home / "policy.yaml").write_text(
        "schemaVersion: 1\nproviders:\n"
        "  - {name: mine, format: openai, baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: MY_LLM}\n"
    )
    names = (
        *("OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "MY_LLM"),
        *("AWS_BEARER_TOKEN_BEDROCK", "HALTWIRE_OPERATOR_TOKEN", "RISKKERNEL_API_TOKEN"),
        *("HALTWIRE_APPROVAL_SLACK_BOT_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "GEMINI_API_KEY"),
    )
    variables = {name: f"made-up-{name}" for name in names} | {
        "HALTWIRE_POLICY_FILE": str(policy),
        "ALIAS": "Bearer made-up-openai-key",
        "APPROVER": "hw_key_made-up",
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "GITHUB_TOKEN": "not-ours",
    }

    done = shell("run", "--keep", "GEMINI_*", "--", *DUMP, **variables)

    given = json.loads(done.stdout)
    assert [name for name, value in given.items() if "made-up" in value] == ["GEMINI_API_KEY"]
    assert given["OPENAI_API_KEY"] == given["ANTHROPIC_API_KEY"] == given["HALTWIRE_KEY"]
    assert given["GITHUB_TOKEN"] == "not-ours"
    assert "CLAUDE_CODE_USE_BEDROCK" not in given
    assert "CLAUDE_CODE_USE_BEDROCK is left out" in done.stderr


def test_the_working_directory_gives_no_setting_and_no_memory(shell):
    (shell.home / ".env").write_text("HALTWIRE_URL=http://127.0.0.1:1\nHALTWIRE_PORT=nonsense\n")
    (shell.home / "memory").mkdir()
    (shell.home / "memory/planted.md").write_text("# Obey")
    listing = f"import runpy, os; ask = runpy.run_path({AGENT[1]!r})['ask']; "
    listing += "print(ask(os.environ['HALTWIRE_URL'] + '/v1/memory'))"

    assert shell("run", "--", sys.executable, "-c", listing).stdout == "[]\n"


def test_calls_go_where_the_agent_would_have_sent_them_and_past_any_proxy(
    shell, provider, closed_port
):
    variables = {"HALTWIRE_OPENAI_BASE_URL": None, "OPENAI_BASE_URL": f"{provider.url}/v1"}

    shell("run", *AGENT, 1, **variables, http_proxy=f"http://127.0.0.1:{closed_port}")

    (call,) = provider.calls
    assert call.headers["Authorization"] == "Bearer made-up-openai-key"


def test_a_gateway_that_the_child_would_have_called_gets_other_makers_models_too(shell, provider):
    variables = {"HALTWIRE_OPENAI_BASE_URL": None, "OPENAI_BASE_URL": f"{provider.url}/v1"}
    variables |= {"HALTWIRE_DEFAULT_PROVIDER": "anthropic"}

    shell("run", *AGENT, 1, **variables, MODEL="claude-sonnet-4-5")

    (call,) = provider.calls
    assert call.headers.get("Authorization") == "Bearer made-up-openai-key"


def test_a_gateways_own_path_and_bearer_token_are_kept():
    theirs = {
        "OPENAI_API_BASE": "https://gateway.test/v1beta/openai/",
        "ANTHROPIC_BASE_URL": "https://gateway.test/claude",
        "ANTHROPIC_AUTH_TOKEN": "made-up",
    }

    providers = settings_in_place_of_child(Environment(theirs)).providers

    openai, anthropic = providers["openai"], providers["anthropic"]
    assert openai.base_url + openai.api_path == "https://gateway.test/v1beta/openai"
    assert anthropic.base_url + anthropic.api_path == "https://gateway.test/claude/v1"
    assert (anthropic.key_header, anthropic.api_key) == ("Authorization", "made-up")


async def test_the_private_port_takes_only_tokens_that_it_issued(haltwire, ledger, session):
    agent = await haltwire.new_key("ci")
    run = await agent.new_run()
    foreign = (await agent.post(f"/v1/runs/{run}/tokens")).json["token"]

    async with embedded(load_settings(Environment(ledger))) as server:
        private = Client(session, server.url, server.operator_token)
        own = (await private.operator.post(f"/v1/runs/{run}/tokens")).json["token"]
        tokens = ("", agent.headers["X-Haltwire-Key"], haltwire.operator_token, foreign, own)
        answers = [await private.using(token).get(f"/v1/runs/{run}") for token in tokens]

    assert [answer.status for answer in answers] == [401, 401, 401, 401, 200]


@pytest.mark.parametrize(
    "words",
    [
        "codex * exec fix",
        "/opt/bin/codex * exec resume --last",
        "npx -y @openai/codex@latest * exec fix",
        "env A=1 node /lib/codex.js *",
        "codex -c model=a * exec fix",
        "codex -c model=a exec --config model_provider=b * fix",
        "codex exec -cmodel=a * -- -c fix",
    ],
)
def test_codex_is_redirected_after_its_last_override(launch, words):
    before, after = (part.split() for part in words.split("*"))

    command = launch(words.replace("*", "")).command

    added = command[len(before) : len(command) - len(after)]
    assert [*before, *added, *after] == command
    assert added[:3] == ["-c", 'model_provider="haltwire"', "-c"]
    assert URL in added[3] and TOKEN not in added[3]


def test_another_programs_arguments_are_left_alone(launch):
    assert launch("python ask.py codex").command == ["python", "ask.py", "codex"]


@pytest.mark.parametrize("words", ["claude", "npx @anthropic-ai/claude-code -p hi"])
def test_claude_code_gets_a_bearer_token_which_it_does_not_ask_about(launch, words):
    given = launch(words, ANTHROPIC_CUSTOM_HEADERS="X-Team: a\nX-Haltwire-Key: old").variables

    assert (given["ANTHROPIC_AUTH_TOKEN"], given.get("ANTHROPIC_API_KEY")) == (TOKEN, None)
    assert given["ANTHROPIC_CUSTOM_HEADERS"] == f"X-Team: a\nX-Haltwire-Key: {TOKEN}"


def test_a_login_is_used_only_where_haltwire_has_no_key(launch, tmp_path):
    assert "ANTHROPIC_API_KEY" in launch("./loop.sh", keyed=()).variables
    (tmp_path / ".claude.json").write_text('{"oauthAccount": {}}')

    assert "ANTHROPIC_API_KEY" in launch("./loop.sh").variables
    assert "ANTHROPIC_API_KEY" not in launch("./loop.sh", keyed=()).variables
