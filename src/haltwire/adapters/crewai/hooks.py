"""The hooks around each tool, and one that lets no ungoverned model spend inside a run.

CrewAI's hooks are the whole process's. These do nothing for an ungoverned agent outside a run.
CrewAI ignores a hook's errors, and retries an agent's, unless they are `HookAborted`.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from crewai.hooks import LLMCallHookContext, ToolCallHookContext
from crewai.hooks.dispatch import HookAborted, InterceptionPoint, get_hooks, register

from haltwire.adapters.governing import Governing, checked_already
from haltwire.adapters.subclassing import Governed
from haltwire.sdk.current import current_run
from haltwire.sdk.errors import Blocked, HaltwireError, unsent
from haltwire.sdk.gate import Permit


class _Check(NamedTuple):
    arguments: object
    """The very object, by which the hook after a call knows it."""
    outcome: Permit | Exception
    during: ExitStack


_CHECKS: ContextVar[tuple[_Check, ...]] = ContextVar("haltwire.crewai", default=())
"""The tool calls under way. One that delegates has others inside it."""


def install() -> None:
    for point, hook in (
        (InterceptionPoint.PRE_MODEL_CALL, _before_model),
        (InterceptionPoint.PRE_TOOL_CALL, _before_tool),
        (InterceptionPoint.POST_TOOL_CALL, _after_tool),
    ):
        if hook not in get_hooks(point):
            register(point, hook)


@contextmanager
def aborting() -> Iterator[None]:
    """A refusal becomes a `HookAborted` too, and is still caught as what it was."""
    try:
        yield
    except HookAborted:
        raise
    except HaltwireError as refusal:
        kind = type(refusal)
        both = type(kind.__name__, (kind, HookAborted), {"__module__": __name__})(str(refusal))
        vars(both).update(vars(refusal), source="haltwire")
        raise both from refusal


def _before_model(context: LLMCallHookContext) -> None:
    if current_run() and not isinstance(context.llm, Governed):
        name = getattr(context.llm, "model", context.llm)
        problem = (
            f"CrewAI would have called {name!r} outside the run's budget. Give whatever uses "
            "that model, such as a planner or a memory, `govern(LLM(...))`."
        )
        with aborting():
            raise unsent(problem)


def _before_tool(context: ToolCallHookContext) -> bool | None:
    llm = getattr(context.agent, "llm", None)
    if not isinstance(llm, Governed) and not current_run():
        return None
    governing = llm.governing if isinstance(llm, Governed) else Governing()
    outcome: Permit | Exception
    during = ExitStack()
    try:
        name, function = context.tool_name, _function_of(context.tool)
        outcome = governing.check(name, context.tool_input, function).wait()
        during.enter_context(checked_already(name, function))
    except Exception as error:  # Whatever it is, CrewAI would go on to run the tool.
        outcome = error
    _CHECKS.set((*_CHECKS.get(), _Check(context.tool_input, outcome, during)))
    return None if isinstance(outcome, Permit) else False


def _after_tool(context: ToolCallHookContext) -> str | None:
    """CrewAI calls this for a refused tool too, and gives the model what it returns."""
    if not (checks := _CHECKS.get()) or checks[-1].arguments is not context.tool_input:
        return None
    _CHECKS.set(checks[:-1])
    _, outcome, during = checks[-1]
    during.close()
    if isinstance(outcome, Blocked):
        return str(outcome)
    if isinstance(outcome, Exception):
        with aborting():
            raise outcome if isinstance(outcome, HaltwireError) else HookAborted(repr(outcome))
    outcome.report(context.tool_result)
    return None


def _function_of(tool: object) -> Any:
    """A function under CrewAI's `@tool`, or the `_run` of a tool that is a class."""
    run = getattr(tool, "func", None)
    return getattr(getattr(run, "__self__", None), "func", run)
