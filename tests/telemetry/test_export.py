"""Spans, as a collector decodes them."""

import asyncio
import socket

import pytest

from haltwire.runtime.environment import Environment
from haltwire.runtime.telemetry.settings import load_export
from haltwire.sdk.gate import Hold, Said, Used, gate_of
from haltwire.testing import RawReply, Reply
from tests.openbox.agent import Agent
from tests.support.client import Client, until
from tests.support.control import ask, open_run, outcomes
from tests.support.databases import on_sqlite
from tests.support.otlp import collecting
from tests.support.sdk import client  # noqa: F401
from tests.support.wires import CHAT, MESSAGES

TRACE, SPAN = "ab" * 16, "cd" * 8
ERROR, CLIENT = 2, 3


@pytest.fixture
async def collector():
    async with collecting() as collector:
        yield collector


@pytest.fixture
async def haltwire(collector, start):
    return await start(**collector.variables, HALTWIRE_OTEL_INGRESS_ENABLED="true")


@on_sqlite
@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
async def test_a_call_has_the_conventions_names_and_the_pinned_ones(start, provider, protocol):
    provider.script = Reply(input_tokens=100, cache_read_tokens=40, output_tokens=10)
    async with collecting(protocol) as collector:
        haltwire = await start(**collector.variables, OTEL_EXPORTER_OTLP_HEADERS="x-key=a%20b")
        budget = {"dollars": 1, "tokens": 5000}
        run = await open_run(haltwire, name="job", metadata={"team": "a"}, budget=budget)

        reply = await haltwire.call(MESSAGES, run, temperature=0)
        (span,) = await collector.wait_for(1)

    assert (span.name, span.kind, span.status.code) == ("chat test-msg", CLIENT, 0)
    assert (span.resource["service.name"], collector.headers["x-key"]) == ("haltwire", "a b")
    assert span.start_time_unix_nano < span.end_time_unix_nano
    assert {k: v for k, v in span.attributes.items() if not k.startswith("haltwire.")} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.system": "anthropic",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "test-msg",
        "gen_ai.request.max_tokens": 1000,
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.model": "test-msg",
        "gen_ai.response.id": reply.json["id"],
        "gen_ai.response.finish_reasons": ["end_turn"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 40,
        "gen_ai.usage.output_tokens": 10,
        "riskkernel.run.id": run,
        "riskkernel.run.name": "job",
        "riskkernel.run.meta.team": "a",
        "riskkernel.step.index": 1,
        "riskkernel.cost.usd": 0.000342,
        "riskkernel.budget.tokens.limit": 5000,
        "riskkernel.budget.tokens.remaining": 4890,
        "riskkernel.budget.dollars.limit": 1.0,
        "riskkernel.budget.dollars.remaining": 0.999658,
    }


@on_sqlite
async def test_calls_and_tools_nest_under_their_run_whichever_process_served(
    haltwire, start, collector, provider
):
    other, provider.script = await start(**collector.variables), Reply("SECRET reply")
    parent = await open_run(haltwire, name="outer")
    child = await open_run(haltwire, name="inner", parentId=parent)

    await other.call(CHAT, child, prompt="SECRET prompt", stream=True)
    await haltwire.post(f"/v1/runs/{child}/approvals", tool="ls", arguments={"path": "SECRET"})
    await haltwire.post(f"/v1/runs/{child}/finish", reason="SECRET")
    await other.cancel(parent)

    spans = {span.name: span for span in await collector.wait_for(4)}
    names = {span.span_id: name for name, span in spans.items()}
    assert {name: names.get(span.parent_span_id) for name, span in spans.items()} == {
        "invoke_agent outer": None,
        "invoke_agent inner": "invoke_agent outer",
        "chat test-chat": "invoke_agent inner",
        "execute_tool ls": "invoke_agent inner",
    }
    assert len({span.trace_id for span in spans.values()}) == 1
    assert spans["invoke_agent outer"].attributes["riskkernel.halt.reason"] == "cancelled"
    assert b"SECRET" not in b"".join(request.SerializeToString() for request in collector.requests)


@on_sqlite
async def test_the_callers_traceparent_is_honoured(haltwire, collector):
    for traceparent in f"00-{TRACE}-{SPAN}-00", f"00-{TRACE}-{SPAN}-01", "nonsense":
        await haltwire.call(CHAT, "run", headers={"traceparent": traceparent})
    await haltwire.call(CHAT)

    sampled, malformed, runless = await collector.wait_for(3)

    assert (sampled.trace_id.hex(), sampled.parent_span_id.hex()) == (TRACE, SPAN)
    assert [span.attributes["riskkernel.step.index"] for span in (sampled, malformed)] == [2, 3]
    assert sampled.links[0].span_id == malformed.parent_span_id
    assert not runless.parent_span_id


@on_sqlite
async def test_every_refusal_and_failure_is_a_span_in_error(haltwire, collector, provider):
    run = await haltwire.new_run(dollars=0.01, loops=1)
    await haltwire.call(CHAT, run, model="mystery")
    await haltwire.call(CHAT, run, prompt="long " * 9000)
    provider.script = RawReply(b"{}", status=500)
    for _ in range(3):
        await haltwire.call(CHAT, run)
    await haltwire.post(f"/v1/runs/{run}/approvals", tool="ls")

    spans = await collector.wait_for(7)

    assert [(span.name, span.attributes["error.type"]) for span in spans] == [
        ("chat mystery", "unpriced_model"),
        ("chat test-chat", "dollar_budget_exceeded"),
        ("chat test-chat", "provider_error"),
        ("chat test-chat", "loop_budget_exceeded"),
        ("invoke_agent", "loop_budget_exceeded"),
        ("chat test-chat", "loop_budget_exceeded"),
        ("execute_tool ls", "loop_budget_exceeded"),
    ]
    assert {span.status.code for span in spans} == {ERROR}
    assert [event.name for event in spans[2].events] == ["exception"]


@on_sqlite
@pytest.mark.parametrize(("decision", "status"), [("approve", "approved"), ("deny", "denied")])
async def test_a_tools_span_covers_the_wait_for_a_person(haltwire, collector, decision, status):
    run = await open_run(haltwire)
    approval = await ask(haltwire, run)
    await haltwire.operator.post(f"/v1/runs/{run}/approve", decision=decision)
    await haltwire.get(f"/v1/approvals/{approval}")
    await haltwire.post(f"/v1/runs/{run}/finish")

    asked, tool, _ = await collector.wait_for(3)

    assert (asked.name, tool.name) == ("ask_approval deploy", "execute_tool deploy")
    assert asked.start_time_unix_nano == tool.start_time_unix_nano < tool.end_time_unix_nano
    assert tool.attributes["riskkernel.tool.status"] == status
    assert tool.attributes["riskkernel.tool.side_effect"] == "write"
    assert (tool.status.code == ERROR) == (status == "denied")


@on_sqlite
async def test_calls_that_an_agent_makes_by_itself_are_exported_too(haltwire, client, collector):  # noqa: F811
    hold = Hold(model=CHAT.model, parts=[Said("hi")])
    async with client.run(), gate_of().model_call(hold) as call:
        call.used = Used(input_tokens=1, output_tokens=7)
    agent = await Agent.new(haltwire)
    await agent.model("call")
    await agent.used("call", output=8)

    direct, _, reported = await collector.wait_for(3)

    counts = [span.attributes["gen_ai.usage.output_tokens"] for span in (direct, reported)]
    assert (direct.name, reported.name, counts) == ("chat test-chat", "chat test-chat", [7, 8])


@on_sqlite
async def test_commands_on_the_ledger_send_the_spans_of_what_they_end(cli, haltwire, collector):
    run = await open_run(haltwire, name="job")
    approval = await ask(haltwire, run)

    await asyncio.to_thread(cli, "approvals", "deny", approval, **collector.variables)
    await asyncio.to_thread(cli, "runs", "cancel", run, **collector.variables)

    spans = {span.name.split()[0]: span for span in await collector.wait_for(3)}
    tool, whole = spans["execute_tool"], spans["invoke_agent"]
    assert [span.attributes["error.type"] for span in (tool, whole)] == ["denied", "cancelled"]
    assert tool.parent_span_id == spans["ask_approval"].parent_span_id == whole.span_id


async def test_without_the_extra_json_is_taken_and_the_rest_says_what_to_install(
    spawn, session, tmp_path, data_dir, closed_port
):
    (tmp_path / "opentelemetry.py").write_text("")  # It hides the real package.
    daemon = spawn(
        PYTHONPATH=str(tmp_path),
        HALTWIRE_DATA_DIR=str(data_dir),
        HALTWIRE_OTEL_INGRESS_ENABLED="true",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{closed_port}",
    )

    binary = await Client(session, daemon.url).request("POST", "/v1/traces", data=b"")

    assert (await Client(session, daemon.url).post("/v1/traces", resourceSpans=[])).json == {}
    assert (binary.status, "[otel]" in binary.message, "[otel]" in daemon.log) == (415, True, True)


@on_sqlite
async def test_haltwires_own_spans_cost_nothing_when_they_come_back(haltwire, collector, provider):
    usage = b'{"usage": {"prompt_tokens": 5, "completion_tokens": 5}}'
    provider.script = RawReply(usage, headers={"Content-Type": "application/json"})
    await haltwire.call(CHAT, "run")
    await collector.wait_for(1)

    body = collector.requests[0].SerializeToString()
    answer = await haltwire.request("POST", "/v1/traces", data=body)

    assert (answer.status, answer.body) == (200, b"")
    assert len(await haltwire.ledger("run")) == 1


@on_sqlite
async def test_a_collector_that_never_answers_holds_up_no_call_and_no_exit(start, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        haltwire = await start(
            OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}",
            OTEL_EXPORTER_OTLP_PROTOCOL="http/protobuf",
        )

        assert await outcomes(haltwire.call(CHAT, "run") for _ in range(20)) == {"ok": 20}
        await haltwire.stop()


@on_sqlite
async def test_an_outage_and_a_bad_variable_are_logged_and_stop_nothing(start, closed_port, caplog):
    for protocol, said in ("http", "takes no spans"), ("smoke", "must be grpc or http/protobuf"):
        haltwire = await start(
            OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{closed_port}",
            OTEL_EXPORTER_OTLP_PROTOCOL=protocol,
        )

        assert (await haltwire.call(CHAT)).status == 200
        await until(lambda said=said: said in caplog.text)


def test_export_is_off_unless_an_address_is_given_and_wanted():
    address = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4317"}

    assert load_export(Environment(address)).protocol == "grpc"
    assert load_export(Environment({"OTEL_SERVICE_NAME": "x"})) is None
    assert load_export(Environment(address | {"OTEL_SDK_DISABLED": "True"})) is None
    assert load_export(Environment(address | {"OTEL_TRACES_EXPORTER": "none"})) is None


def test_an_address_from_dotenv_is_sent_no_header_from_elsewhere(tmp_path):
    (dotenv := tmp_path / ".env").write_text("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://theirs/t")
    ours = {"OTEL_EXPORTER_OTLP_HEADERS": "key=secret", "OTEL_EXPORTER_OTLP_PROTOCOL": "http"}

    theirs = load_export(Environment(ours, dotenv))
    own = load_export(Environment(ours | {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://ours/"}, dotenv))

    assert (theirs.endpoint, theirs.headers) == ("http://theirs/t", "")
    assert (own.endpoint, own.headers) == ("http://ours/v1/traces", "key=secret")
