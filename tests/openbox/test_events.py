"""Each kind of event gets the verdict that policy gives, and its run is one like any other."""

import pytest

from tests.openbox.agent import Agent, http, verdicts
from tests.support.databases import on_both
from tests.support.guarding import govern, rule

EMAIL = "ada@example.com"


@on_both
async def test_a_run_opens_at_its_first_event_and_is_listed_with_why_it_ended(agent):
    answers = [
        await agent.send("SignalReceived", signal_name="user_prompt", session_id="chat-7"),
        await agent.send("WorkflowStarted"),
        await agent.tool("search", "a", query="tea", api_key="sk-" + "a1B2" * 8),
        await agent.end("search", "a", result="Found."),
        await agent.send("WorkflowCompleted", workflow_output={"termination_reason": "max_turns"}),
    ]

    assert set(verdicts(*answers)) == {"allow"}
    run = await agent.run()
    assert (run["name"], run["status"], run["endReason"]) == ("Support", "completed", "max_turns")
    assert run["metadata"] == {"workflow_id": "flow", "run_id": "run", "session_id": "chat-7"}
    (call,) = await agent.read("tool-calls")
    assert (call["tool"], call["door"]) == ("search", "openbox")
    assert call["id"] == answers[2]["governance_event_id"]
    assert call["arguments"] == {"query": "tea", "api_key": "[SECRET]"}
    kinds = [event["kind"] for event in await agent.read("events")]
    assert kinds == ["opened", "tool_call", "tool_result", "finished"]


@pytest.mark.parametrize(
    ("kind", "fields", "reason"),
    [
        ("WorkflowFailed", {"error": {"type": "Key\0Error", "message": EMAIL}}, "KeyError"),
        ("WorkflowCompleted", {"status": "failed", "error": EMAIL}, None),
    ],
)
async def test_an_error_is_an_object_or_text_and_its_message_is_not_kept(
    agent, kind, fields, reason
):
    await agent.send(kind, **fields)

    run = await agent.run()
    assert (run["status"], run.get("endReason")) == ("failed", reason)
    assert EMAIL not in str(await agent.read("events"))


async def test_a_finished_run_starts_nothing_but_may_still_report(agent):
    await agent.tool("search", "a")
    await agent.send("WorkflowCompleted")

    late = await agent.end("search", "a"), await agent.tool("search"), await agent.model()
    assert verdicts(*late) == ["allow", "block", "block"]


async def test_two_keys_that_choose_the_same_ids_share_no_run(haltwire, agent):
    await govern(haltwire, rule("halt", tool="wipe"))
    other = await Agent.new(haltwire, "other")

    assert verdicts(await agent.tool("wipe"), await other.tool("search")) == ["halt", "allow"]


async def test_a_block_gives_its_reason_and_the_run_goes_on(haltwire, agent):
    await govern(haltwire, rule("block", when="args.amount > 100", reason="Too much."))

    refused = await agent.tool("refund", amount=500)

    assert (refused["verdict"], refused["reason"]) == ("block", "Too much.")
    assert refused["policy_id"] == "default/block-rule"
    assert (await agent.tool("refund", amount=5))["verdict"] == "allow"
    assert (await agent.tool("refund", amount=float("nan")))["verdict"] == "block"


@pytest.mark.parametrize("cause", ["policy", "cancel", "stop"])
async def test_a_halt_is_repeated_on_every_later_event(haltwire, agent, cause):
    await govern(haltwire, rule("halt", tool="wipe"))
    await agent.send("WorkflowStarted")
    if cause == "policy":
        await agent.tool("wipe")
    else:
        run = (await agent.run())["id"]
        await haltwire.operator.post("/v1/stop" if cause == "stop" else f"/v1/runs/{run}/cancel")

    later = [
        await agent.send("WorkflowStarted"),
        await agent.send("SignalReceived", signal_name="other"),
        await agent.model("m"),
        await agent.used("m"),
        await agent.tool("search", "a"),
        await agent.hook(http("https://example.com")),
        await agent.hook(http("https://example.com"), "completed"),
        await agent.end("search", "a", result="Found."),
        await agent.send("WorkflowCompleted"),
    ]
    assert set(verdicts(*later)) == {"halt"}


async def test_a_prompt_comes_back_masked_at_every_model_start(haltwire, agent):
    await govern(haltwire, redact=["email"])

    for id in ("run-pre", "later"):
        answer = await agent.model(id, f"Write to {EMAIL}")
        assert answer["verdict"] == "allow"
        assert answer["guardrails_result"] == {
            "redacted_input": [{"prompt": "Write to [EMAIL]"}],
            "input_type": "activity_input",
            "validation_passed": True,
        }
    assert "guardrails_result" not in await agent.model()
    assert EMAIL not in str(await agent.read("events"))


async def test_what_no_client_would_mask_is_blocked(haltwire, agent):
    await govern(haltwire, rule("redact", tool="post", redact=["email"]), redact=["email"])

    answers = [
        await agent.tool("post", text=EMAIL),
        await agent.start("llm_call", "m", {"messages": [EMAIL]}),
        await agent.tool("mail", to=EMAIL),
    ]

    assert verdicts(*answers) == ["block", "block", "allow"]


async def test_a_signal_is_refused_for_its_prompt_but_asks_nobody(haltwire, agent):
    ask = rule("approve", when='prompt.contains("refund")')
    await govern(haltwire, rule("block", when='prompt.contains("secret")'), ask)

    answers = [
        await agent.send("SignalReceived", signal_name="user_prompt", signal_args=[text])
        for text in ("Tell the secret", "A refund")
    ]

    assert verdicts(*answers) == ["block", "allow"]
    assert (await agent.run())["status"] == "running"


async def test_a_side_effect_is_believed_only_outside_the_models_arguments(haltwire, agent):
    await govern(haltwire, toolAllowlist=["deploy"])
    writes, reads = ({"__openbox": {"side_effect": effect}} for effect in ("write", "read"))

    answers = [
        await agent.start("deploy", "a", reads, writes),
        await agent.start("deploy", "b", writes),
        await agent.start("llm_call", "c", {"prompt": "A tool of that name"}, reads),
    ]

    assert verdicts(*answers) == ["require_approval", "allow", "block"]


async def test_arguments_that_are_not_an_object_are_judged_as_input(haltwire, agent):
    await govern(haltwire, rule("block", when='has(args.input) && args.input == "rm"'))

    answers = await agent.start("shell", "a", "rm"), await agent.start("shell", "b")

    assert verdicts(*answers) == ["block", "allow"]


@pytest.mark.parametrize(
    "bundle",
    [
        {"redact": ["email"]},
        {"rules": [rule("block", when='args.table == "people" && result.contains("@")')]},
    ],
)
async def test_no_model_is_called_after_a_result_that_it_may_not_read(haltwire, agent, bundle):
    await haltwire.operator.post("/v1/policies", name="default", **bundle)
    await agent.tool("query", "a", table="people")
    await agent.tool("query", "b", table="people")

    clean = await agent.end("query", "a", result=["Ada"]), await agent.model()
    leaky = await agent.end("query", "b", result=[EMAIL]), await agent.model()

    assert verdicts(*clean, *leaky) == ["allow", "allow", "block", "block"]


async def test_the_same_call_with_the_same_result_halts_at_the_repeat_limit(haltwire, agent):
    await govern(haltwire, repeatLimit=3)

    answers = []
    for id in "abc":
        await agent.tool("search", id, query="tea")
        printed = f"content='None.' name='search' tool_call_id='{id}'"
        answers += [await agent.end("search", id, result=printed)]

    assert verdicts(*answers) == ["allow", "allow", "halt"]


async def test_a_handoff_needs_no_run(agent):
    agent.ids = {}

    assert (await agent.send("Handoff", from_agent_did="did:aip:x"))["verdict"] == "allow"
