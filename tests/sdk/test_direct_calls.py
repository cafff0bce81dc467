"""Hold and settle, for model calls that bypass the proxy."""

import asyncio
from decimal import Decimal

import openai
import pytest

from haltwire import ApiError, AsyncClient, Blocked, Halted
from haltwire.sdk.gate import Hold, Retries, Returned, Said, Used, gate_of
from haltwire.testing import RawReply, Reply
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule
from tests.support.wires import CHAT

HELLO = [{"role": "user", "content": "Hello"}]


def hold(**fields):
    return Hold(**{"model": "test-chat", "parts": [Said("Hello")], **fields})


async def chat(base_url, api_key="made-up-key", told_url=None):
    async with (
        openai.AsyncOpenAI(base_url=base_url, api_key=api_key, max_retries=0) as model,
        gate_of().model_call(hold(), told_url) as call,
    ):
        reply = await model.chat.completions.create(
            model="test-chat",
            messages=HELLO,
            max_completion_tokens=call.limit,
            extra_headers=call.headers,
        )
        counts = reply.usage
        call.used = Used(input_tokens=counts.prompt_tokens, output_tokens=counts.completion_tokens)


async def test_calls_at_once_use_the_cap_and_never_pass_it(client, haltwire, provider):
    provider.script = Reply(output_tokens=3000, delay_s=0.01)

    async def spend():
        while True:
            await chat(f"{provider.url}/v1")

    async with client.run(id="job", dollars=0.4):
        ends = await asyncio.gather(*(spend() for _ in range(8)), return_exceptions=True)

    assert {end.reason for end in ends} == {"dollar_budget_exceeded"}
    assert Decimal("0.39") < provider.bill == (await haltwire.usage("job"))["dollars"] <= 0.4


async def test_a_held_call_that_comes_through_the_proxy_after_all_counts_once(
    client, haltwire, provider
):
    provider.script = Reply(output_tokens=1000)

    async with client.run(id="parent", dollars=0.05, loops=2) as parent:
        options = parent.openai_options()
        await chat(options["base_url"], options["api_key"])
        async with parent.child(id="child"):
            await chat(options["base_url"], options["api_key"], told_url=options["base_url"])

    usage = await haltwire.usage("parent")
    assert (usage["loops"], usage["dollars"], usage["heldDollars"]) == (2, provider.bill, 0)
    assert len(await haltwire.ledger("child")) == 1
    assert not any("X-Haltwire-Hold" in call.headers for call in provider.calls)


@on_sqlite
async def test_naming_a_hold_of_the_proxys_own_or_of_another_run_releases_nothing(
    client, haltwire, provider
):
    provider.script = Reply(output_tokens=1000, gap_s=0.05)
    run = await haltwire.new_run()

    async with client.run(id="other"), gate_of().model_call(hold()) as direct:
        async with haltwire.stream(CHAT, run):
            (streaming,) = (f.hold.id for f in haltwire.governor.flights if f.run_id == run)
            held = [(await haltwire.usage(id))["heldDollars"] for id in (run, "other")]
            provider.script = Reply()
            for id in (streaming, direct.headers["X-Haltwire-Hold"]):
                await haltwire.call(CHAT, run, headers={"X-Haltwire-Hold": id}, max_tokens=9)

            assert [(await haltwire.usage(id))["heldDollars"] for id in (run, "other")] == held
            assert (await haltwire.usage(run))["loops"] == 3


@on_sqlite
async def test_a_call_that_the_provider_refuses_or_never_gets_costs_nothing(
    client, haltwire, provider, closed_port
):
    provider.script = RawReply(b"{}", 429)

    async with client.run(id="job"):
        for address in (provider.url, f"http://127.0.0.1:{closed_port}"):
            with pytest.raises(openai.APIError):
                await chat(f"{address}/v1")

    rows = [(row["outcome"], row["dollars"]) for row in await haltwire.ledger("job")]
    assert rows == [("rejected", 0), ("unsent", 0)]


@on_sqlite
async def test_a_call_whose_usage_is_unknown_costs_its_whole_hold(client, haltwire):
    async with client.run(id="job"):
        async with gate_of().model_call(hold(limit=500)):
            pass
        with pytest.raises(TimeoutError):
            async with gate_of().model_call(hold(limit=500)):
                raise TimeoutError

    rows = await haltwire.ledger("job")
    assert [(row["outcome"], row["estimated"]) for row in rows] == [("ok", True), ("failed", True)]
    assert all(row["dollars"] == row["heldDollars"] > 0 for row in rows)


@on_sqlite
async def test_cached_input_is_charged_at_its_own_rates(client, haltwire):
    counts = {"cache_read_tokens": 600, "cache_write_tokens": 300, "output_tokens": 10}

    async with client.run(id="job"):
        for long_cache in (False, True):
            async with gate_of().model_call(hold(model="test-msg", long_cache=long_cache)) as call:
                call.used = Used(input_tokens=1000, **counts)

    rest = 100 * 3 + 600 * Decimal("0.3") + 10 * 15
    micro_dollars = [row["dollars"] * 10**6 for row in await haltwire.ledger("job")]
    assert micro_dollars == [rest + 300 * Decimal("3.75"), rest + 300 * 6]


@on_sqlite
async def test_each_kind_of_input_raises_the_hold(client, haltwire):
    more = [{}, {"extra": "x" * 500}, {"images": 1}, {"opaque": True}]

    async with client.run(id="job", dollars=50):
        for fields in more:
            async with gate_of().model_call(hold(limit=300, **fields)):
                pass

    held = [row["heldDollars"] for row in await haltwire.ledger("job")]
    assert held == sorted(set(held))


@on_sqlite
async def test_a_call_with_no_price_or_too_dear_is_refused_and_the_run_goes_on(client):
    async with client.run(dollars=0.05) as run:
        with pytest.raises(ApiError, match="haltwire prices set unheard-of"):
            await gate_of().model_call(hold(model="unheard-of")).begin()
        with pytest.raises(Halted) as refusal:
            await gate_of().model_call(hold(parts=[Said("x" * 100_000)])).begin()
        with pytest.raises(ApiError, match="Send less"):
            await gate_of().model_call(hold(parts=[Said("x" * 2**24)])).begin()
        with pytest.raises(ApiError, match="limit"):
            await gate_of().model_call(hold(limit=-1)).begin()

        assert not refusal.value.is_final
        assert await run.step() == 1


@on_sqlite
async def test_policy_masks_withholds_and_blocks_as_in_the_proxy(client, haltwire):
    secret = rule(
        "block", stage="result", tool="read", when='args.path == "/etc"', reason="Private."
    )
    rude = rule("block", name="rude", stage="prompt", when='prompt.contains("dolt")')
    await govern(haltwire, secret, rude, redact=["email"])
    parts = [
        Said("Be brief.", "system"),
        Said("Mail ada@example.com"),
        Returned("root:x", "read", {"path": "/etc"}),
        Returned("fine", "read", {"path": "/srv"}),
    ]

    async with client.run():
        async with gate_of().model_call(hold(parts=parts, images=1)) as call:
            system, prompt, *results = call.texts
        with pytest.raises(Blocked):
            await gate_of().model_call(hold(parts=[Said("You dolt")])).begin()

    assert (system, results) == ("Be brief.", ["haltwire withheld this result: Private.", "fine"])
    assert prompt.startswith("Mail ") and "ada@" not in prompt


@on_sqlite
async def test_a_caller_that_gives_up_while_it_waits_for_money_pays_nothing(client, haltwire):
    async with client.run(id="job", dollars=0.05):
        async with gate_of().model_call(hold()) as first:
            second = asyncio.create_task(gate_of().model_call(hold()).__aenter__())
            await until(lambda: len(haltwire.governor.flights) == 2)
            second.cancel()
            first.used = Used(input_tokens=1, output_tokens=1)
    await until(lambda: not haltwire.governor.flights)

    assert (await haltwire.usage("job"))["dollars"] == Decimal("0.000012")


@on_sqlite
async def test_the_global_stop_ends_the_wait_for_a_plain_call(client, operator, haltwire):
    with pytest.raises(Halted) as halt:
        async with client.run(id="job"), gate_of().model_call(hold()) as call:
            await operator.stop()
            await call.wait(asyncio.Event().wait())

    assert halt.value.reason == "global_stop"
    assert [row["outcome"] for row in await haltwire.ledger("job")] == ["stopped"]


async def test_a_client_that_vanishes_is_charged_its_hold_at_once(haltwire, session):
    run = await haltwire.new_run()

    async with session.ws_connect(f"{haltwire.url}/v1/runs/{run}/calls") as socket:
        await socket.send_json({"type": "hold", "model": "test-chat", "parts": [], "limit": 300})
        assert (await socket.receive_json())["type"] == "held"
        await socket.send_json({"type": "progress"})

    (row,) = await until(lambda: haltwire.ledger(run))
    assert (row["outcome"], row["dollars"]) == ("lost", row["heldDollars"])


@on_sqlite
async def test_only_a_runs_own_key_can_hold_on_it(haltwire, session):
    ours, other = await haltwire.new_key("ours"), await haltwire.new_key("other")
    approver = await haltwire.new_key("approver", role="approver")
    path = f"/v1/runs/{await ours.new_run()}/calls"

    for caller, status in [(haltwire, 401), (approver, 403), (other, 404)]:
        async with session.ws_connect(haltwire.url + path, headers=caller.headers) as socket:
            assert (await socket.receive_json())["status"] == status
    assert "WebSocket" in (await ours.get(path)).message


@on_sqlite
async def test_a_socket_whose_call_was_settled_takes_the_next(haltwire, session):
    run = (await haltwire.post("/v1/runs")).json["id"]
    used = {"inputTokens": 1000, "outputTokens": 0}

    async with session.ws_connect(f"{haltwire.url}/v1/runs/{run}/calls") as socket:
        for _ in range(2):
            await socket.send_json({"type": "hold", "model": "test-chat", "parts": []})
            assert (await socket.receive_json())["type"] == "held"
            await socket.send_json({"type": "settle", "outcome": "ok", "used": used})
            assert (await socket.receive_json())["type"] == "settled"
        await until(lambda: not haltwire.governor.guarded)

    usage = await haltwire.usage(run)
    assert (usage["loops"], usage["dollars"]) == (2, Decimal("0.004"))


@on_sqlite
async def test_a_call_goes_ahead_though_a_restart_has_closed_the_last_ones_socket(
    ledger, spawn, provider
):
    daemon = spawn(**ledger)
    daemon.environment["HALTWIRE_PORT"] = daemon.url.rpartition(":")[2]

    async with AsyncClient(daemon.url, "") as client, client.run() as run:
        await chat(f"{provider.url}/v1")
        await run.status()
        daemon.stop()
        daemon.start()
        await chat(f"{provider.url}/v1")

        assert (await run.status()).usage.loops == 2


@on_sqlite
async def test_a_kept_socket_checks_the_key_and_the_run_of_each_exchange(haltwire, session):
    ours, other = await haltwire.new_key("ours"), await haltwire.new_key("other")
    run, key = await ours.new_run(), ours.headers["X-Haltwire-Key"]
    call = {"type": "post", "route": "tool-calls", "body": {"tool": "read"}}

    async def second_answer(turn, message):
        path = f"{haltwire.url}/v1/runs/{run}/calls"
        async with session.ws_connect(path, headers=ours.headers) as socket:
            await socket.send_json({"type": "screen", "prompt": "Hello"})
            assert await socket.receive_json() == {"type": "screened"}
            await socket.send_json({"type": "next", "run": run, "key": key, **turn})
            await socket.send_json(message)
            answer = await socket.receive_json()
        return answer.get("status", answer["type"])

    for message in (call, {"type": "screen", "prompt": "Hello"}):
        assert await second_answer({}, message) in ("posted", "screened")
        assert await second_answer({"key": ""}, message) == 401
        assert await second_answer({"run": await other.new_run()}, message) == 404
    assert await second_answer({}, call | {"route": "extend"}) == 404
    assert await second_answer({}, call | {"body": {}}) == 400


async def test_a_key_revoked_in_another_daemon_opens_and_finishes_no_run(haltwire, start):
    ours = await haltwire.new_key("ours")
    assert (await ours.post("/v1/runs/first/open")).status == 201

    await (await start()).operator.request("DELETE", "/v1/keys/ours")

    assert (await ours.post("/v1/runs/second/open")).status == 401
    assert (await ours.post("/v1/runs/first/finish")).status == 401
    assert [run["id"] for run in (await haltwire.operator.get("/v1/runs", key="ours")).json] == [
        "first"
    ]


@pytest.mark.parametrize(("tokens", "answer"), [(10, "posted"), (1000, "refusal")])
async def test_a_request_that_a_settle_carries_is_judged_after_the_charge(
    haltwire, session, tokens, answer
):
    run = await haltwire.new_run(tokens=1000)
    then = {"type": "post", "route": "tool-calls", "body": {"tool": "read"}}
    used = {"inputTokens": tokens, "outputTokens": 10}

    async with session.ws_connect(f"{haltwire.url}/v1/runs/{run}/calls") as socket:
        await socket.send_json({"type": "hold", "model": "test-chat", "parts": []})
        await socket.send_json({"type": "settle", "outcome": "ok", "used": used, "then": then})
        answers = [(await socket.receive_json())["type"] for _ in range(3)]

    assert answers == ["held", "settled", answer]
    assert (await haltwire.usage(run))["tokens"] == tokens + 10


@on_sqlite
async def test_a_retry_that_the_run_cannot_pay_for_ends_its_call(client, haltwire):
    with pytest.raises(Halted, match="dollar"):
        async with client.run(id="job", dollars=0.025):
            retried = gate_of().model_call(hold(limit=1000), retries=Retries(0.01, 5))
            async with retried as call:
                await call.wait(asyncio.Event().wait())

    rows = await haltwire.ledger("job")
    assert [row["dollars"] for row in rows] == [rows[0]["heldDollars"]] * 2


@on_sqlite
async def test_a_call_that_has_begun_to_answer_is_not_taken_for_retried(client, haltwire):
    async with client.run(id="job"):
        async with gate_of().model_call(hold(), retries=Retries(0.5, 5)) as call:
            call.saw("Hello")
            async with gate_of().model_call(hold(), retries=Retries(0.6, 1)):
                await until(lambda: haltwire.ledger("job"))

    assert len(await haltwire.ledger("job")) == 3
