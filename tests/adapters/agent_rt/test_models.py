"""Model calls, plain and streamed: their checks, their masking and their charges."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import agent_rt as rt
import pytest

import haltwire as package
from haltwire.adapters.agent_rt.openbox.maskings import MAX_CHARACTERS, Maskings
from haltwire.testing import Reply
from tests.adapters.agent_rt.agents import (
    AGENT,
    MASKED,
    PRIVATE,
    Hang,
    Model,
    Tools,
    asking,
    call,
    ignore,
    loop_of,
    reply,
    request,
    says,
    user_texts,
)
from tests.adapters.agent_rt.rig import BLOCK, masking, on_haltwire, on_openbox
from tests.support.guarding import rule

REFUNDS = rule("approve", when='prompt.contains("refund")')
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


async def ask(provider, asked, stream=False):
    if stream:
        return [event async for event in provider.stream(asked)][-1].response
    return await provider.complete(asked)


@both_ways
async def test_g18_a_refused_call_never_reaches_the_provider(rig, stream):
    await rig.rules(rule("block", when='model == "test-msg"'))
    governance, model = await rig.governance(), Model()

    with pytest.raises(rig.errors.block):
        async with governance.run_scope("Hello", model="test-chat"):
            await ask(governance.wrap_provider(model), request(model="test-msg"), stream)

    assert not model.requests and not model.open_streams


async def test_g19_the_first_call_uses_the_pre_screens_approval(rig):
    await rig.rules(REFUNDS)
    running = rig.start(loop_of(Model()), "A refund, please")

    await rig.decide()

    assert (await running).termination_reason == "completed"
    assert len(await rig.approvals("approved")) == (await rig.record())["usage"]["loops"] == 1
    ids = [event["activity_id"] for event in rig.relay.events if "activity_id" in event]
    assert not rig.is_openbox or (len(ids) == 2 and ids[0] == ids[1] and ids[0].endswith("-pre"))


async def test_g20_a_later_call_with_the_same_prompt_is_asked_about_anew(rig):
    await rig.rules(REFUNDS)
    running = rig.start(loop_of(model := Model(reply(call()))), "A refund, please")

    await rig.decide()
    await rig.decide("deny")

    with pytest.raises(rig.errors.denial):
        await running
    assert len(model.requests) == 1


async def test_g20_another_prompt_gets_nothing_from_the_pre_screens_approval(rig):
    await rig.rules(REFUNDS)
    governance, model = await rig.governance(), Model()

    async def work():
        async with governance.run_scope("A small refund"):
            await governance.wrap_provider(model).complete(request("A large refund"))

    running = asyncio.create_task(work())
    await rig.decide()
    await rig.decide("deny")

    with pytest.raises(rig.errors.denial):
        await running
    assert not model.requests


@on_haltwire
async def test_g20_a_rule_that_the_pre_screen_did_not_meet_is_asked_about_anew(rig):
    await rig.rules(rule("approve", name="system", when='prompt.contains("brief")'), REFUNDS)
    running = rig.start(loop_of(model := Model()), "A refund, please")

    await rig.decide()
    await rig.decide("deny")

    with pytest.raises(package.Denied):
        await running
    assert not model.requests


@on_openbox
async def test_g20_the_pre_screen_does_not_stand_once_a_result_has_been_blocked(rig):
    await rig.rules(rule("block", when='result.contains("worked")'))
    governance, model = await rig.governance(), Model()

    with pytest.raises(rig.errors.block):
        async with governance.run_scope("Hello"):
            await governance.wrap_tool_executor(Tools()).execute(call())
            await governance.wrap_provider(model).complete(request())

    assert not model.requests


async def test_g21_a_call_is_closed_with_its_usage_or_its_error(rig):
    error = ValueError("overloaded")
    error.status_code = 503

    with pytest.raises(ValueError) as raised:
        await rig.play(loop_of(Model(reply(call()), error)))

    usage = (await rig.record())["usage"]
    assert raised.value is error
    assert (usage["loops"], usage["dollars"], usage["heldDollars"]) == (2, Decimal("0.003"), 0)
    if rig.is_openbox:
        first, second = rig.relay.named("end llm_call")
        assert (first["result"]["completion"], first["result"]["has_tool_calls"]) == ("Done.", True)
        assert second["error"] == {"type": "ValueError", "message": "overloaded"}


@both_ways
async def test_g22_g23_masking_reaches_the_provider_and_changes_nothing_else(rig, stream):
    await rig.rules(redact=["email"])
    governance, model, image = await rig.governance(), Model(), rt.ContentPart("image", data=b"x")
    last = rt.ModelMessage("user", (image, rt.ContentPart("text", PRIVATE)))
    asked = replace(request(), messages=(history := [says("system", "Be brief."), last]))

    async with governance.run_scope(PRIVATE):
        await ask(governance.wrap_provider(model), asked, stream)

    system, user = model.requests[0].messages
    assert (system, user.content) == (history[0], (image, rt.ContentPart("text", MASKED)))
    assert asked.messages is history and user_texts(asked) == [PRIVATE]


async def test_g24_a_stream_is_passed_on_in_order_and_charged_once(rig):
    seen = []

    async def note(event):
        seen.append(event.text or event.type)

    await (await rig.governed(loop_of(Model()))).run_streaming(AGENT, asking(), note)

    assert seen == ["Do", "ne.", "completed"]
    assert [row["dollars"] for row in await rig.read("ledger")] == [Decimal("0.003")]


@pytest.mark.parametrize("fault", ["setup", "iteration", "deadline"])
async def test_g24_g25_a_stream_that_fails_is_closed_with_its_row(rig, fault):
    class Broken(Model):
        def stream(self, request):
            raise KeyError

    model = {"setup": Broken(), "iteration": Model(KeyError()), "deadline": Model(Hang())}[fault]
    governed = await rig.governed(loop_of(model))

    async with governed.governance.run_scope("Hello"):
        limits = rt.AgentRunLimits(timeout_seconds=1 if fault == "deadline" else None)
        with suppress(KeyError):
            result = await governed.inner.run_streaming(AGENT, asking(), ignore, limits=limits)
            assert result.termination_reason == "timeout"

    assert (await rig.record())["usage"]["heldDollars"] == model.open_streams == 0
    assert ["error" in end for end in rig.relay.named("end llm_call")] == [True] * rig.is_openbox


async def test_g25_h10_a_stream_that_its_reader_drops_is_closed_before_the_run_ends(rig):
    async def fail(event):
        raise KeyError

    governed = await rig.governed(loop_of(model := Model()))

    with pytest.raises(KeyError):
        await governed.run_streaming(AGENT, asking(), fail)

    assert model.open_streams == (await rig.record())["usage"]["heldDollars"] == 0
    assert not rig.is_openbox or rig.relay.names[-2:] == ["end llm_call", "WorkflowFailed"]


@on_openbox
@pytest.mark.parametrize("setting", ["neither", "deadline", "token"])
async def test_g26_h2_an_activity_is_bound_for_each_step_and_not_between(rig, setting):
    governance, inside, between = await rig.governance(), [], []
    bound = governance.runtime.context_store.current_activity_context
    model = Model(lambda: inside.append(bound().activity_type) or reply())
    keywords = {
        "neither": {},
        "deadline": {"limits": rt.AgentRunLimits(timeout_seconds=300)},
        "token": {"cancellation_token": rt.CancellationToken()},
    }[setting]

    async def note(event):
        between.append(bound())

    await governance.govern_loop(loop_of(model)).run_streaming(AGENT, asking(), note, **keywords)

    assert (inside, between) == (["llm_call"], [None] * 3)


async def test_h7_masking_lasts_through_an_outage(rig):
    await rig.rules(redact=["email"])
    loop = loop_of(model := Model(reply(call())), Tools(work=rig.go_down))

    await rig.play(loop, PRIVATE, {"on_api_error": "fail_open"})

    assert list(map(user_texts, model.requests)) == [[MASKED], [MASKED]]


async def test_h7_masking_lasts_into_the_next_turn_of_a_conversation(rig):
    await rig.rules(redact=["email"])
    governed = await rig.governed(loop_of(model := Model()))

    first = await governed.run(AGENT, asking(PRIVATE))
    await governed.run(AGENT, [*first.messages, *asking("Thanks")])

    assert user_texts(model.requests[1]) == [MASKED, "Thanks"]


def test_the_masking_that_was_used_longest_ago_is_forgotten_first():
    maskings = Maskings()
    for prompt in "abc":
        maskings.among("a")
        maskings.add(prompt, "x" * (MAX_CHARACTERS // 3))

    assert list(maskings.among("abc")) == ["a", "c"]


@on_openbox
@pytest.mark.parametrize("fate", [503, BLOCK, "unsent"], ids=["lost", "turned away", "unsent"])
async def test_a_result_that_was_not_judged_reaches_no_model_if_policy_would_judge_it(rig, fate):
    await rig.rules(redact=["email"])
    rig.relay.answers["end work"] = fate
    loop = loop_of(model := Model(reply(call())), Tools(work=PRIVATE))

    with pytest.raises(rig.errors.block, match="has not reached haltwire"):
        await rig.play(loop, options={"send_tool_end_event": fate != "unsent"})

    assert len(model.requests) == 1


async def test_h7_masking_lasts_when_a_repair_adds_a_newer_user_message(rig):
    await rig.rules(redact=["email"])
    model = Model(reply(text="not JSON"), reply(text="{}"))
    agent = replace(AGENT, output=rt.AgentOutputRequirements("json", {"type": "object"}))

    await (await rig.governed(loop_of(model))).run(agent, asking(PRIVATE))

    original, _repair = user_texts(model.requests[1])
    assert original == MASKED


async def test_h7_a_masked_prompt_that_was_reworded_is_not_sent_in_an_outage(rig):
    await rig.rules(redact=["email"])
    governance, model = await rig.governance(on_api_error="fail_open"), Model()

    with pytest.raises(rig.errors.unmaskable, match="masking"):
        async with governance.run_scope(PRIVATE):
            await rig.go_down()
            await governance.wrap_provider(model).complete(request(f"{PRIVATE}, now"))

    assert not model.requests


@on_openbox
@pytest.mark.parametrize("redacted", ["", [""], [{"prompt": ""}], [{"text": ""}]], ids=repr)
async def test_h7_an_empty_masking_means_empty(rig, redacted):
    rig.relay.answers["start llm_call"] = masking(redacted)

    await rig.play(loop_of(model := Model()))

    assert user_texts(model.requests[0]) == [""]


@on_openbox
@pytest.mark.parametrize("event", ["start llm_call", "start work"])
async def test_h7_a_masking_that_cannot_be_applied_refuses(rig, event):
    rig.relay.answers[event], tools = masking([{"other": "shape"}]), Tools()

    with pytest.raises(rig.errors.unmaskable):
        await rig.play(loop_of(tools=tools))

    assert not tools.ran


async def test_h8_a_pre_screen_that_goes_unused_is_no_model_call(rig):
    await rig.play(loop_of(model := Model()), "Hel\x00lo")

    assert user_texts(model.requests[0]) == ["Hello"]
    assert (await rig.record())["usage"]["loops"] == 1
    statuses = [end.get("status") for end in rig.relay.named("end llm_call")]
    assert statuses == ["unused", None] * rig.is_openbox


async def test_h9_openbox_screens_the_latest_user_text_and_haltwire_all_of_it(rig):
    await rig.rules(redact=["email"])
    agent, model = replace(AGENT, instructions=PRIVATE), Model()

    await (await rig.governed(loop_of(model))).run(agent, asking())

    assert model.requests[0].messages[0] == says("system", PRIVATE if rig.is_openbox else MASKED)


async def test_h19_every_count_is_reported_under_the_requests_model(rig):
    usage = rt.ModelUsage(1000, 100, 1100, cached_tokens=800, reasoning_tokens=40)
    governance = await rig.governance()
    model = governance.wrap_provider(Model(reply(usage=usage, model=None)))

    async with governance.run_scope():
        await model.complete(request(max_output_tokens=500))

    (row,) = await rig.read("ledger")
    assert (row["model"], row["dollars"]) == ("test-chat", Decimal("0.0018"))
    if rig.is_openbox:
        _, start, end, _ = rig.relay.events
        about = [start[name] for name in ("llm_model", "llm_provider", "max_output_tokens")]
        assert about == ["test-chat", "openai", 500]
        assert vars(usage).items() <= end["result"].items()


async def test_h19_missing_usage_is_unknown_and_not_zero(rig):
    await rig.play(loop_of(Model(reply(usage=None))))

    if rig.is_openbox:
        assert (await rig.read("receipt"))["unreported"] == 1
    else:
        assert [(row["estimated"], row["dollars"] > 0) for row in await rig.read("ledger")] == [
            (True, True)
        ]


@on_haltwire
async def test_a_result_is_masked_or_withheld_before_the_model_reads_it(rig):
    await rig.rules(rule("block", when='result.contains("salary")'), redact=["email"])
    model = Model(reply(call("mail"), call("payroll")))

    await rig.play(loop_of(model, Tools(mail={"to": "ada@example.com"}, payroll={"salary": 1})))

    masked, withheld = (message.content[0].text for message in model.requests[1].messages[-2:])
    assert masked == '{"to": "[EMAIL]"}' and withheld.startswith("haltwire withheld")


@on_haltwire
@pytest.mark.parametrize("through_the_proxy", [False, True])
async def test_agent_rts_own_provider_uses_the_cap_and_never_passes_it(
    rig, provider, through_the_proxy
):
    provider.script = Reply(output_tokens=1500)
    governance = await rig.governance(dollars=0.05)

    with pytest.raises(Exception, match=r"stopped run|run halted"):
        async with governance.run_scope("Hello"):
            address = {"base_url": f"{provider.url}/v1", "api_key": "made-up-key"}
            if through_the_proxy:
                options = package.current_run().openai_options()
                address = {name: options[name] for name in address}
            model = rt.OpenAIModelProvider(rt.OpenAIProviderSettings(**address, websocket=False))
            try:
                while True:
                    await governance.wrap_provider(model).complete(request())
            finally:
                await model.close()

    assert Decimal("0.045") < provider.bill == (await rig.record())["usage"]["dollars"] <= 0.05


@on_haltwire
async def test_an_operators_cancel_cuts_a_stream(rig):
    governed = await rig.governed(loop_of(model := Model(hang := Hang())))
    running = asyncio.create_task(governed.run_streaming(AGENT, asking(), ignore))
    await hang.reached.wait()

    await rig.haltwire.operator.cancel((await rig.get("/v1/runs"))[0]["id"])

    with pytest.raises(package.Halted, match="cancel"):
        await running
    assert hang.was_cancelled and not model.open_streams
