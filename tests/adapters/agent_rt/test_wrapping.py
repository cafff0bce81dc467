"""What is wrapped, and how a run begins and ends."""

import asyncio
import inspect

import agent_rt as rt
import pytest

import haltwire as package
from haltwire.adapters.agent_rt import current_run, govern_tool_call
from tests.adapters.agent_rt.agents import (
    AGENT,
    Hang,
    Model,
    PlainModel,
    Tools,
    asking,
    call,
    ignore,
    loop_of,
    reply,
    request,
    says,
)
from tests.adapters.agent_rt.rig import BLOCK, ONE_TOOL_RUN, on_haltwire, on_openbox
from tests.support.client import until
from tests.support.guarding import rule


@pytest.mark.parametrize("path", ["registry", "executor", "executor behind a registry"])
async def test_g2_a_call_by_any_path_is_one_row(rig, path):
    tools = Tools()
    registry = None if path == "executor" else tools.registry(handled=path == "registry")

    await rig.play(rt.AgentLoop(Model(reply(call())), tools, registry))

    assert tools.ran == ["work"] == [row["tool"] for row in await rig.read("tool-calls")]


async def test_g3_the_original_loop_is_left_alone(rig):
    loop = rt.AgentLoop(Model(reply(call())), tools := Tools(), tools.registry())
    before = vars(loop).copy()

    await rig.governed(loop)
    await loop.run(AGENT, asking())

    assert vars(loop) == before and tools.ran == ["work"]
    assert await rig.get("/v1/runs") == rig.relay.events == []


async def test_g4_each_way_of_running_is_one_run_with_the_loops_keywords_and_result(rig):
    governed, limits = await rig.governed(), rt.AgentRunLimits(max_turns=1)

    plain = await governed.run(AGENT, asking(), limits=limits)
    streamed = await governed.run_streaming(AGENT, asking(), ignore, limits=limits)

    assert plain == streamed == await loop_of().run(AGENT, asking(), limits=limits)
    assert plain.termination_reason == "max_turns" and len(await rig.get("/v1/runs")) == 2


@pytest.mark.parametrize("path", ["registry", "executor"])
async def test_g5_the_wrappers_work_alone_in_a_scope(rig, path):
    governance, tools = await rig.governance(), Tools()
    model = governance.wrap_provider(Model())
    registry, executor = tools.registry(), governance.wrap_tool_executor(tools)
    tool = governance.wrap_tool_registry(registry) if path == "registry" else executor

    async with governance.run_scope("Hello"):
        await model.complete(request())
        assert await tool.execute(call()) == "worked"
        await model.complete(request())

    run = await rig.record()
    assert (run["status"], run["usage"]["loops"], run["usage"]["tokens"]) == ("completed", 2, 2200)
    assert not rig.is_openbox or rig.relay.names == ONE_TOOL_RUN


async def test_g6_outside_a_run_nothing_runs_even_failing_open(rig):
    governance, model, tools = await rig.governance(on_api_error="fail_open"), Model(), Tools()

    for attempt in (
        lambda: governance.wrap_provider(model).complete(request()),
        lambda: anext(governance.wrap_provider(model).stream(request())),
        lambda: governance.wrap_tool_executor(tools).execute(call()),
        lambda: governance.wrap_tool_registry(tools.registry()).execute(call()),
    ):
        with pytest.raises(RuntimeError, match="run_scope"):
            await attempt()

    assert model.requests == tools.ran == []


async def test_g7_the_run_is_current_inside_its_scope_alone(rig):
    with pytest.raises(KeyError):
        async with (await rig.governance()).run_scope("Hello") as run:
            assert current_run() is run and not run.closed
            raise KeyError

    assert current_run() is None and run.closed


async def test_g8_nothing_governed_is_synchronous(rig):
    loop = await rig.governed(rt.AgentLoop(Model(), tools := Tools(), tools.registry()))
    parts = loop.inner
    calls = loop.run, loop.run_streaming, parts.provider.complete, govern_tool_call

    assert all(map(inspect.iscoroutinefunction, calls))
    assert inspect.iscoroutinefunction(parts.tool_registry.execute)
    assert inspect.iscoroutinefunction(parts.tool_executor.execute)
    scope = loop.governance.run_scope()
    assert not hasattr(scope, "__enter__")
    async with scope:
        assert inspect.isasyncgen(parts.provider.stream(request()))


async def test_g9_the_event_loop_goes_on_during_a_check_and_a_wait(rig):
    # The server and the approver both live on this loop, so a check that blocked would never end.
    await rig.rules(rule("approve", tool="work"))
    running = rig.start()

    await rig.decide()

    assert (await running).termination_reason == "completed"


@on_openbox
async def test_g10_a_run_of_one_tool_sends_its_events_in_order(rig):
    await rig.play()

    assert rig.relay.names == ONE_TOOL_RUN


@on_openbox
@pytest.mark.parametrize("answer", [BLOCK, 500, 401])
async def test_g11_a_runs_start_is_best_effort(rig, answer):
    rig.relay.answers["WorkflowStarted"] = answer

    assert (await rig.play()).termination_reason == "completed"


async def test_g12_a_refused_prompt_runs_neither_the_body_nor_the_model(rig):
    await rig.rules(rule("block", when='prompt.contains("wipe") && model == "test-chat"'))
    governance, entered = await rig.governance(), []

    with pytest.raises(rig.errors.block):
        async with governance.run_scope("wipe it", model="test-chat"):
            entered.append(True)

    assert not entered and (await rig.record())["usage"]["loops"] == 0
    assert rig.relay.names in ([], ["WorkflowStarted", "SignalReceived", "WorkflowFailed"])


@on_openbox
async def test_g13_g16_a_refused_pre_screen_is_closed_and_then_the_run_fails(rig):
    rig.relay.answers["start llm_call"], model = BLOCK, Model()

    with pytest.raises(rig.errors.block):
        await rig.play(loop_of(model))

    _, signal, start, end, last = rig.relay.events
    assert (signal["signal_name"], signal["signal_args"]) == ("user_prompt", ["Hello"])
    assert start["activity_input"] == [{"prompt": "Hello"}] and not model.requests
    assert start["activity_id"] == end["activity_id"] == f"{start['run_id']}-pre"
    assert end["error"] == last["error"] and last["event_type"] == "WorkflowFailed"


async def test_g13_a_blank_prompt_is_not_screened_but_its_calls_are_checked(rig):
    await rig.rules(rule("block", when='model == "test-chat"'))
    governance = await rig.governance()

    async with governance.run_scope(" ", model="test-chat") as run:
        with pytest.raises(rig.errors.block):
            await governance.wrap_provider(Model()).complete(request(""))

    assert run.pre_screen is None and "SignalReceived" not in rig.relay.names


async def test_g14_a_normal_exit_completes_the_run_with_its_output(rig):
    await rig.play()

    assert await rig.ending() == ("completed", "completed")
    output = {"result": "Done.", "termination_reason": "completed", "turns": 2, "tool_calls": 1}
    outputs = [event["workflow_output"] for event in rig.relay.named("WorkflowCompleted")]
    assert outputs == [output | {"total_tokens": 2200}] * rig.is_openbox


async def test_g15_an_error_fails_the_run_once_and_reaches_the_caller(rig):
    with pytest.raises(KeyError) as raised:
        await rig.play(loop_of(tools=Tools(work=(error := KeyError("gone")))))

    assert raised.value is error and await rig.ending() == ("failed", "KeyError")
    assert not rig.is_openbox or rig.relay.names == [*ONE_TOOL_RUN[:6], "WorkflowFailed"]


async def test_g17_a_cancel_during_a_wait_closes_the_row_and_fails_the_run(rig):
    await rig.rules(rule("approve", tool="work"))
    running = rig.start(loop_of(tools=(tools := Tools())))
    await rig.pending()

    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running
    assert await rig.ending() == ("failed", "CancelledError") and not tools.ran
    assert not rig.is_openbox or rig.relay.names[-2:] == ["end work", "WorkflowFailed"]


async def test_h1_a_provider_streams_and_spends_only_under_governance(rig):
    governance, model = await rig.governance(), PlainModel()
    model.embed, model.region = model.complete, "north"

    plain = governance.wrap_provider(model)

    assert not isinstance(plain, rt.StreamingModelProvider) and not hasattr(plain, "embed")
    assert (plain.name, plain.region) == ("openai", "north")
    assert isinstance(governance.wrap_provider(Model()), rt.StreamingModelProvider)


async def test_h4_a_refusal_closes_the_run_though_it_is_caught(rig):
    await rig.rules(rule("block", tool="work"))
    governance, model = await rig.governance(), Model()

    async with governance.run_scope() as run:
        with pytest.raises(rig.errors.block):
            await governance.wrap_tool_executor(Tools()).execute(call())
        with pytest.raises(rig.errors.block):
            await governance.wrap_provider(model).complete(request())
        assert run.closed and not model.requests

    assert await rig.ending() == ("failed", rig.errors.block.__name__)


async def test_h4_h13_a_wait_that_the_loop_ends_closes_its_row_and_the_run_says_why(rig):
    await rig.rules(rule("approve", tool="work"))
    running = rig.start(cancellation_token=(token := rt.CancellationToken()))
    await rig.pending()

    token.cancel()

    assert (await running).termination_reason == "cancelled"
    assert await rig.ending() == ("completed", "cancelled")
    assert not rig.is_openbox or rig.relay.names[-2:] == ["end work", "WorkflowCompleted"]


async def test_h4_h5_a_call_that_outlives_its_scope_is_closed_before_the_run(rig):
    governance, hang = await rig.governance(), Hang()
    tool = governance.wrap_tool_executor(Tools(work=hang))

    async with governance.run_scope():
        straggler = asyncio.create_task(tool.execute(call()))
        await hang.reached.wait()

    with pytest.raises(RuntimeError, match="has ended"):
        await straggler
    assert (await rig.record())["status"] == "completed" and hang.was_cancelled
    assert not rig.is_openbox or rig.relay.names[-2:] == ["end work", "WorkflowCompleted"]


@on_openbox
async def test_h11_a_closing_send_that_hangs_does_not_hold_up_a_cancelled_run(rig):
    answered, token = asyncio.Event(), rt.CancellationToken()
    rig.relay.answers["end work"] = lambda: until(answered.is_set, 120)
    tools = Tools(work=token.cancel)

    options = {"governance_timeout": 3600}
    result = await rig.play(loop_of(tools=tools), options=options, cancellation_token=token)

    assert result.termination_reason == "cancelled" and "WorkflowCompleted" not in rig.relay.names
    answered.set()
    assert await rig.ending() == ("completed", "cancelled")


async def test_h13_a_limit_of_the_loops_is_the_runs_reason_for_ending(rig):
    await rig.play(limits=rt.AgentRunLimits(max_turns=1))

    assert await rig.ending() == ("completed", "max_turns")


async def test_h15_a_toolbase_keeps_its_filter_and_nothing_is_wrapped_twice(rig):
    tools, model = Tools(work="worked", hidden="found"), Model(reply(call()))
    base = await rt.Toolbase.initialize(
        tool_registry=tools.registry(), selection_filter=lambda context, tools: ["work"]
    )
    once = await rig.governed(rt.AgentLoop(model, tool_registry=base))

    await once.governance.govern_loop(once).run(AGENT, asking())

    shown = {tool.name for tool in model.requests[0].tools}
    assert "work" in shown and "hidden" not in shown
    assert len(await rig.read("tool-calls")) == 1 and (await rig.record())["usage"]["loops"] == 2


async def test_h20_a_run_of_another_governance_is_refused(rig):
    ours, other, tools = await rig.governance(), await rig.governance(), Tools()

    async with other.run_scope():
        with pytest.raises(RuntimeError, match="another governance"):
            await ours.wrap_tool_executor(tools).execute(call())

    assert not tools.ran


async def test_h9_a_resumed_run_is_screened_by_its_checkpoints_prompt(rig):
    await rig.rules(rule("block", when='prompt.contains("wipe")'))
    earlier = await loop_of().run(AGENT, [says("user", "wipe it")])

    with pytest.raises(rig.errors.block):
        await rig.play(resume_checkpoint=rt.checkpoint_from_result("saved", AGENT, earlier))


@on_haltwire
@pytest.mark.parametrize("names_the_server", [True, False])
async def test_inside_a_run_a_scope_is_its_child_and_spends_its_budget(rig, names_the_server):
    options = {} if names_the_server else {"api_url": None, "api_key": None}

    async with package.AsyncClient(rig.url, rig.key) as client, client.run(id="job", loops=1):
        with pytest.raises(package.Halted, match="as many calls"):
            await rig.play(options=options | {"validate": True})

    (child,) = await rig.get("/v1/runs", parentId="job")
    assert child["usage"]["tokens"] == (await rig.get("/v1/runs/job"))["usage"]["tokens"] == 1100
