"""Run agents under OpenBox's published clients: a scene to a line in, what happened to a line out.

It runs in an environment of its own, which has those clients and nothing of haltwire's.
"""

import asyncio
import json
import sys
import urllib.request
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.types import Command
from openbox_core.adapters.base import CoreAdapter
from openbox_core.approvals import ApprovalPoller
from openbox_core.client import EvaluationClient
from openbox_core.config import OpenBoxConfig
from openbox_core.context import ContextStore, activity_scope
from openbox_core.contracts import events
from openbox_core.contracts.context import ActivityContext
from openbox_core.runtime import OpenBoxRuntime
from openbox_langchain import create_openbox_langchain_middleware
from openbox_langgraph import create_openbox_graph_handler

POLL_S = 0.05
USAGE = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}


class Scene:
    """A model that asks for `work` once, and the tool of that name."""

    prompt, earlier, reply, model_url = "Hello", "", "Done.", ""
    follow_up = ""
    """A user's message that the tool adds."""
    error = ""
    """What the tool raises, and the agent shows its model."""

    def __init__(self, options, arguments=None, **given):
        self.options, self.arguments = options, arguments or {}
        self.prompts, self.worked = [], 0
        vars(self).update(given)

    def answer(self, messages):
        self.prompts.append(" / ".join(m.content for m in messages if m.type == "human"))
        if self.model_url:
            urllib.request.urlopen(self.model_url).close()
        call = {"name": "work", "args": self.arguments, "id": "call-1"}
        return AIMessage(
            "Finished.",
            tool_calls=[call] if len(self.prompts) == 1 else [],
            usage_metadata=USAGE,
            response_metadata={"model_name": "test-chat"},
        )

    def work(self, url: str = "", path: str = "", to: str = ""):
        """Do some work."""
        if url:
            urllib.request.urlopen(url).close()
        if path:
            Path(path).write_text("written")
        self.worked += 1
        if self.error:
            raise ValueError(self.error)
        if self.follow_up:
            done = ToolMessage(self.reply, tool_call_id="call-1")
            return Command(update={"messages": [done, HumanMessage(self.follow_up)]})
        return self.reply

    def agent(self, *middleware):
        scene = self

        class Model(BaseChatModel):
            _llm_type: str = "scripted"

            def bind_tools(self, tools, **_):
                return self

            def _generate(self, messages, stop=None, run_manager=None, **_):
                return ChatResult(generations=[ChatGeneration(message=scene.answer(messages))])

        if self.error:
            middleware = ToolRetryMiddleware(max_retries=0), *middleware
        tools = [StructuredTool.from_function(self.work)]
        return create_agent(Model(), tools, middleware=middleware)

    @property
    def input(self):
        turns = [("user", self.earlier), ("assistant", "Noted.")] if self.earlier else []
        turns.append(("user", self.prompt))
        return {"messages": [{"role": role, "content": content} for role, content in turns]}


async def langchain(scene):
    middleware = create_openbox_langchain_middleware(
        **scene.options, approval_poll_interval_seconds=POLL_S
    )
    try:
        await scene.agent(middleware).ainvoke(scene.input)
    finally:
        await middleware.aclose()


async def langgraph(scene):
    polling = {"enabled": True, "poll_interval_ms": POLL_S * 1000}
    handler = create_openbox_graph_handler(scene.agent(), **scene.options, hitl=polling)
    try:
        await handler.ainvoke(scene.input, config={"configurable": {"thread_id": "thread"}})
    finally:
        # A tool's thread may still be asking, and would fail open if its socket were closed.
        await asyncio.get_running_loop().shutdown_default_executor()
        await handler._core_runtime.aclose()  # Hooks are process-wide, and it has no `close`.


async def core(scene):
    """The same two model calls and one tool, with the events written out."""
    config = OpenBoxConfig.resolve(**scene.options)
    client = EvaluationClient(config.api_url, config.api_key, identity=config.load_identity())
    adapter = CoreAdapter(ApprovalPoller(client, poll_interval_seconds=POLL_S))
    runtime = OpenBoxRuntime(config, adapter, client=client, context_store=ContextStore())
    run = {"workflow_id": "flow", "run_id": "run", "workflow_type": "Support"}

    async def act(id, type, input, body):
        about = run | {"activity_id": id, "activity_type": type}
        start = events.activity_started(**about, activity_input=[input])
        if guardrails := (await runtime.aevaluate_lifecycle(start)).guardrails:
            (input,) = guardrails.redacted_input
        with activity_scope(ActivityContext(**about), store=runtime.context_store):
            result = await asyncio.to_thread(body, **input)
        await runtime.aevaluate_lifecycle(events.activity_completed(**about, result=result))

    def model(prompt):
        scene.prompts.append(prompt)
        return {"llm_model": "test-chat", **USAGE}

    runtime.install_instrumentation()
    try:
        await client.avalidate_api_key()
        await runtime.aevaluate_lifecycle(events.workflow_started(**run))
        await act("run-pre", "llm_call", {"prompt": scene.prompt}, model)
        await act("tool", "work", scene.arguments, scene.work)
        await act("model", "llm_call", {"prompt": scene.prompt}, model)
        await runtime.aevaluate_lifecycle(events.workflow_completed(**run))
    finally:
        await runtime.aclose()


for line in sys.stdin:
    given = json.loads(line)
    client = {"core": core, "langchain": langchain, "langgraph": langgraph}[given.pop("client")]
    scene, error = Scene(**given), None
    try:
        asyncio.run(client(scene))
    except Exception as raised:
        error = raised
    outcome = {"error": error and type(error).__name__, "message": str(error)}
    print(json.dumps(outcome | {"prompts": scene.prompts, "worked": scene.worked}), flush=True)
