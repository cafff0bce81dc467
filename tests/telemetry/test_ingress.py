"""Spans that report calls, from the real SDK and exporter, and as JSON written out here."""

import asyncio
import gzip
import json
from decimal import Decimal

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind

from haltwire.runtime.expiry import discard_expired
from haltwire.runtime.telemetry.otlp import MAX_SPANS
from haltwire.sdk.gate import Hold, Said, Used, gate_of
from haltwire.store.tables import DEFERRED_SPANS, SIGHTINGS
from haltwire.store.under_way import ANNOUNCED_US
from tests.openbox.agent import Agent
from tests.support.client import until
from tests.support.control import open_run, run_token, standing
from tests.support.databases import on_sqlite
from tests.support.sdk import client  # noqa: F401
from tests.support.wires import CHAT

OUTPUT = "gen_ai.usage.output_tokens"
CENT = {"gen_ai.system": "openai", "gen_ai.request.model": CHAT.model, OUTPUT: 1000}
AGENT = {**CENT, "gen_ai.operation.name": "invoke_agent"}
AS_JSON = {"Content-Type": "application/json"}


class App:
    """An instrumented program, whose spans wait until the test sends them."""

    def __init__(self, haltwire):
        self._url, self._memory = f"{haltwire.url}/v1/traces", InMemorySpanExporter()
        resource = Resource({"riskkernel.run.id": "run"})
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self._memory))
        self._tracer = provider.get_tracer("app")

    def span(self, attributes=None, **options):
        return self._tracer.start_as_current_span("span", attributes=attributes, **options)

    def call(self, attributes=CENT, **options):
        with self.span(attributes, **options):
            pass

    def take(self):
        spans = self._memory.get_finished_spans()
        self._memory.clear()
        return spans

    async def send(self, spans=None, **options):
        exporter = OTLPSpanExporter(self._url, timeout=60, **options)
        result = await asyncio.to_thread(exporter.export, spans or self.take())
        exporter.shutdown()
        assert result is SpanExportResult.SUCCESS


@pytest.fixture
async def haltwire(start):
    return await start(RISKKERNEL_OTEL_INGRESS_ENABLED="true")


@pytest.fixture
def app(haltwire):
    return App(haltwire)


def written(*spans):
    """OTLP's JSON, for spans that are given as their attributes' typed values."""
    listed = [{"attributes": [{"key": k, "value": v} for k, v in s.items()]} for s in spans]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed, "newField": 1}]}]}


async def sources(haltwire, run="run"):
    return [row["source"] for row in await haltwire.ledger(run)]


async def until_none_is_deferred(haltwire):
    async def is_none():
        return not await haltwire.governor.store.read(DEFERRED_SPANS.select, "")

    await until(is_none)


@on_sqlite
async def test_the_real_exporter_charges_and_halts_a_run_and_a_resend_adds_nothing(haltwire, app):
    run = await haltwire.new_run(dollars=0.02)
    cached = {"gen_ai.usage.input_tokens": 3000, "gen_ai.usage.cache_read.input_tokens": 2000}
    app.call(CENT | {"haltwire.run.id": run})
    app.call(CENT | cached | {"haltwire.run.id": run})
    app.call({"http.method": "GET"})
    spans = app.take()

    await app.send(spans, compression=Compression.Gzip)
    await app.send(spans)
    as_printed = MessageToJson(encode_spans(spans))
    answer = await haltwire.request("POST", "/v1/traces", data=as_printed, headers=AS_JSON)

    assert (answer.status, answer.json) == (200, {})
    dollars = [row["dollars"] for row in await haltwire.ledger(run)]
    assert dollars == [Decimal("0.01"), Decimal("0.013")]
    assert await standing(haltwire, run) == ("halted", "dollar_budget_exceeded")


async def test_a_proxied_call_is_known_by_its_response_id_in_any_run(haltwire, app):
    reply = await haltwire.call(CHAT)
    usage = reply.json["usage"]
    app.call(
        {
            "gen_ai.response.id": reply.json["id"],
            "gen_ai.usage.input_tokens": usage["prompt_tokens"],
            OUTPUT: usage["completion_tokens"],
        }
    )

    await app.send()

    assert await sources(haltwire) == []


@on_sqlite
async def test_a_proxied_call_is_known_by_the_traceparent_that_it_carried(haltwire, app):
    async def call():
        propagate.inject(headers := {})
        await haltwire.call(CHAT, "run", headers=headers, stream=True)

    with app.span(AGENT):
        with app.span(CENT):
            await call()
        with app.span(CENT), app.span({"http.method": "POST"}):
            await call()
        app.call()
    await app.send()

    assert await sources(haltwire) == ["proxy", "proxy", "otlp"]


@on_sqlite
async def test_reporting_a_call_first_does_not_make_the_proxy_give_it_away(haltwire, app, provider):
    app.call({**CENT, OUTPUT: 0})
    (span,) = app.take()
    await app.send([span])

    traceparent = f"00-{span.context.trace_id:032x}-{span.context.span_id:016x}-01"
    await haltwire.call(CHAT, "run", headers={"traceparent": traceparent})

    assert (await haltwire.usage("run"))["dollars"] == provider.calls[0].dollars > 0


async def test_a_span_that_overtakes_its_calls_settle_is_not_charged_and_others_are(
    start,
    haltwire,
    client,  # noqa: F811
):
    app = App(other := await start(HALTWIRE_OTEL_INGRESS_ENABLED="true"))
    hold, id = Hold(model=CHAT.model, parts=[Said("hi")]), "r" * 30

    async with client.run(id="run"), gate_of().model_call(hold) as call:
        call.used = Used(input_tokens=0, output_tokens=1000, response_id=id)
        with app.span(AGENT):
            app.call(CENT | {"gen_ai.response.id": id})
            app.call(CENT | {OUTPUT: 2000})
        await app.send(spans := app.take())
        await app.send(spans)
        await other.stop()
    await until_none_is_deferred(haltwire)

    usage = await haltwire.usage("run")
    assert (usage["dollars"], usage["loops"]) == (Decimal("0.03"), 2)


async def test_a_call_with_no_response_id_stands_for_one_span_with_its_counts(haltwire, app, clock):
    agent = await Agent.new(haltwire)
    as_agent = {"headers": {"x-haltwire-key": agent.token}}

    await agent.model("span first")
    own = await agent.run()
    app.call()
    await app.send(**as_agent)
    await agent.used("span first", input=0, output=1000)
    await agent.model("span last")
    await agent.used("span last", input=0, output=1000)
    await agent.model("never ends")
    for _ in "span last", "a call that only its span tells of":
        app.call()
    await app.send(**as_agent)
    clock.advance(ANNOUNCED_US / 1e6)
    await until_none_is_deferred(haltwire)

    assert await sources(haltwire.operator, own["id"]) == ["openbox", "openbox"]
    assert await sources(haltwire.operator) == ["otlp"]


@on_sqlite
@pytest.mark.parametrize("one_by_one", [False, True])
async def test_spans_around_a_call_do_not_count_it_again(haltwire, app, one_by_one):
    with app.span(AGENT), app.span():
        with app.span(CENT):  # A framework's span, around the client's.
            app.call()
        with app.span(CENT | {"gen_ai.response.id": "a stream that was still open"}):
            app.call()
        app.call(AGENT, kind=SpanKind.CLIENT)
    spans = app.take()

    for batch in [[span] for span in spans] if one_by_one else [spans[::-1]]:
        await app.send(batch)

    assert len(await sources(haltwire)) == 4


@on_sqlite
async def test_bad_counts_are_rejected_in_the_reply_and_the_rest_are_charged(haltwire, app):
    good = [{"intValue": "7"}, {"intValue": 7}, {"doubleValue": 7.9}, {"stringValue": "7"}]
    bad = [{"intValue": "-7"}, {"doubleValue": -0.5}, {"doubleValue": "NaN"}, {"boolValue": True}]
    bad += [{"stringValue": "many"}, {"intValue": 2**62}, {"arrayValue": {}}, {}]
    prompt = {"gen_ai.prompt": {"stringValue": "half an emoji \ud83d"}}
    body = json.dumps(written(*({OUTPUT: value, **prompt} for value in good + bad)))
    headers = AS_JSON | {"Content-Encoding": "gzip", "X-Haltwire-Run-Id": "run"}

    data = gzip.compress(body.encode("utf-8-sig"))
    answer = await haltwire.request("POST", "/v1/traces", data=data, headers=headers)
    app.call({OUTPUT: -1})
    data = encode_spans(app.take()).SerializeToString()
    binary = await haltwire.request("POST", "/v1/traces", data=data)

    problem = f"{OUTPUT} must be a number from 0 to 100,000,000."
    assert answer.json == {"partialSuccess": {"rejectedSpans": "8", "errorMessage": problem}}
    partial = ExportTraceServiceResponse.FromString(binary.body).partial_success
    assert (partial.rejected_spans, partial.error_message) == (1, problem)
    assert binary.headers["Content-Type"] == "application/x-protobuf"
    assert [row["completionTokens"] for row in await haltwire.ledger("run")] == [7] * 4


@on_sqlite
async def test_a_span_is_charged_only_to_a_run_of_its_sender(haltwire):
    ours, theirs = await haltwire.new_key("ours"), await haltwire.new_key("theirs")
    approver = await haltwire.new_key("approver", role="approver")
    run, usage = await open_run(ours), {OUTPUT: {"intValue": 1}}
    named, unnamed = written(usage | {"haltwire.run.id": {"stringValue": run}}), written(usage)

    async def problem(sender, body):
        answer = (await sender.post("/v1/traces", **body)).json
        return answer.get("code") or answer.get("partialSuccess", {}).get("errorMessage", "")

    assert await problem(haltwire, named) == "unauthorized"
    assert await problem(approver, named) == "forbidden"
    assert "not this key's" in await problem(theirs, named)
    assert "names no run" in await problem(ours, unnamed)
    assert await problem(await run_token(ours, run), unnamed) == ""
    assert await problem(haltwire.operator, named) == ""
    assert await sources(ours, run) == ["otlp", "otlp"]


@on_sqlite
async def test_a_body_that_cannot_be_read_is_refused_with_its_cause(haltwire):
    for body, headers, status, cause in (
        (b'{"resourceSpans": []}', {}, 400, "Content-Type: application/json"),
        (b"{", AS_JSON, 400, "must be JSON"),
        (b'{"resourceSpans": 1}', AS_JSON, 400, "resourceSpans"),
        (b'{"resource_spans": []}', AS_JSON, 400, "lowerCamelCase"),
        (b'{"x":' + b"[" * 100_000, AS_JSON, 400, "nested too deeply"),
        (json.dumps(written(*[{}] * (MAX_SPANS + 1))), AS_JSON, 413, "at most"),
        (gzip.compress(b" " * 2**24), {"Content-Encoding": "gzip"}, 413, "8 MiB"),
    ):
        answer = await haltwire.request("POST", "/v1/traces", data=body, headers=headers)

        assert (answer.status, cause in answer.message) == (status, True), answer.body


@on_sqlite
async def test_ingress_is_off_until_it_is_asked_for(start):
    answer = await (await start()).post("/v1/traces")

    assert (answer.status, "HALTWIRE_OTEL_INGRESS_ENABLED" in answer.message) == (404, True)


async def test_what_a_call_is_known_by_is_kept_for_a_week(haltwire, clock):
    await haltwire.call(CHAT, "run")
    store, kept = haltwire.governor.store, []

    for days in 6.9, 0.2:
        clock.advance(days * 86_400)
        await discard_expired(store)
        kept.append(len(await store.read(SIGHTINGS.select, "")))

    assert kept == [1, 0]
