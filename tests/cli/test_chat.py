import json
import subprocess
import sys

import pytest

from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.server.embedded import embedded
from haltwire.testing import RawReply, Reply
from tests.support.books import audit, connect
from tests.support.providers import pointed_at

PRICE = {"inputPerM": 3, "outputPerM": 15}


@pytest.fixture
def chat(cli, provider, data_dir):
    provider.prices = dict.fromkeys(("claude-sonnet-4-5", "gpt-4.1", "mine"), PRICE)
    (data_dir / "prices.json").write_text(json.dumps(provider.prices))
    environment = pointed_at(provider)

    def chat(*arguments, **settings):
        return cli("chat", *arguments, **environment | settings)

    chat.environment = environment
    return chat


def test_the_reply_goes_to_stdout_and_its_cost_to_stderr_and_the_ledger(
    chat, cli, provider, ledger, tmp_path
):
    provider.script = Reply("Héllo there", input_tokens=1000)

    done = subprocess.run(
        [sys.executable, "-m", "haltwire", "chat", "say", "hello"],
        env=chat.environment | ledger,
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )

    (run,) = json.loads(cli("runs", "list", "--json", **ledger))
    assert (done.returncode, done.stdout) == (0, "Héllo there\n")
    assert done.stderr == f"claude-sonnet-4-5: 1,000 tokens in, 2 out, $0.00303, run {run['id']}\n"
    assert (run["name"], run["usage"]["dollars"]) == ("chat", float(provider.bill))
    (call,) = provider.calls
    assert call.json["messages"] == [{"role": "user", "content": "say hello"}]
    assert call.output_limit == 1024 and "hw_" not in str(call.headers)
    with connect(ledger) as db:
        audit(db)


@pytest.mark.parametrize(
    ("options", "settings", "model"),
    [
        ([], {"ANTHROPIC_API_KEY": ""}, "gpt-4.1"),
        ([], {"HALTWIRE_DEFAULT_PROVIDER": "openai"}, "gpt-4.1"),
        (["--model", "gpt-4.1"], {"HALTWIRE_DEFAULT_PROVIDER": "anthropic"}, "gpt-4.1"),
        (["--model", "mine", "--provider", "OpenAI"], {"OPENAI_API_KEY": ""}, "mine"),
    ],
)
def test_openai_is_chosen_by_key_setting_model_or_option(chat, provider, options, settings, model):
    assert chat("hi", *options, **settings) == "ok\n"

    (call,) = provider.calls
    assert (call.path, call.json["model"]) == ("/v1/chat/completions", model)
    assert call.output_limit == 1024


def test_a_terminal_gets_no_control_characters(chat, provider, monkeypatch):
    provider.script = Reply("one\n\x1b[2Jtwo\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    assert chat("hi") == "one\n\\x1b[2Jtwo\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hi", "--dollars", "0.0001"], "$0.0001 left of $0.0001"),
        (["hi", "--dollars", "0"], "--dollars must be above 0"),
        (["hi", "--dollars", "nan"], "--dollars must be above 0"),
        (["hi", "--model", "unheard-of"], "haltwire prices set unheard-of"),
        (["hi", "--provider", "nobody"], "--provider must be one of openai, anthropic, ollama"),
        ([" "], "The prompt is empty"),
    ],
)
def test_a_refusal_is_one_line_and_sends_nothing(chat, provider, arguments, cause):
    output = chat(*arguments)

    assert output.startswith("error: ") and cause in output and "\n" not in output
    assert provider.calls == []


def test_a_missing_key_is_named_before_anything_starts(cli, data_dir):
    assert "Set ANTHROPIC_API_KEY or OPENAI_API_KEY" in cli("chat", "hi")
    assert not (data_dir / "haltwire.db").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (RawReply(b'{"error": {"message": "bad\\nkey"}}', 401), "provider answered 401: bad key"),
        (RawReply(b"<h1>Busy</h1>", 503), "provider answered 503: <h1>Busy</h1>"),
        (RawReply([b"data: nonsense\n\n"]), "could not be read"),
        (Reply(output_tokens=9, break_after=2), "stream ended before its reply did"),
    ],
)
@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_failing_provider_is_one_line(chat, provider, script, cause, name):
    provider.script = script

    output = chat("hi", "--provider", name)

    assert output.startswith("error: ") and cause in output and "\n" not in output


def test_an_unreachable_provider_is_named(chat, closed_port):
    address = f"http://127.0.0.1:{closed_port}"

    assert f"anthropic at {address} failed" in chat("hi", HALTWIRE_ANTHROPIC_BASE_URL=address)


@pytest.mark.parametrize("api_token", ["", "shared"])
async def test_the_private_port_is_on_loopback_and_shuts_out_agents(data_dir, session, api_token):
    environment = {
        "HALTWIRE_DATA_DIR": str(data_dir),
        "HALTWIRE_HOST": "0.0.0.0",
        "HALTWIRE_API_TOKEN": api_token,
    }

    async with embedded(load_settings(Environment(environment))) as daemon:
        assert daemon.url.startswith("http://127.0.0.1:")
        for token, status in ((api_token, 401), (daemon.operator_token, 201)):
            headers = {"X-Haltwire-Key": token}
            async with session.post(f"{daemon.url}/v1/runs", json={}, headers=headers) as reply:
                assert reply.status == status


@pytest.mark.parametrize(
    "arguments",
    [["--provider", "ollama", "--model", "gpt-4.1"], ["--model", "ollama/gpt-4.1"]],
    ids=["flag", "prefix"],
)
def test_any_provider_can_be_named(chat, provider, arguments):
    chat("hi", *arguments, HALTWIRE_OLLAMA_BASE_URL=provider.url)

    (call,) = provider.calls
    assert (call.json["model"], call.json["max_tokens"]) == ("gpt-4.1", 1024)
    assert "Authorization" not in call.headers
