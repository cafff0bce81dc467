"""Refusals, approvals, outages, and what is sent and logged."""

import asyncio
import logging
from dataclasses import FrozenInstanceError

import agent_rt as rt
import pytest
from openbox_core import errors as core
from openbox_core.contracts.events import EventType

from tests.adapters.agent_rt.agents import Model, Tools, call, loop_of, reply, request
from tests.adapters.agent_rt.rig import BLOCK, ERRORS, HALT, ONE_TOOL_RUN, on_openbox
from tests.support.guarding import rule

GATES = {
    "pre-screen": rule("approve", when='prompt.contains("first")'),
    "model": rule("approve", when='prompt.contains("second")'),
    "tool": rule("approve", tool="work"),
}
BEFORE = {"pre-screen": [], "model": ["scope"], "tool": ["scope", "model"]}
ENDS = ("end llm_call", "end work", "WorkflowCompleted")


async def pass_every_gate(governance, done):
    model = Model(lambda: done.append("model") or reply())
    async with governance.run_scope("first"):
        done.append("scope")
        await governance.wrap_provider(model).complete(request("second"))
        await governance.wrap_tool_executor(Tools(work=lambda: done.append("tool"))).execute(call())


def warnings_in(caplog):
    ours = [r for r in caplog.records if r.name in ("openbox_agentrt", "haltwire")]
    return [record.getMessage() for record in ours if record.levelno == logging.WARNING]


@pytest.mark.parametrize("kind", ["block", "halt"])
async def test_g33_a_block_and_a_halt_have_types_of_their_own(rig, kind):
    await rig.rules(rule(kind, tool="work"))

    with pytest.raises(Exception) as raised:
        await rig.play()

    assert raised.type is getattr(rig.errors, kind)


@on_openbox
async def test_g33_a_failed_guardrail_has_a_type_of_its_own(rig):
    failed = {"validation_passed": False, "reasons": [{"reason": "Rude."}]}
    rig.relay.answers["start work"] = {"verdict": "allow", "guardrails_result": failed}

    with pytest.raises(core.GuardrailsValidationError, match="Rude"):
        await rig.play()


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("decision", ["approve", "deny"])
async def test_g33_g34_every_gate_can_wait_for_a_person(rig, gate, decision):
    await rig.rules(GATES[gate])
    running = asyncio.create_task(pass_every_gate(await rig.governance(), done := []))
    await rig.pending()
    assert done == BEFORE[gate]

    await rig.decide(decision)

    (end,) = await asyncio.gather(running, return_exceptions=True)
    if decision == "approve":
        assert (end, done) == (None, ["scope", "model", "tool"])
    else:
        assert (type(end), done) == (rig.errors.denial, BEFORE[gate])


@on_openbox
async def test_g34_a_signal_can_wait_for_a_person(rig):
    rig.relay.answers["SignalReceived"] = {"verdict": "require_approval", "approval_id": "a"}
    polls = iter([{"action": "require_approval"}, {"action": "allow"}])
    done, seen = [], []
    rig.relay.answers["poll"] = lambda: seen.append(done[:]) or next(polls)

    await pass_every_gate(await rig.governance(), done)

    assert (seen, done) == ([[], []], ["scope", "model", "tool"])


@pytest.mark.parametrize("gate", GATES)
async def test_g35_a_wait_ends_when_its_time_is_up(rig, gate):
    await rig.rules(GATES[gate])

    with pytest.raises(rig.errors.timeout):
        await pass_every_gate(await rig.governance(approval_max_wait_seconds=0.03), done := [])

    assert done == BEFORE[gate]


@on_openbox
async def test_g36_a_verdict_on_an_end_is_not_enforced(rig):
    rig.relay.answers = dict.fromkeys(ENDS, BLOCK) | {"WorkflowCompleted": HALT}

    assert (await rig.play()).termination_reason == "completed"


async def test_g36_h6_the_call_that_spends_a_budget_gives_its_result_and_is_the_last(rig):
    await rig.rules(budget={"tokens": 1000})
    governance = await rig.governance(**{} if rig.is_openbox else {"tokens": 1000})
    tools = Tools()

    async with governance.run_scope("Hello"):
        assert await governance.wrap_provider(Model()).complete(request()) == reply()
        with pytest.raises(rig.errors.halt):
            await governance.wrap_tool_executor(tools).execute(call())

    assert not tools.ran and "start work" not in rig.relay.names


@on_openbox
@pytest.mark.parametrize("status", [401, 503])
@pytest.mark.parametrize("mode", ["fail_open", "fail_closed"])
async def test_g37_a_lost_report_loses_no_result_and_warns_once(rig, caplog, status, mode):
    rig.relay.answers["end work"] = status

    result = await rig.play(options={"on_api_error": mode})

    assert result.termination_reason == "completed" and len(warnings_in(caplog)) == 1


async def test_g37_an_outage_hides_no_error(rig, caplog):
    async def fail():
        await rig.go_down()
        raise KeyError

    with pytest.raises(KeyError):
        await rig.play(loop_of(tools=Tools(work=fail)))

    await rig.close()
    assert len(warnings_in(caplog)) >= 2  # The tool's report, and the run's.


async def test_g38_an_outage_refuses_by_default_and_passes_only_if_told_to(rig):
    await rig.go_down()

    with pytest.raises(rig.errors.outage):
        await pass_every_gate(await rig.governance(), refused := [])
    await pass_every_gate(await rig.governance(on_api_error="fail_open"), passed := [])

    assert (refused, passed) == ([], ["scope", "model", "tool"])


@on_openbox
async def test_g39_g40_errors_are_objects_and_every_event_has_its_labels(rig):
    options = {"session_id": "chat-1", "agent_name": "Helper"}

    with pytest.raises(ValueError):
        await rig.play(loop_of(tools=Tools(work=ValueError("bad"))), options=options)

    errors = [event["error"] for event in rig.relay.events if "error" in event]
    assert errors == [{"type": "ValueError", "message": "bad"}] * 2
    labels = options | {"workflow_type": "Helper", "task_queue": "agentrt"}
    assert all(labels.items() <= event.items() for event in rig.relay.events)


@on_openbox
async def test_g40_an_event_cannot_be_changed(rig):
    async with (governance := await rig.governance()).run_scope() as run:
        event = governance.event(run, EventType.WORKFLOW_STARTED)

    with pytest.raises(FrozenInstanceError):
        event.activity_id = "other"
    with pytest.raises(TypeError):
        event.payload["run_id"] = "other"


async def test_g41_the_log_has_no_prompt_and_no_secret(rig, caplog):
    caplog.set_level(logging.DEBUG)
    loop = loop_of(tools=Tools(work=rig.go_down))

    await rig.play(loop, "quetzal", {"on_api_error": "fail_open"})

    assert warnings_in(caplog) and "quetzal" not in caplog.text and rig.key not in caplog.text


@on_openbox
@pytest.mark.parametrize(
    ("flag", "event"),
    [
        ("run_start", "WorkflowStarted"),
        ("run_end", "WorkflowCompleted"),
        ("llm_end", "end llm_call"),
        ("tool_end", "end work"),
    ],
)
async def test_g42_a_flag_suppresses_its_own_event(rig, flag, event):
    await rig.play(options={f"send_{flag}_event": False})

    assert rig.relay.names == [name for name in ONE_TOOL_RUN if name != event]


@on_openbox
@pytest.mark.parametrize(("flag", "event"), [("llm", "start llm_call"), ("tool", "start work")])
async def test_g42_h17_switching_a_start_off_warns_and_still_enforces(rig, caplog, flag, event):
    rig.relay.answers[event], tools = BLOCK, Tools()

    with pytest.raises(rig.errors.block):
        await rig.play(loop_of(tools=tools), options={f"send_{flag}_start_event": False})

    assert not tools.ran and f"send_{flag}_start_event" in warnings_in(caplog)[0]


async def test_h6_a_halt_stands_through_an_outage(rig):
    await rig.rules(rule("halt", tool="work"))
    governance, model = await rig.governance(on_api_error="fail_open"), Model()

    async with governance.run_scope():
        with pytest.raises(rig.errors.halt):
            await governance.wrap_tool_executor(Tools()).execute(call())
        await rig.go_down()
        with pytest.raises(rig.errors.halt):
            await governance.wrap_provider(model).complete(request())

    assert not model.requests


def test_h12_no_refusal_has_a_meaning_of_the_loops_own():
    ours = [kind for errors in ERRORS.values() for kind in vars(errors).values()]
    the_loops = TimeoutError, rt.RunCancelled, rt.BudgetExceededError, rt.ApprovalRequiredError

    assert not any(issubclass(kind, the_loops) for kind in (*ours, core.ApprovalExpiredError))


async def test_h12_a_wait_that_runs_out_is_not_taken_for_a_tools_timeout(rig):
    await rig.rules(GATES["tool"])

    with pytest.raises(rig.errors.timeout):
        await rig.play(loop_of(timeout_seconds=300), options={"approval_max_wait_seconds": 0.03})
