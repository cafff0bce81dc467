"""A script for `ScriptedProvider` that plays the Slack agent's two models, on any framework."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from haltwire.testing.script import RawReply, Received, Reply, ToolCall

Step = str | ToolCall | Sequence[ToolCall] | Reply | RawReply
ROUTERS_TOOL = "create_code_channel"


def call(tool: str, /, **arguments: object) -> ToolCall:
    return ToolCall(tool, arguments)


class Screenplay:
    """Each request takes the next step of its part. A router with none left starts a session."""

    def __init__(self, *steps: Step) -> None:
        self.router: deque[Step] = deque()
        self.agent: deque[Step] = deque(steps)
        self.routed: list[Received] = []
        self.heard: list[Received] = []
        """The requests that the agent's part was played to."""

    def __call__(self, request: Received) -> Reply | RawReply:
        offered = [tool.get("function", tool)["name"] for tool in request.json.get("tools", ())]
        names = {name.rpartition("__")[2]: name for name in offered}  # MCP adds a prefix.
        if ROUTERS_TOOL in names:
            self.routed.append(request)
            step = self.router.popleft() if self.router else call(ROUTERS_TOOL, title="The task")
        else:
            self.heard.append(request)
            step = self.next_step(request)
        if isinstance(step, RawReply):
            return step
        if not isinstance(step, Reply):
            step = Reply(step) if isinstance(step, str) else Reply("", tool_call=step)
        calls = [replace(each, name=names.get(each.name, each.name)) for each in step.tool_calls]
        return replace(step, tool_call=calls)

    def next_step(self, request: Received) -> Step:
        return self.agent.popleft() if self.agent else "The script has ended."
