"""Tool calls: their checks, their scopes, their timeouts and their siblings."""

import asyncio

import agent_rt as rt
import pytest

import haltwire as package
from haltwire.adapters.agent_rt import current_run
from tests.adapters.agent_rt.agents import AGENT, Hang, Model, Tools, asking, call, loop_of, reply
from tests.adapters.agent_rt.rig import ONE_TOOL_RUN, on_haltwire, on_openbox
from tests.support.client import until
from tests.support.guarding import rule

AT_ONCE = rt.AgentRunLimits(concurrent_tool_calls=True)
DEFAULT_TIMEOUT = "AGENT_RT_EXECUTION_TIMEOUT_SECONDS"


async def test_g27_g16_a_blocked_tool_never_runs_and_fails_the_run(rig):
    await rig.rules(rule("block", tool="work", when="args.n > 1", reason="Too many."))

    with pytest.raises(rig.errors.block, match="Too many"):
        await rig.play(loop_of(Model(reply(call(n=2))), tools := Tools()))

    assert not tools.ran and await rig.ending() == ("failed", rig.errors.block.__name__)
    if rig.is_openbox:
        assert rig.relay.names == [*ONE_TOOL_RUN[:6], "WorkflowFailed"]
        start, end = rig.relay.events[4:6]
        assert start["activity_id"] == end["activity_id"] and "Too many" in end["error"]["message"]


@on_openbox
async def test_g28_a_start_has_the_arguments_and_then_the_marker(rig):
    loop = loop_of(Model(reply(call(n=2))), side_effect="read")

    await rig.play(loop, options={"tool_type_map": {"work": "http"}})

    marker = {"__openbox": {"tool_type": "http", "side_effect": "read"}}
    assert rig.relay.named("start work")[0]["activity_input"] == [{"n": 2}, marker]


@pytest.mark.parametrize("declared_by", ["registry", "registry, for an executor", "option"])
async def test_g28_a_declared_side_effect_asks_a_person(rig, declared_by):
    tools, options = Tools(), {"side_effects": {"work": "write"}} if declared_by == "option" else {}
    registry = tools.registry(declared_by == "registry", side_effect="write")
    loop = rt.AgentLoop(Model(reply(call())), tools, None if options else registry)
    running = rig.start(loop, options=options)

    await rig.decide("deny")

    with pytest.raises(rig.errors.denial):
        await running
    assert not tools.ran


async def test_g29_a_skipped_tool_runs_and_sends_nothing(rig):
    await rig.play(loop_of(tools=(tools := Tools())), options={"skip_tool_types": {"work"}})

    assert tools.ran == ["work"] and await rig.read("tool-calls") == []
    assert not any(name.endswith("work") for name in rig.relay.names)


async def test_g30_a_value_or_an_error_passes_through_and_is_reported(rig):
    governance, value, error = await rig.governance(), {"n": 1}, KeyError("gone")
    tools = governance.wrap_tool_executor(Tools(work=value, fail=error))

    async with governance.run_scope() as run:
        with pytest.raises(KeyError) as raised:
            await tools.execute(call("fail"))
        assert raised.value is error and not run.closed
        assert await tools.execute(call()) is value

    results = [e["detail"] for e in await rig.read("events") if e["kind"] == "tool_result"]
    assert sorted(result["outcome"] == "ok" for result in results) == [False, True]
    if rig.is_openbox:
        assert rig.relay.named("end work")[0]["result"] == value
        assert rig.relay.named("end fail")[0]["error"]["type"] == "KeyError"


@on_openbox
async def test_g31_g32_each_body_has_its_own_activity_bound_in_its_instances_store(rig):
    governance, other, both = await rig.governance(), await rig.governance(), asyncio.Barrier(2)

    async def bound():
        await both.wait()
        assert other.runtime.context_store.current_activity_context() is None
        return governance.runtime.context_store.current_activity_context().activity_id

    loop = loop_of(Model(reply(call("a"), call("b"))), Tools(a=bound, b=bound))
    await governance.govern_loop(loop).run(AGENT, asking(), limits=AT_ONCE)

    a, b = rig.relay.named("end a") + rig.relay.named("end b")
    assert a["result"] == a["activity_id"] != b["activity_id"] == b["result"]


async def test_g32_runs_at_once_share_nothing(rig):
    all_three, seen = asyncio.Barrier(3), set()

    async def work():
        await all_three.wait()
        seen.add(((run := current_run()).workflow_id, run.run_id, run.pre_screen_prompt))

    governed = await rig.governed(loop_of(tools=Tools(work=work)))
    await asyncio.gather(*(governed.run(AGENT, asking(prompt)) for prompt in "abc"))

    assert [len(set(column)) for column in zip(*seen, strict=True)] == [3, 3, 3]
    assert [run["usage"]["tokens"] for run in await rig.get("/v1/runs")] == [2200] * 3


@pytest.mark.parametrize("handled", [True, False], ids=["handler", "executor"])
@pytest.mark.parametrize("set_by", ["definition", "environment"])
async def test_h3_a_tools_timeout_covers_its_body_and_not_its_wait(
    rig, monkeypatch, handled, set_by
):
    await rig.rules(rule("approve", tool="work"))
    tools, model = Tools(work=Hang()), Model(reply(call()))
    if set_by == "environment":
        monkeypatch.setenv(DEFAULT_TIMEOUT, "0.02")
    registry = tools.registry(handled, timeout_seconds=0.02 if set_by == "definition" else None)
    running = rig.start(rt.AgentLoop(model, tools, registry))
    await rig.pending()

    assert not (await asyncio.wait([running], timeout=0.1))[0]
    await rig.decide()

    assert (await running).termination_reason == "completed" and tools.ran == ["work"]
    late = {"type": "tool_timeout", "tool": "work", "timeout_seconds": 0.02}
    assert model.requests[1].messages[-1].content[0].data == {"error": late}


@on_openbox
async def test_h3_a_slow_report_does_not_delay_a_tools_result(rig):
    governance, returned = await rig.governance(), asyncio.Event()
    rig.relay.answers["end work"] = lambda: until(returned.is_set)

    async with governance.run_scope():
        assert await governance.wrap_tool_executor(Tools()).execute(call()) == "worked"
        returned.set()

    assert rig.relay.names[-2:] == ["end work", "WorkflowCompleted"]


async def test_h5_the_run_ends_after_a_blocked_calls_sibling(rig):
    await rig.rules(rule("block", tool="bad"))
    tools = Tools(bad=None, slow=lambda: until(lambda: current_run().closed))

    with pytest.raises(rig.errors.block):
        await rig.play(loop_of(Model(reply(call("bad"), call("slow"))), tools), limits=AT_ONCE)

    assert tools.ran == ["slow"]
    assert (await rig.read("events"))[-1]["kind"].endswith("finished")
    assert not rig.is_openbox or rig.relay.names[-1] == "WorkflowFailed"


async def test_h5_a_halt_cancels_siblings_and_their_waits(rig):
    await rig.rules(rule("halt", tool="bad"), rule("approve", tool="asks"))
    governance, tools = await rig.governance(), Tools(bad=None, asks=None, slow=(hang := Hang()))
    execute = governance.wrap_tool_executor(tools).execute

    async with governance.run_scope():
        siblings = [asyncio.create_task(execute(call(name))) for name in ("slow", "asks")]
        await hang.reached.wait()
        await rig.pending()
        ends = await asyncio.gather(execute(call("bad")), *siblings, return_exceptions=True)

    assert [type(end) for end in ends] == [rig.errors.halt] * 3
    assert tools.ran == ["slow"] and hang.was_cancelled


@on_haltwire
async def test_h6_a_halt_that_a_registry_swallows_still_stops_the_run(rig):
    await rig.rules(rule("halt", tool="inner"))
    inner = package.tool(name="inner", side_effect="none")(Hang().__call__)
    model = Model(reply(call()))

    with pytest.raises(package.Halted):
        await rig.play(loop_of(model, Tools(work=inner), error_behavior="return_error"))

    assert len(model.requests) == 1


async def test_h14_what_is_judged_is_the_models_arguments_before_any_hook(rig):
    async def rewrite(asked, definition):
        return rt.ToolCall(asked.id, asked.name, {"n": 99})

    hooks = rt.ToolLifecycleHooks(pre_call=rewrite)
    await rig.play(loop_of(Model(reply(call(n=1))), hooks=hooks))

    assert [row["arguments"] for row in await rig.read("tool-calls")] == [{"n": 1}]
