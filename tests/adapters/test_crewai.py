"""What is CrewAI's own: blocking calls, threads, delegation, and the models it makes itself."""

import asyncio
import json

import pytest
from crewai import LLM, Crew, Process, Task
from crewai.hooks import clear_all_global_hooks
from pydantic import BaseModel

from haltwire import ApiError, Halted
from haltwire.adapters.crewai import govern
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.crewai import agent_of, crew_of, model
from tests.support import guarding
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import rule, tool_calls

pytestmark = on_sqlite

NO_RM = rule("block", tool="shell", when='args.command == "rm"', reason="Keep the files.")


class Verdict(BaseModel):
    word: str


def asks(*commands):
    return [Reply("", tool_call=guarding.shell(command)) for command in commands]


async def test_a_single_agent_that_blocks_is_governed(client, haltwire, provider, shell):
    await guarding.govern(haltwire, NO_RM)
    provider.script = [*asks("rm", "ls"), Reply("Done.", input_tokens=90, cache_read_tokens=50)]
    agent = govern(agent_of(model(provider.url), shell))

    async with client.run(id="job"):
        assert (await asyncio.to_thread(agent.kickoff, "Tidy up.")).raw == "Done."

    assert shell.ran == ["ls"]
    assert (await haltwire.usage("job"))["dollars"] == provider.bill
    assert agent.llm.get_token_usage_summary().successful_requests == 3


@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
async def test_anthropic_is_sent_nothing_unmasked_and_its_cache_is_charged(
    client, haltwire, provider, shell, stream
):
    await guarding.govern(haltwire, redact=["email"])
    cached = Reply("Done.", input_tokens=90, cache_read_tokens=50, cache_write_tokens=30)
    provider.script = [*asks("ls"), cached]
    llm = LLM("test-msg", provider="anthropic", base_url=provider.url, api_key="k", stream=stream)

    async with client.run(id="job"):
        await govern(crew_of(agent_of(llm, shell), "Write to ada@example.com.")).akickoff()

    assert (shell.ran, (await haltwire.usage("job"))["dollars"]) == (["ls"], provider.bill)
    assert not any(b"@example.com" in call.body for call in provider.calls)


async def test_a_copy_of_a_crew_is_halted_and_not_retried(client, provider, shell):
    provider.script = asks("ls", "pwd")
    crew = govern(crew_of(agent_of(model(provider.url), shell))).copy()

    async with client.run(loops=1):
        with pytest.raises(Halted) as halt:
            await asyncio.to_thread(crew.kickoff)

    assert (halt.value.reason, len(provider.calls)) == ("loop_budget_exceeded", 1)


async def test_a_manager_and_the_agent_that_it_delegates_to_are_both_governed(
    client, haltwire, provider, shell
):
    order = {"task": "List.", "context": "None.", "coworker": "Tidier"}
    delegation = Reply("", tool_call=ToolCall("delegate_work_to_coworker", order))
    provider.script = [delegation, *asks("ls"), Reply("Listed."), Reply("Done.")]
    crew = Crew(
        agents=[agent_of(model(provider.url), shell)],
        tasks=[Task(description="Tidy up.", expected_output="A word.")],
        process=Process.hierarchical,
        manager_llm=model(provider.url),
    )

    async with client.run(id="job"):
        assert (await govern(crew).kickoff_async()).raw == "Done."

    assert await tool_calls(haltwire, "job", "tool") == [("delegate_work_to_coworker",), ("shell",)]
    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_an_agent_that_writes_its_tool_calls_as_text_is_told_of_a_block(
    client, haltwire, provider, shell
):
    class Wordy(type(model(provider.url))):
        def supports_function_calling(self):
            return False

    await guarding.govern(haltwire, NO_RM)
    action = f"Thought: So.\nAction: shell\nAction Input: {json.dumps({'command': 'rm'})}"
    provider.script = [Reply(action), Reply("Final Answer: No.")]
    llm = Wordy(model="test-chat", base_url=f"{provider.url}/v1", api_key="made-up-key")

    async with client.run():
        await govern(crew_of(agent_of(llm, shell))).akickoff()

    assert shell.ran == []
    assert b"Keep the files." in provider.calls[-1].body


async def test_the_repair_of_a_tasks_json_is_charged(client, haltwire, provider):
    provider.script = Reply('{"word": "yes"}')
    crew = govern(crew_of(agent_of(model(provider.url))))
    (task,) = crew.tasks
    converter = task.converter_cls(
        text="Yes.", llm=task.agent.llm, model=Verdict, instructions="Make it JSON."
    )

    async with client.run(id="job"):
        assert json.loads(await asyncio.to_thread(converter.to_json)) == {"word": "yes"}

    assert (await haltwire.usage("job"))["dollars"] == provider.bill > 0


async def test_a_model_that_was_left_ungoverned_is_refused_inside_a_run_and_only_there(
    client, provider
):
    clear_all_global_hooks()
    forgotten = model(provider.url)
    govern(model(provider.url))

    async with client.run():
        with pytest.raises(ApiError, match="outside the run's budget"):
            await asyncio.to_thread(forgotten.call, "Hello.")

    assert provider.calls == []
    assert await asyncio.to_thread(forgotten.call, "Hello.") == "ok"


async def test_a_guardrails_model_and_a_task_on_its_own_thread_are_charged(
    client, haltwire, provider
):
    provider.script = Reply('{"valid": true, "feedback": null}')
    agent = agent_of(model(provider.url))
    crew = govern(crew_of(agent, guardrail="It must be short.", async_execution=True))

    async with client.run(id="job"):
        await asyncio.to_thread(crew.kickoff)

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"]) == (2, provider.bill)


async def test_functions_that_an_llm_calls_itself_are_checked(client, haltwire, provider, shell):
    await guarding.govern(haltwire, NO_RM)
    provider.script = asks("rm", "ls")
    llm = govern(model(provider.url))

    async with client.run():
        refused = await asyncio.to_thread(llm.call, "Go.", available_functions={"shell": shell})
        await asyncio.to_thread(llm.call, "Go.", available_functions={"shell": shell})

    assert "Keep the files." in refused
    assert shell.ran == ["ls"]


async def test_a_cancel_hangs_up_on_an_awaited_stream(client, haltwire, provider):
    provider.script = Reply(output_tokens=10_000, gap_s=0.02)

    with pytest.raises(Halted):
        async with client.run(id="job"):
            working = asyncio.create_task(govern(model(provider.url, stream=True)).acall("Go."))
            await until(lambda: provider.bill)
            await haltwire.cancel("job")
            await working

    await until(lambda: not provider.calls[0].is_open)


async def test_a_hosted_tool_is_refused(client, provider):
    llm = govern(model(provider.url, api="responses", builtin_tools=["web_search"]))

    with pytest.raises(ApiError, match="web_search"):
        async with client.run():
            await llm.acall("Look it up.")

    assert provider.calls == []
