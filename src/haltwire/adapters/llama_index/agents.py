"""Agents whose every tool is checked, wherever it came from and whenever it was added."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent, ToolCallResult
from llama_index.core.tools import BaseTool

from haltwire.adapters.governing import Governing
from haltwire.adapters.llama_index.llm import govern_llm
from haltwire.adapters.llama_index.tools import CheckedTool, checked
from haltwire.adapters.subclassing import Governed, subclass
from haltwire.sdk.errors import Halted, NoRun, Unreachable, refusal_in


def govern_workflow(workflow: AgentWorkflow, governing: Governing) -> None:
    for agent in workflow.agents.values():
        govern_agent(agent, governing)
    subclass(workflow, _Workflow, governing)


def govern_agent(agent: BaseWorkflowAgent, governing: Governing) -> None:
    agent.llm = govern_llm(agent.llm, governing)
    subclass(agent, _Agent, governing)


class _Workflow(Governed):
    agents: dict[str, "_Agent"]

    async def get_tools(self, agent_name: str, input_str: str | None = None) -> Sequence[BaseTool]:
        tools = await self.plain.get_tools(self, agent_name, input_str)
        # The workflow adds a tool of this name, which only picks the next agent.
        own = [t for t in tools if t.metadata.name == "handoff" and not isinstance(t, CheckedTool)]
        others = [tool for tool in tools if tool not in own]
        return [*checked(others, self.agents[agent_name].governing), *own]


class _Agent(Governed):
    async def get_tools(self, input_str: str | None = None) -> Sequence[BaseTool]:
        return checked(await self.plain.get_tools(self, input_str), self.governing)

    async def handle_tool_call_results(
        self, ctx: Any, results: list[ToolCallResult], memory: Any
    ) -> None:
        """By now each error is a text for the model. That is right only for a blocked call."""
        await self.plain.handle_tool_call_results(self, ctx, results, memory)
        for error in filter(None, (result.tool_output.exception for result in results)):
            if isinstance(refusal := refusal_in(error), Halted | Unreachable | NoRun):
                raise refusal
