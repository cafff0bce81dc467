"""Providers from the operator's file, and Ollama, through the running proxy."""

import json
from decimal import Decimal

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from haltwire.testing import Reply, ScriptedProvider
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, RESPONSES, reply_with, usage

CALLERS = {
    "Authorization": "Bearer made-up-callers",
    "X-Api-Key": "made-up-callers",
    "Api-Key": "made-up-callers",
}


@pytest.fixture
def other():
    with ScriptedProvider() as other:
        yield other


@pytest.fixture
def start_with(start, other, tmp_path):
    def write(**fields):
        entry = {"name": "acme", "format": "openai", "baseUrl": f"{other.url}/v1"} | fields
        (tmp_path / "file.yaml").write_text(json.dumps({"schemaVersion": 1, "providers": [entry]}))

    async def start_with(entry, **settings):
        write(**entry)
        return await start(HALTWIRE_POLICY_FILE=str(tmp_path / "file.yaml"), **settings)

    start_with.write = write
    return start_with


@pytest.mark.parametrize("wire", [CHAT, MESSAGES], ids=lambda wire: wire.name)
@pytest.mark.parametrize(
    ("entry", "keys"),
    [
        ({}, {}),
        ({"apiKeyEnv": "ACME_KEY"}, {"authorization": "Bearer made-up-acme"}),
        ({"apiKeyEnv": "ACME_KEY", "format": "anthropic"}, {"x-api-key": "made-up-acme"}),
    ],
)
async def test_a_provider_is_sent_its_own_key_and_no_other(start_with, other, wire, entry, keys):
    haltwire = await start_with(entry, ACME_KEY="made-up-acme")

    answer = await haltwire.call(
        wire, "run", model="Acme/maker/test-chat", headers=CALLERS, query="?key=made-up-callers"
    )

    (sent,) = other.calls
    assert (answer.status, sent.json["model"], sent.query) == (200, "maker/test-chat", "")
    assert {k.lower(): v for k, v in sent.headers.items() if "made-up" in v} == keys
    (row,) = await haltwire.ledger("run")
    assert (row["provider"], row["model"]) == ("acme", "maker/test-chat")


async def test_a_translated_call_does_not_carry_the_callers_key(start, provider):
    haltwire = await start(OPENAI_API_KEY="")

    answer = await haltwire.call(MESSAGES, model="gpt-4o", headers=CALLERS)

    assert (answer.status, provider.calls[0].path) == (200, CHAT.path)
    assert "made-up" not in str(provider.calls[0].headers)


async def test_azures_paths_query_and_header_and_a_deployments_own_price(start_with):
    seen = []

    async def answer(request):
        seen.append((request.raw_path, request.headers["Api-Key"]))
        body = reply_with(CHAT, usage(CHAT, 1000, 0), model="gpt-4o-2024-08-06")
        return web.Response(body=body, content_type="application/json")

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    async with TestServer(app, host="127.0.0.1") as azure:
        entry = {
            "baseUrl": f"http://127.0.0.1:{azure.port}/openai/deployments/{{model}}",
            "query": {"api-version": "2024-10-21"},
            "apiKeyEnv": "ACME_KEY",
            "apiKeyHeader": "api-key",
            "prices": ["openai"],
        }
        prices = {"acme/eu?1": {"inputPerM": 7, "outputPerM": 7}}
        haltwire = await start_with(entry, ACME_KEY="made-up-acme", prices=prices)

        await haltwire.call(CHAT, "run", model="acme/eu?1")
        astray = [await haltwire.call(CHAT, model=name) for name in ("acme/..", "acme/a/../b")]

    path = "/openai/deployments/eu%3F1/chat/completions?api-version=2024-10-21"
    assert seen == [(path, "made-up-acme")]
    assert [each.code for each in astray] == ["bad_request"] * 2
    assert (await haltwire.usage("run"))["dollars"] == Decimal("0.007")


async def test_a_makers_model_has_no_price_elsewhere_until_it_is_given_one(start_with, other):
    haltwire = await start_with(
        {"models": ["GPT-*"]}, prices={"gpt-4o": {"inputPerM": 1, "outputPerM": 1}}
    )

    answer = await haltwire.call(CHAT, "run", model="gpt-4o")

    assert (answer.code, other.calls) == ("unpriced_model", [])
    assert "haltwire prices set acme/gpt-4o " in answer.message


async def test_an_edit_takes_effect_and_a_bad_one_does_not(start_with, other, provider, caplog):
    haltwire = await start_with({})

    async def goes_to_other():
        before = len(other.calls)
        assert (await haltwire.call(CHAT)).status == 200
        return len(other.calls) > before

    assert not await goes_to_other()
    start_with.write(models=["test-*"])
    await until(goes_to_other)
    start_with.write(baseUrl="nowhere")
    await until(lambda: "was not reloaded" in caplog.text)
    assert await goes_to_other()


async def test_a_missing_key_and_an_unreachable_provider_are_one_line_each(
    start_with, other, closed_port
):
    address = f"http://127.0.0.1:{closed_port}"
    haltwire = await start_with({"apiKeyEnv": "ACME_KEY"}, HALTWIRE_OLLAMA_BASE_URL=address)

    keyless = await haltwire.call(CHAT, "run", model="acme/test-chat")
    down = await haltwire.call(MESSAGES, "run", model="ollama/qwen3")

    assert (keyless.status, keyless.code, other.calls) == (400, "missing_provider_key", [])
    assert keyless.message.startswith("haltwire has no key for acme. Set ACME_KEY")
    assert (down.status, down.json["type"]) == (502, "error")
    assert down.message.startswith(f"The connection to ollama at {address} failed")


async def test_ollama_is_free_unless_priced_and_is_limited_by_max_tokens(start, other):
    other.script = Reply(input_tokens=1000)
    haltwire = await start(
        {"ollama/dear": {"inputPerM": 1, "outputPerM": 0}},
        HALTWIRE_OLLAMA_BASE_URL=other.url,
        HALTWIRE_DEFAULT_PROVIDER="ollama",
    )
    run = await haltwire.new_run(dollars=1, tokens=10_000)

    await haltwire.call(CHAT, run, model="qwen3:8b", limit=None)
    await haltwire.call(MESSAGES, run, model="ollama/gpt-4o")
    await haltwire.call(CHAT, run, model="dear")

    assert [row["dollars"] for row in await haltwire.ledger(run)] == [0, 0, Decimal("0.001")]
    assert all("max_tokens" in call.json for call in other.calls)
    assert not any("max_completion_tokens" in call.json for call in other.calls)


@pytest.mark.parametrize(
    ("model", "budget", "least", "most"),
    [
        ("claude-sonnet-4-5", {"dollars": 100}, 64_000, 64_000),
        ("claude-sonnet-4-5", {"dollars": 0.03}, 256, 2000),
        ("claude-sonnet-4-5", {"loops": 5}, 64_000, 64_000),
        ("acme/unheard-of", {"loops": 5}, 16_384, 16_384),
    ],
)
async def test_anthropic_gets_a_limit_though_the_chat_has_none(
    start_with, provider, model, budget, least, most
):
    entry = {"format": "anthropic", "baseUrl": provider.url, "free": True}
    haltwire = await start_with(entry, HALTWIRE_DAILY_DOLLARS="0")
    long = "word " * (30_000 if "loops" in budget else 1)

    await haltwire.call(
        CHAT, await haltwire.new_run(**budget), model=model, limit=None, prompt=long
    )

    assert least <= provider.calls[0].json["max_tokens"] <= most


async def test_responses_and_embeddings_are_not_translated(start, provider):
    haltwire = await start(HALTWIRE_DEFAULT_PROVIDER="anthropic")

    answers = [
        await haltwire.call(RESPONSES),
        await haltwire.post("/v1/embeddings", model="test-embed", input="a"),
    ]

    assert [answer.code for answer in answers] == ["unknown_provider"] * 2
    assert "does not translate /v1/responses" in answers[0].message
    assert not provider.calls


async def test_tokens_are_counted_by_the_provider_that_can(start_with, other, provider):
    haltwire = await start_with({"format": "anthropic"})
    turns = [{"role": "user", "content": "word " * 4000}]

    own = await haltwire.post("/v1/messages/count_tokens", model="acme/mine", messages=turns)
    guess = await haltwire.post("/v1/messages/count_tokens", model="gpt-4o", messages=turns)

    assert [request.json["model"] for request in other.free_requests] == ["mine"]
    assert guess.json["input_tokens"] == pytest.approx(own.json["input_tokens"], rel=0.05)
    assert not provider.free_requests
