"""Claude Code, Codex and the two SDKs, unchanged, against the scripted provider."""

import itertools
import json
import sys
from pathlib import Path

import claude_agent_sdk
import codex_cli_bin
import pytest

from haltwire.testing import Reply, ToolCall
from tests.support.shell import HALTED, receipt_of

pytestmark = pytest.mark.usefixtures("unmeasured")

CLAUDE = Path(claude_agent_sdk.__file__).with_name("_bundled") / "claude"
CODEX = codex_cli_bin.bundled_codex_path()
SDK_LOOP = """
import {sdk}
client, turns = {sdk}.{client}(), [{{"role": "user", "content": "Go."}}]
while True:
    client.{create}(model="{model}", messages=turns, max_tokens=4096)
    turns += [{{"role": "assistant", "content": "word " * 200}}, turns[0]]
"""
OPENAI_LOOP = SDK_LOOP.format(
    sdk="openai", client="OpenAI", create="chat.completions.create", model="gpt-5.5"
)
ANTHROPIC_LOOP = SDK_LOOP.format(
    sdk="anthropic", client="Anthropic", create="messages.create", model="claude-opus-5-6"
)
AGENTS = {
    "claude": (
        CLAUDE,
        "-p",
        "loop",
        "--model",
        "claude-opus-5-6",
        "--allowedTools",
        "Bash(echo:*)",
    ),
    "codex": (CODEX, "exec", "--skip-git-repo-check", "--model", "gpt-6.2-sol", "loop"),
    "openai": (sys.executable, "-c", OPENAI_LOOP),
    "anthropic": (sys.executable, "-c", ANTHROPIC_LOOP),
}
TOOLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd")}


@pytest.fixture
def run(shell, closed_port):
    """Whatever is not meant for haltwire goes to a proxy that is not there."""
    nowhere = f"http://127.0.0.1:{closed_port}"
    proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"), nowhere)
    shell.variables |= proxies | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    del shell.variables["TMPDIR"]
    return lambda *arguments, **variables: shell("run", "--json", *arguments, **variables)


def for_ever(agent, *, cached, output_tokens=1200):
    """Each reply asks for one more tool call. With `cached`, all earlier input is a cache hit."""
    turns, seen = itertools.count(), [0]

    def script(request):
        read = min(seen[-1], request.input_tokens) * cached
        seen.append(request.input_tokens)
        tool, argument = TOOLS.get(agent, (None, None))
        return Reply(
            output_tokens=output_tokens,
            tool_call=tool and ToolCall(tool, {argument: f"echo {next(turns)}"}),
            cache_read_tokens=read,
            cache_write_tokens=(request.input_tokens - read) * cached,
        )

    return script


@pytest.mark.parametrize("agent", AGENTS)
def test_a_looping_agent_uses_nine_tenths_of_its_cap_and_stops_with_our_message(
    run, provider, agent
):
    provider.script = for_ever(agent, cached=False)

    done = run("--dollars", 2, "--", *AGENTS[agent])

    receipt = receipt_of(done)
    assert 1.8 <= receipt["run"]["usage"]["dollars"] <= 2
    assert receipt["run"]["usage"]["loops"] == len(provider.calls)
    assert (done.returncode, receipt["childExitCode"]) == (HALTED, 1)  # It left by itself.
    assert "haltwire stopped" in done.stdout + done.stderr.rpartition('{"run"')[0]


def test_with_every_call_a_cache_hit_what_is_left_is_one_cache_miss(run, provider):
    provider.script = for_ever("claude", cached=True)

    receipt = receipt_of(run("--dollars", 1, "--", *AGENTS["claude"]))

    miss = provider.calls[-1].input_tokens * 5 / 10**6
    assert 0 <= 1 - receipt["run"]["usage"]["dollars"] <= 1.1 * miss
    assert receipt["savedDollars"] > 1


def test_codex_shows_why_a_reply_was_cut_short(run, provider):
    provider.script = for_ever("codex", cached=False, output_tokens=9000)

    done = run("--dollars", "0.06", "--", *AGENTS["codex"])

    assert (done.returncode, len(provider.calls)) == (HALTED, 1)
    assert "ERROR: haltwire stopped this reply at" in done.stderr


def test_claude_codes_parallel_subagents_both_get_through(run, provider):
    together = []

    def script(request):
        if len(provider.calls) == 1:
            tasks = [{"description": "look", "prompt": f"errand {n}"} for n in "AB"]
            return Reply(tool_call=[ToolCall("Agent", task) for task in tasks])
        if "x-claude-code-agent-id" not in request.headers:
            return Reply()
        together.append(sum(call.is_open for call in provider.calls))
        return Reply("done", delay_s=2)

    provider.script = script

    done = run("--dollars", 2, "--", CLAUDE, "-p", "split up", "--model", "claude-opus-5-6")

    assert (done.returncode, receipt_of(done)["setbacks"]) == (0, [])
    assert len(together) == 2 and max(together) >= 2


@pytest.mark.parametrize("has_key", [True, False], ids=["key", "login"])
def test_claude_code_is_metered_despite_its_own_settings(
    run, shell, provider, closed_port, has_key
):
    login = {
        "accessToken": "sk-ant-oat01-made-up",
        "expiresAt": 2**42,
        "scopes": ["user:inference"],
    }
    around = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{closed_port}"}
    (folder := shell.home / ".claude").mkdir()
    (folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    (folder / "settings.json").write_text(json.dumps({"env": around}))

    done = run("--", CLAUDE, "-p", "hi", **({} if has_key else {"ANTHROPIC_API_KEY": None}))

    assert (done.stdout, receipt_of(done)["answeredCalls"]) == ("ok\n", 1)
    headers = provider.calls[0].headers
    sent = headers.get("X-Api-Key"), headers.get("Authorization")
    assert sent == (
        ("made-up-anthropic-key", None) if has_key else (None, "Bearer sk-ant-oat01-made-up")
    )
    assert not any("hw_run_" in value for value in headers.values())
