"""Requests that can cost more, or far less, than their bytes suggest."""

import asyncio
from decimal import Decimal

import pytest
from yarl import URL

from haltwire.testing import RawReply, Reply
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, reply_with, usage

pytestmark = pytest.mark.once_on_postgres

PIXELS = "A" * 2_000_000
IMAGES = {
    CHAT: {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXELS}"}},
    RESPONSES: {"type": "input_image", "image_url": f"data:image/png;base64,{PIXELS}"},
    MESSAGES: {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": PIXELS},
    },
}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}


def user(content):
    return {"role": "user", "content": content}


@every_wire
async def test_an_image_is_held_for_as_an_image_and_not_as_its_bytes(haltwire, provider, wire):
    run = await haltwire.new_run(dollars=0.1)

    answer = await haltwire.call(wire, run, prompt=[user([IMAGES[wire]])])

    assert answer.status == 200
    assert provider.calls[0].json == wire.body([user([IMAGES[wire]])])
    assert (await haltwire.ledger(run))[0]["heldDollars"] > provider.bill


@pytest.mark.parametrize("wire", [RESPONSES, MESSAGES], ids=lambda wire: wire.name)
async def test_the_provider_counts_only_what_would_otherwise_not_fit(haltwire, provider, wire):
    prompt = "Four to a token. " * 6000
    await haltwire.call(wire, await haltwire.new_run(dollars=5), prompt=prompt)
    assert not provider.free_requests

    answer = await haltwire.call(wire, await haltwire.new_run(dollars=0.1), prompt=prompt)

    assert (answer.status, provider.calls[1].output_limit) == (200, 1000)
    (count,) = provider.free_requests
    assert count.json == wire.body(prompt, limit=None)


@every_wire
async def test_an_earlier_count_does_not_vouch_for_a_different_conversation(
    haltwire, provider, wire
):
    provider.script = Reply(input_tokens=100)
    run = await haltwire.new_run(dollars=0.2)
    known = [user("a" * 40_000)]
    await haltwire.call(wire, run, prompt=known)

    extended = await haltwire.call(wire, run, prompt=[*known, user("b" * 40_000)])
    repeated = await haltwire.call(wire, run, prompt=known * 20)
    different = await haltwire.call(wire, run, prompt=[user("c" * 800_000)])

    assert [answer.status for answer in (extended, repeated, different)] == [200, 402, 402]


@on_sqlite
@every_wire
async def test_in_a_crowd_a_call_lets_go_of_its_request_and_still_vouches_for_the_next(
    haltwire, provider, wire
):
    provider.script = Reply(input_tokens=100, output_tokens=3, gap_s=0.05)
    run, known = await haltwire.new_run(dollars=50), [user("a" * 400_000)]
    _, stalled = await asyncio.open_connection("127.0.0.1", URL(haltwire.url).port)
    stalled.write(b"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\n")
    stalled.write(b"Content-Length: %d\r\n\r\n" % 2**26 + bytes(2**26 - 1))
    await stalled.drain()

    async def is_let_go():
        async with haltwire.stream(wire, run, prompt=known) as reply:
            bodies = [flight.call.body for flight in haltwire.governor.flights]
            await reply.read()
        return bodies == [b""]

    await until(is_let_go)
    stalled.close()
    await haltwire.operator.post(f"/v1/runs/{run}/lower", dollars=0.2)
    extended = await haltwire.call(wire, run, prompt=[*known, user("b")])

    assert extended.status == 200
    assert not any(row["estimated"] for row in await haltwire.ledger(run))


async def test_a_stored_reply_is_held_for_by_its_totals_or_else_a_whole_context(haltwire, provider):
    provider.script = Reply(input_tokens=50_000)
    run = await haltwire.new_run(dollars=50)
    first = await haltwire.call(RESPONSES, run)

    await haltwire.call(RESPONSES, run, previous_response_id=first.json["id"])
    await haltwire.call(RESPONSES, run, previous_response_id="resp_unseen")

    _, seen, unseen = await haltwire.ledger(run)
    assert seen["dollars"] < seen["heldDollars"] < Decimal("0.15")
    assert unseen["heldDollars"] > RESPONSES.cost(1_000_000, 0)


async def test_every_choice_is_held_for(haltwire, provider):
    await haltwire.call(CHAT, await haltwire.new_run(dollars=0.05), n=10)

    assert 450 < provider.calls[0].output_limit < 500


async def test_thinking_is_lowered_with_the_limit_and_refused_below_its_minimum(haltwire, provider):
    fields = {"limit": 32_000, "thinking": {"type": "enabled", "budget_tokens": 31_999}}

    await haltwire.call(MESSAGES, await haltwire.new_run(dollars=0.1), **fields)
    refused = await haltwire.call(MESSAGES, await haltwire.new_run(dollars=0.015), **fields)

    (call,) = provider.calls
    assert call.json["thinking"] == {"type": "enabled", "budget_tokens": 4096}
    assert 4096 < call.output_limit < 6667
    assert refused.status == 402


async def test_a_hosted_search_gets_the_use_limit_that_fits_and_its_fee(haltwire, provider):
    reported = usage(MESSAGES, 1000, 100) | {"server_tool_use": {"web_search_requests": 2}}
    provider.script = RawReply(reply_with(MESSAGES, reported))
    tight, rich = await haltwire.new_run(dollars=1.25), await haltwire.new_run(dollars=50)
    own_tool = {"name": "f", "input_schema": {}}

    await haltwire.call(MESSAGES, tight, tools=[own_tool, SEARCH | {"max_uses": 8}])
    await haltwire.call(MESSAGES, rich, tools=[SEARCH | {"max_uses": 20}])
    await haltwire.call(MESSAGES, rich, tools=[SEARCH])

    assert provider.calls[0].json["tools"] == [own_tool, SEARCH | {"max_uses": 3}]
    assert [call.json["tools"][0]["max_uses"] for call in provider.calls[1:]] == [20, 8]
    (row,) = await haltwire.ledger(tight)
    assert (row["hostedTools"], row["searches"], row["dollars"]) == (True, 2, Decimal("0.0245"))


async def test_responses_tools_are_limited_and_their_fees_charged(haltwire, provider):
    extra = {
        "tool_usage": {"web_search": {"num_requests": 1}},
        "output": [{"type": "web_search_call"}] * 3 + [{"type": "file_search_call"}] * 2,
    }
    provider.script = RawReply(reply_with(RESPONSES, usage(RESPONSES, 1000, 100), **extra))
    run = await haltwire.new_run(dollars=0.5)
    tools = {"type": "additional_tools", "tools": [{"type": "web_search"}, {"type": "file_search"}]}

    await haltwire.call(RESPONSES, run, prompt=[tools, user("hi")])

    assert provider.calls[0].json["max_tool_calls"] == 2
    assert (await haltwire.usage(run))["dollars"] == Decimal("0.003") + Decimal("0.015")


async def test_what_has_no_worst_case_is_refused(haltwire, provider):
    for wire, fields, named in (
        (RESPONSES, {"background": True}, "background"),
        (RESPONSES, {"reasoning": {"mode": "pro"}}, "reasoning.mode"),
        (RESPONSES, {"tools": [{"type": "code_interpreter"}]}, "code_interpreter"),
        (RESPONSES, {"tools": [{"type": "shell", "environment": {"type": "container"}}]}, "shell"),
        (MESSAGES, {"tools": [{"type": "advisor_20260301"}]}, "advisor"),
        (MESSAGES, {"mcp_servers": [{"name": "remote"}]}, "mcp_servers"),
        (MESSAGES, {"fallbacks": "default"}, "fallbacks"),
    ):
        answer = await haltwire.call(wire, **fields)
        assert (answer.status, answer.code) == (400, "unbounded_cost")
        assert named in answer.message
    assert not provider.calls


async def test_tools_that_the_client_runs_pass_untouched(haltwire, provider):
    for wire, tools in (
        (RESPONSES, [{"type": "shell"}, {"type": "tool_search", "execution": "client"}]),
        (MESSAGES, [{"type": "bash_20250124", "name": "bash"}]),
    ):
        assert (await haltwire.call(wire, tools=tools)).status == 200
        assert provider.calls[-1].json == wire.body(tools=tools)


async def test_a_tier_needs_a_price_of_its_own(start, provider):
    provider.script = Reply(input_tokens=1000, output_tokens=100)
    haltwire = await start({"test-chat+priority": {"inputPerM": 4, "outputPerM": 20}})

    await haltwire.call(CHAT, "run", service_tier="priority")
    unknown_tier = await haltwire.call(CHAT, "run", service_tier="ultrafast")
    unknown_region = await haltwire.call(MESSAGES, "run", model="claude-opus-5", inference_geo="eu")

    (row,) = await haltwire.ledger("run")
    assert (row["variant"], row["dollars"]) == ("priority", Decimal("0.006"))
    assert "prices set test-chat+ultrafast" in unknown_tier.message
    assert "prices set claude-opus-5+eu" in unknown_region.message


@pytest.mark.parametrize(("served", "rate"), [("priority", 20), ("default", 10)])
async def test_a_tier_that_the_account_applies_unasked_cannot_pass_the_hold(
    start, provider, served, rate
):
    provider.script = RawReply(reply_with(CHAT, usage(CHAT, 10, 1000), service_tier=served))
    haltwire = await start({"test-chat+priority": {"inputPerM": 4, "outputPerM": 20}})

    for _ in range(2):
        await haltwire.call(CHAT, "run")

    first, second = await haltwire.ledger("run")
    assert first["dollars"] < first["heldDollars"] > Decimal("0.02")
    assert Decimal(rate) / 1000 < second["dollars"] < second["heldDollars"] < Decimal(rate) / 800


async def test_a_tier_with_no_price_that_is_served_anyway_is_marked_estimated(haltwire, provider):
    provider.script = RawReply(reply_with(CHAT, usage(CHAT, 10, 100), service_tier="scale"))

    await haltwire.call(CHAT, "run")

    (row,) = await haltwire.ledger("run")
    assert (row["variant"], row["estimated"], row["dollars"]) == ("scale", True, CHAT.cost(10, 100))


async def test_a_call_that_only_a_guessed_tier_would_refuse_is_pinned_to_the_standard(
    start, provider
):
    haltwire = await start({"test-chat+priority": {"inputPerM": 40, "outputPerM": 200}})

    for _ in range(2):
        assert (await haltwire.call(CHAT, await haltwire.new_run(dollars=0.02))).status == 200

    assert [call.json for call in provider.calls] == [CHAT.body(service_tier="default")] * 2


@pytest.mark.parametrize("dollars", [0.5, 50], ids=["tight", "loose"])
async def test_other_calls_do_not_push_a_long_conversation_out_of_memory(start, provider, dollars):
    haltwire = await start()
    provider.script = Reply(input_tokens=100)
    run, long = await haltwire.new_run(dollars=dollars), [user("a" * 160_000)]
    await haltwire.call(CHAT, run, prompt=long)
    for number in range(20):
        await haltwire.call(CHAT, run, prompt=f"Subagent {number}. " * 200)
    await haltwire.call(CHAT, "other", prompt=[user([IMAGES[CHAT]] * 20)])
    provider.script = Reply(input_tokens=int((dollars - 0.1) * 500_000))
    await haltwire.call(CHAT, run)

    assert (await haltwire.call(CHAT, run, prompt=[*long, user("Go on.")])).status == 200


async def test_a_count_that_fails_for_now_is_a_503_and_halts_nothing(haltwire, provider):
    provider.script = Reply(input_tokens=300_000)
    run, prompt = await haltwire.new_run(dollars=1), "Four to a token. " * 6000
    await haltwire.call(MESSAGES, run)
    provider.script, provider.count_status = Reply(), 429

    answer = await haltwire.call(MESSAGES, run, prompt=prompt)
    assert (answer.status, answer.code) == (503, "count_unavailable")

    provider.count_status = 200
    assert (await haltwire.call(MESSAGES, run, prompt=prompt)).status == 200
    provider.count_status = 404
    assert (await haltwire.call(MESSAGES, run, prompt="x" * 100_000)).status == 402


async def test_a_window_that_a_beta_flag_can_widen_does_not_bound_the_input(haltwire, provider):
    run = await haltwire.new_run(dollars=1)

    answer = await haltwire.call(MESSAGES, run, model="claude-sonnet-4-5", prompt="x" * 3_200_000)

    assert (answer.status, provider.calls) == (402, [])


async def test_another_process_can_bound_a_conversation_that_it_has_not_seen(start, provider):
    first, second = await start(), await start()
    run, turns = await first.new_run(dollars=0.6), []
    for number in range(4):
        turns.append(user(f"{number}" * 60_000))
        assert (await first.call(CHAT, run, prompt=turns, limit=None)).status == 200
    await first.call(CHAT, run, prompt="A subagent's question. " * 100, limit=None)

    rewritten = await second.call(CHAT, run, prompt=[user("x" * 60_000), *turns[1:]])
    continued = await second.call(CHAT, run, prompt=[*turns, user("Go on.")])

    assert (rewritten.status, continued.status) == (402, 200)
    assert provider.bill <= Decimal("0.6")


async def test_text_that_a_summary_hid_is_not_taken_as_counted(haltwire, provider):
    provider.script = Reply(input_tokens=29)
    long, summary = user("a" * 400_000), {"role": "assistant", "content": [{"type": "compaction"}]}
    run = await haltwire.new_run(dollars=0.5)
    assert (await haltwire.call(MESSAGES, run, prompt=[long, summary, user("go")])).status == 200
    provider.script = Reply(delay_s=0.1)

    await asyncio.gather(*(haltwire.call(MESSAGES, run, prompt=[long]) for _ in range(8)))

    assert Decimal("0.3") < provider.bill <= Decimal("0.5")
