"""Agents work unchanged, and what cannot be metered goes nowhere. K15 is a fault of others."""

import asyncio
import gzip
import io
import json
from contextlib import closing

import pytest
from yarl import URL

from haltwire.runtime.providers import reading
from haltwire.testing import RawReply
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT, DONE, MESSAGES, RESPONSES, every_wire

pytestmark = pytest.mark.once_on_postgres


async def until_hang_up(haltwire, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(haltwire.url).port)
    with closing(writer):
        writer.write(request)
        return await asyncio.wait_for(reader.read(), 30)


@every_wire
async def test_k15_what_haltwire_does_not_know_passes_both_ways(haltwire, provider, wire):
    limited = b'{"error":{"type":"rate_limit_error"},"future":1}'
    provider.script = RawReply(limited, 429, {"retry-after": "7", "x-request-id": "req_1"})
    marker = {"type": "ephemeral"}
    result = {"type": "tool_result", "content": [{"type": "new_kind"}], "cache_control": marker}
    turns = [{"role": "system", "content": [result], "output_config": {}}]
    fields = wire.body(turns, cache_control=marker, future_field={"a": 1})
    body = json.dumps(fields, indent=3).replace('"a": 1', '"a": 1.000e0').encode()
    flags = "alpha-2026-01-01,beta-2026-02-02"

    answer = await haltwire.request(
        "POST", f"/r/run{wire.path}?beta=true&q=a%2Bb", data=body, headers={"anthropic-beta": flags}
    )

    (call,) = provider.calls
    assert (call.path, call.query, call.body) == (wire.path, "beta=true&q=a%2Bb", body)
    assert call.headers["anthropic-beta"] == flags
    assert (answer.status, answer.body) == (429, limited)
    assert (answer.headers["retry-after"], answer.headers["x-request-id"]) == ("7", "req_1")
    assert (await haltwire.usage("run"))["dollars"] == 0


@every_wire
async def test_a_gzipped_request_is_read(haltwire, provider, wire):
    body = json.dumps(wire.body("Long. " * 100_000)).encode()

    answer = await haltwire.request(
        "POST", wire.path, data=gzip.compress(body), headers={"Content-Encoding": "gzip"}
    )

    assert answer.status == 200
    assert provider.calls[0].body == body
    assert "Content-Encoding" not in provider.calls[0].headers


@on_sqlite
@pytest.mark.parametrize(
    "ending",
    [b"1.0", b"1.1\r\nConnection: close", b"1.1\r\nConnection: close\r\nExpect: 100-continue"],
)
async def test_a_client_that_wants_no_more_gets_its_reply_and_a_hang_up(haltwire, ending):
    body = json.dumps(CHAT.body()).encode()
    head = b"POST /v1/chat/completions HTTP/%b\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"

    received = await until_hang_up(haltwire, head % (ending, len(body)) + body)

    *heads, content = received.split(b"\r\n\r\n")
    assert [head.split()[1] for head in heads] == [b"100"] * (b"Expect" in ending) + [b"200"]
    assert json.loads(content)["choices"]


@on_sqlite
async def test_a_stream_to_an_http_1_0_client_ends_even_if_it_asks_to_keep_alive(haltwire):
    body = json.dumps(CHAT.body(stream=True)).encode()
    head = b"POST /v1/chat/completions HTTP/1.0\r\nConnection: keep-alive\r\nContent-Length: %d"

    received = await until_hang_up(haltwire, head % len(body) + b"\r\n\r\n" + body)

    assert received.endswith(DONE)


@on_sqlite
async def test_a_list_sent_in_pages_to_an_http_1_0_client_ends_too(haltwire):
    run = await haltwire.new_run()
    request = f"GET /v1/runs/{run}/events HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"

    received = await until_hang_up(haltwire, request.encode())

    assert json.loads(received.partition(b"\r\n\r\n")[2])[0]["kind"] == "opened"


@on_sqlite
async def test_a_reply_past_the_size_limit_is_refused_on_paid_and_free_routes(
    haltwire, provider, monkeypatch
):
    monkeypatch.setattr(reading, "MAX_REPLY_BYTES", 2**20)
    provider.script = RawReply(b" " * 2**23)
    provider.prices = {**provider.prices, "x" * 2**23: provider.prices["test-chat"]}

    answers = [await haltwire.call(CHAT), await haltwire.request("GET", "/v1/models")]

    for answer in answers:
        assert (answer.status, answer.message) == (502, "The provider sent over 1 MiB at once.")


@on_sqlite
async def test_an_unknown_expectation_is_the_clients_fault(haltwire, provider):
    answer = await haltwire.call(CHAT, headers={"Expect": "a-miracle"})

    assert (answer.status, "`Expect`" in answer.message, provider.calls) == (400, True, [])


@on_sqlite
@pytest.mark.parametrize("status", [204, 401])
async def test_a_reply_with_no_body_is_relayed_as_that(haltwire, provider, status):
    provider.script = RawReply(b"", status=status)

    answers = [await haltwire.call(CHAT, "run") for _ in range(2)]

    assert [(answer.status, answer.body) for answer in answers] == [(status, b"")] * 2


async def test_token_counts_and_model_lists_are_relayed_and_free(haltwire, provider):
    run = await haltwire.new_run()
    counts = [
        await haltwire.request("POST", f"/r/{run}{path}", json=wire.body(limit=None))
        for wire, path in (
            (MESSAGES, "/v1/messages/count_tokens?beta=true"),
            (RESPONSES, "/v1/responses/input_tokens"),
        )
    ]
    listed = await haltwire.request("GET", "/v1/models", headers={"anthropic-version": "1"})
    one = await haltwire.request("GET", "/v1/models/test-chat")

    assert [count.json["input_tokens"] for count in counts] == [9, 9]
    assert (len(listed.json["data"]), one.json["id"]) == (3, "test-chat")
    assert provider.free_requests[2].headers["x-api-key"] == "made-up-anthropic-key"
    assert provider.free_requests[3].headers["authorization"] == "Bearer made-up-openai-key"
    assert (await haltwire.usage(run))["loops"] == 0


async def test_routes_that_cannot_be_metered_reach_no_provider(haltwire, provider):
    for method, path, status in (
        ("POST", "/v1/images/generations", 404),
        ("POST", "/v1/messages/batches", 404),
        ("POST", "/r/run/v1/responses/compact", 404),
        ("POST", "/v1/models", 405),
        ("GET", "/v1/models/a%2F..%2F..%2Ffiles", 400),
        ("GET", "/v1/responses", 426),
    ):
        answer = await haltwire.request(method, path, json={"model": "test-chat"})
        assert (path, answer.status) == (path, status)
        assert answer.message
    assert not provider.calls and not provider.free_requests


@pytest.mark.parametrize(
    "reply",
    [
        RawReply(status=307, headers={"Location": CHAT.path}),
        RawReply(b"<html>", headers={"Content-Type": "text/html; charset=utf-8"}),
    ],
)
async def test_a_redirect_or_a_web_page_is_no_reply_and_costs_nothing(haltwire, provider, reply):
    provider.script = reply

    answer = await haltwire.call(CHAT, "run")

    assert (answer.status, len(provider.calls)) == (502, 1)
    assert "HALTWIRE_OPENAI_BASE_URL" in answer.message
    assert (await haltwire.usage("run"))["dollars"] == 0


@every_wire
async def test_bad_bodies_get_a_named_cause_and_reach_no_provider(haltwire, provider, wire):
    good = json.dumps(wire.body()).encode()
    nested = good[:-1] + b', "x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}"
    for body, cause in (
        (b"", "must be JSON"),
        (good[:-5], "must be JSON"),
        (good + b"{}", "must be JSON"),
        (b"[]", "Expected `object`"),
        (nested, "nested too deeply"),
        (good.replace(b"1000", b"-1"), wire.limit_field),
        (good.replace(b"1000", b'"many"'), wire.limit_field),
        (good.replace(b"1000", b"9" * 30), wire.limit_field),
        (good.replace(b'"model"', b'"modle"'), "`model`"),
        (good.replace(b"test-", b"\\u0000"), "control character"),
        (good.replace(b"test-", b"\xff"), "UTF-8"),
        (good.replace(b'"hi"', b'[{"type": "caf\xe9"}]'), "UTF-8"),
        (good.replace(b'"hi"', rb'"\ud83d"'), "surrogate"),
    ):
        answer = await haltwire.request("POST", f"/r/run{wire.path}", data=body)
        assert (answer.status, answer.code) == (400, "bad_request")
        assert cause in answer.message
    assert not provider.calls
    assert (await haltwire.run("run"))["code"] == "not_found"


@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_bodies_that_are_too_large_or_badly_encoded_are_refused(haltwire, provider):
    large = b" " * (64 * 2**20) + json.dumps(CHAT.body()).encode()

    async def in_chunks():
        yield large

    for data, encoding, status in (
        (large, "identity", 413),
        (in_chunks(), "identity", 413),
        (gzip.compress(large, 1), "gzip", 413),
        (b"not gzip", "gzip", 400),
        (b"{}", "compress", 415),
    ):
        headers = {"Content-Encoding": encoding, "Connection": "close"}
        answer = await haltwire.request("POST", CHAT.path, data=data, headers=headers)
        assert (encoding, answer.status) == (encoding, status)
        assert ("64 MiB" if status == 413 else encoding) in answer.message
    assert not provider.calls
    assert (await haltwire.call(CHAT)).status == 200


async def test_codex_is_refused_in_the_one_way_that_stops_its_retries(haltwire):
    run = await haltwire.new_run()
    await haltwire.cancel(run)

    answer = await haltwire.call(RESPONSES, run, headers={"originator": "codex_exec"})

    assert (answer.status, answer.code) == (400, "cancelled")
    assert answer.json["error"]["code"] == "invalid_prompt"


async def test_claude_code_is_given_the_readable_cause_where_it_looks(haltwire):
    run = await haltwire.new_run()
    await haltwire.cancel(run)

    answer = await haltwire.call(MESSAGES, run, headers={"User-Agent": "claude-cli/2.1.358"})

    assert (answer.status, answer.json["message"]) == (402, answer.json["error"]["message"])


async def test_a_body_of_countless_objects_is_refused_before_it_is_decoded(haltwire):
    body = b'{"model":"test-chat","messages":[%b{}]}' % (b"{}," * 1_000_000)

    answer = await haltwire.request("POST", CHAT.path, data=io.BytesIO(body))

    assert (answer.status, answer.code) == (413, "request_too_large")
