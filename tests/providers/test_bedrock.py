"""OpenAI's client, through the proxy, on Bedrock."""

import json
import shlex
from decimal import Decimal

import openai
import pytest
from botocore.exceptions import EventStreamError

from haltwire.testing import RawReply, Reply, ToolCall, converse
from tests.providers.test_translated_clients import CALLS, POLICY, OpenAI
from tests.support.bedrock import (
    AWS,
    PNG,
    SONNET,
    SONNET_PRICE,
    check_against_service_model,
    real_client,
)
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, plain_and_streamed

PROFILE = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc123"
FRAMES = {"Content-Type": converse.STREAM_TYPE}
every_way = pytest.mark.parametrize("way", ["plain", "events", "helper"])


@pytest.fixture
def bedrock(start, provider):
    """The provider knows the published price, and haltwire must find it in its own catalog."""

    async def bedrock(**settings):
        haltwire = await start(**AWS, **settings)
        provider.prices = {SONNET: SONNET_PRICE}
        return haltwire

    yield bedrock
    for call in provider.calls:
        if "/converse" in call.route:
            check_against_service_model(call.model, call.json)


@pytest.fixture
async def connect():
    agents = []

    def connect(haltwire, way):
        agents.append(agent := OpenAI(haltwire.url, way))
        agent.model = SONNET
        return agent

    yield connect
    for agent in agents:
        await agent.client.close()


@every_way
async def test_a_tool_loop_with_an_image_costs_what_bedrock_bills(bedrock, provider, connect, way):
    cached = {"input_tokens": 900, "cache_read_tokens": 600, "cache_write_tokens": 100}
    provider.script = [Reply("Let me look.", tool_call=CALLS, **cached), Reply("It is mild.")]
    haltwire = await bedrock()
    agent = connect(haltwire, way)
    agent.history[0]["content"] = [{"type": "image_url", "image_url": {"url": PNG}}]

    assert await agent.turn() == ("Let me look.", CALLS, True, (300, 600, 3))
    assert (await agent.turn())[:3] == ("It is mild.", [], False)

    shown, said, results = (turn["content"] for turn in provider.calls[1].json["messages"])
    uses = [block["toolUse"] for block in said[1:]]
    assert shown[0]["image"]["format"] == "png"
    assert [ToolCall(use["name"], use["input"]) for use in uses] == CALLS
    assert [r["toolResult"]["toolUseId"] for r in results] == [use["toolUseId"] for use in uses]
    assert provider.calls[0].route == ("/converse" if way == "plain" else "/converse-stream")
    assert (await haltwire.usage("run"))["dollars"] == provider.bill > 0
    entry, _ = await haltwire.ledger("run")
    assert (entry["provider"], entry["model"], entry["estimated"]) == ("bedrock", SONNET, False)


@every_way
async def test_the_tool_gate_judges_the_reply(bedrock, provider, connect, way, tmp_path):
    provider.script = Reply("Let me look.", tool_call=CALLS)
    (tmp_path / "policy.yaml").write_text(POLICY)
    haltwire = await bedrock(HALTWIRE_POLICY_FILE=str(tmp_path / "policy.yaml"))

    text, calls, _, _ = await connect(haltwire, way).turn()

    assert "clock" not in [call.name for call in calls] and "Time is private." in text
    assert (await haltwire.usage("run"))["dollars"] == provider.bill > 0


@plain_and_streamed
async def test_a_loop_is_halted_just_under_its_cap(bedrock, provider, stream):
    provider.script = Reply(output_tokens=700)
    haltwire = await bedrock()
    run = await haltwire.new_run(dollars=0.05)

    for _ in range(9):
        answer = await haltwire.call(CHAT, run, model=SONNET, limit=None, stream=stream)

    assert (answer.status, answer.code) == (402, "dollar_budget_exceeded")
    assert 0.045 < (await haltwire.usage(run))["dollars"] == provider.bill <= 0.05


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (Reply("one two three", break_after=2), "ended before its reply did"),
        (
            RawReply(
                [
                    converse.event("messageStart", role="assistant"),
                    converse.exception("modelStreamErrorException", "The model fell over."),
                ],
                headers=FRAMES,
            ),
            "The model fell over",
        ),
        (RawReply([b"data: this is no frame\n\n"], headers=FRAMES), "stream cannot be read"),
    ],
    ids=["cut", "exception", "damaged"],
)
async def test_a_broken_stream_raises_and_is_estimated(bedrock, provider, connect, script, words):
    provider.script = script
    haltwire = await bedrock()

    with pytest.raises(openai.APIError, match=words):
        await connect(haltwire, "events").turn()

    (entry,) = await until(lambda: haltwire.ledger("run"))
    assert entry["estimated"] and entry["dollars"] > provider.bill


@pytest.mark.parametrize("way", ["plain", "events"])
async def test_an_error_keeps_its_status_and_name_and_is_free(bedrock, provider, connect, way):
    named = {"X-Amzn-ErrorType": "ThrottlingException:http://example.invalid/"}
    provider.script = RawReply(b'{"Message": "Too many tokens."}', 429, named)
    haltwire = await bedrock()

    with pytest.raises(openai.RateLimitError) as raised:
        await connect(haltwire, way).turn()

    assert (raised.value.code, raised.value.body["message"]) == (
        "ThrottlingException",
        "Too many tokens.",
    )
    assert (await haltwire.usage("run"))["dollars"] == 0


async def test_what_aws_quotes_of_a_signature_is_withheld(bedrock, provider):
    quoted = (
        f"The signature of ASIA{'X' * 16} does not match.\n\nThe Canonical String for this request "
        "should have been\n'POST\nx-amz-security-token:made-up-token\n'"
    )
    provider.script = RawReply(json.dumps({"message": quoted}).encode(), 403)

    answer = await (await bedrock()).call(CHAT, model=SONNET)

    assert answer.status == 403
    assert answer.message == "The signature of [withheld] does not match.\n\n[withheld]"


@pytest.mark.parametrize(
    ("name", "dollars", "limit"),
    [
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "0.003", 64_000),
        ("bedrock/anthropic.claude-sonnet-4-5-20250929-v1:0", "0.0033", 64_000),
        (f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{SONNET}", "0.0033", 64_000),
        ("eu.amazon.nova-pro-v1:0", "0.0008", 10_000),
        ("meta.llama3-3-70b-instruct-v1:0", "0.00072", 8192),
        ("bedrock/openai.gpt-oss-120b-1:0", "0.00015", 16_384),
    ],
)
async def test_a_model_has_bedrocks_price_and_limit(bedrock, provider, name, dollars, limit):
    provider.script = Reply("", input_tokens=1000)
    haltwire = await bedrock()

    await haltwire.call(CHAT, "run", model=name, limit=None)

    (call,) = provider.calls
    assert (call.model, call.output_limit) == (name.removeprefix("bedrock/"), limit)
    assert (await haltwire.usage("run"))["dollars"] == Decimal(dollars)


@pytest.mark.parametrize(("default", "route"), [("", CHAT.path), ("bedrock", "/converse")])
async def test_a_name_that_others_use_too_needs_the_default(start, provider, default, route):
    price = {"qwen.qwen3-32b": SONNET_PRICE}
    haltwire = await start(price, **AWS, HALTWIRE_DEFAULT_PROVIDER=default)

    await haltwire.call(CHAT, model="qwen.qwen3-32b")

    assert [call.route for call in provider.calls] == [route]


async def test_an_unknown_arn_is_refused_until_it_is_priced_as_told(bedrock, provider, data_dir):
    haltwire = await bedrock()

    refused = await haltwire.call(CHAT, model=PROFILE)
    name = shlex.split(refused.message.partition("haltwire prices set ")[2])[0]
    (data_dir / "prices.json").write_text(json.dumps({name: SONNET_PRICE}))
    answer = await haltwire.call(CHAT, model=PROFILE)

    assert (refused.code, name, answer.status) == ("unpriced_model", f"bedrock/{PROFILE}", 200)
    assert [call.model for call in provider.calls] == [PROFILE]


async def test_another_route_is_told_which_to_use(bedrock):
    answer = await (await bedrock()).call(MESSAGES, model=SONNET)

    assert answer.status == 400 and CHAT.path in answer.message


def test_botocore_reads_the_scripted_provider_as_bedrock(provider):
    broken = RawReply([converse.exception("throttlingException", "Slow down.")], headers=FRAMES)
    reply = Reply("Let me look.", input_tokens=9, tool_call=CALLS[0])
    provider.script = [reply, reply, broken]
    client = real_client(provider)

    whole = client.converse(modelId=SONNET)
    events = list(client.converse_stream(modelId=SONNET)["stream"])
    with pytest.raises(EventStreamError, match=r"throttlingException.*Slow down"):
        list(client.converse_stream(modelId=SONNET)["stream"])

    text, use = whole["output"]["message"]["content"]
    deltas = [e["contentBlockDelta"]["delta"] for e in events if "contentBlockDelta" in e]
    assert "".join(delta.get("text", "") for delta in deltas) == text["text"] == "Let me look."
    arguments = "".join(delta["toolUse"]["input"] for delta in deltas if "toolUse" in delta)
    assert json.loads(arguments) == use["toolUse"]["input"] == CALLS[0].arguments
    assert events[-2] == {"messageStop": {"stopReason": "tool_use"}}
    assert events[-1]["metadata"]["usage"] == whole["usage"] and whole["usage"]["totalTokens"] == 12
