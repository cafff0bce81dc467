"""The official SDKs, with nothing changed but the base URL."""

import anthropic
import openai
import pytest

from haltwire.testing import Reply, ToolCall

QUESTION = [{"role": "user", "content": "What is the weather in 北京?"}]


@pytest.fixture
async def clients(haltwire):
    run = await haltwire.new_run(dollars=0.1)
    base = f"{haltwire.url}/r/{run}"
    async with (
        openai.AsyncOpenAI(base_url=f"{base}/v1", api_key="none") as gpt,
        anthropic.AsyncAnthropic(base_url=base, api_key="none") as claude,
    ):
        yield run, gpt, claude


def streams(gpt, claude):
    options = {"stream": True}
    yield lambda: gpt.chat.completions.create(model="test-chat", messages=QUESTION, **options)
    yield lambda: gpt.responses.create(model="test-chat", input=QUESTION, **options)
    yield lambda: claude.messages.create(
        model="test-msg", messages=QUESTION, max_tokens=1000, **options
    )


async def test_text_and_tool_calls_arrive_and_the_ledger_equals_the_bill(
    clients, haltwire, provider
):
    run, gpt, claude = clients
    provider.script = Reply("Sunny in 北京.", tool_call=ToolCall("weather", {"city": "北京"}))
    ask = {"model": "test-msg", "messages": QUESTION, "max_tokens": 100}

    chat = await gpt.chat.completions.create(model="test-chat", messages=QUESTION)
    chunks = await gpt.chat.completions.create(model="test-chat", messages=QUESTION, stream=True)
    streamed_chat = "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])
    response = await gpt.responses.create(model="test-chat", input=QUESTION)
    async with gpt.responses.stream(model="test-chat", input=QUESTION) as stream:
        streamed_response = await stream.get_final_response()
    message = await claude.messages.create(**ask)
    async with claude.messages.stream(**ask) as stream:
        streamed_message = await stream.get_final_message()
    embedding = await gpt.embeddings.create(model="test-embed", input="a")

    assert {
        chat.choices[0].message.content,
        streamed_chat,
        response.output_text,
        streamed_response.output_text,
        message.content[0].text,
        streamed_message.content[0].text,
    } == {"Sunny in 北京."}
    assert chat.choices[0].message.tool_calls[0].function.name == "weather"
    assert streamed_response.output[1].name == "weather"
    assert streamed_message.content[1].input == {"city": "北京"}
    assert embedding.data[0].embedding == [0.6, 0.8]
    usage = await haltwire.usage(run)
    assert (usage["dollars"], usage["loops"]) == (provider.bill, 7)


async def test_a_looping_caller_is_halted_and_each_sdk_shows_why(clients, provider):
    _, gpt, claude = clients
    provider.script = Reply(output_tokens=1000)

    with pytest.raises(openai.APIStatusError, match="its dollar budget is spent") as raised:
        while True:
            await gpt.chat.completions.create(model="test-chat", messages=QUESTION)
    assert raised.value.status_code == 402
    assert raised.value.response.request.headers["x-stainless-retry-count"] == "0"

    with pytest.raises(anthropic.PaymentRequiredError, match="its dollar budget is spent"):
        await claude.messages.create(model="test-msg", messages=QUESTION, max_tokens=10)


async def test_k5_each_sdk_raises_when_the_provider_breaks_off(clients, provider):
    _, gpt, claude = clients
    provider.script = Reply(output_tokens=100, break_after=40)

    for open_stream in streams(gpt, claude):
        with pytest.raises((openai.APIError, anthropic.APIError), match="ended before its reply"):
            async for _ in await open_stream():
                pass


@pytest.mark.parametrize("which", range(3), ids=["chat", "responses", "messages"])
async def test_each_sdk_raises_when_its_run_is_cancelled(clients, haltwire, provider, which):
    run, gpt, claude = clients
    provider.script = Reply(output_tokens=1000, gap_s=0.05)

    with pytest.raises((openai.APIError, anthropic.APIError), match="it was cancelled"):
        async for _ in await list(streams(gpt, claude))[which]():
            await haltwire.cancel(run)
