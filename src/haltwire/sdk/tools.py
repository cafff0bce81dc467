"""`@haltwire.tool`: a function that policy, and a person if it says so, must allow first."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from types import MethodType
from typing import Any, TypeVar, cast, overload

from haltwire.sdk.gate import Gate, Permit, gate_of
from haltwire.sdk.portal import Pending

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "_haltwire_tool"

PERMITTED: ContextVar[list["Tool"] | None] = ContextVar("haltwire.permitted", default=None)
"""A tool whose next call an adapter has checked for it."""


@dataclass(frozen=True)
class Tool:
    name: str
    side_effect: str
    timeout: float | None
    body: Callable[..., Any]
    signature: inspect.Signature

    def takes_permit(self) -> bool:
        if is_permitted := self in (permitted := PERMITTED.get() or []):
            permitted.clear()
        return is_permitted

    def check(self, gate: Gate, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Pending[Permit]:
        """Rules see every argument by its name, however it was passed."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments: dict[str, object] = {}
        defaults = []
        for name, value in bound.arguments.items():
            parameter = self.signature.parameters[name]
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments = value | arguments
            elif name not in ("self", "cls"):
                arguments[name] = value
            if value is parameter.default:
                defaults.append(name)
        return gate.check_tool(
            self.name, arguments, self.side_effect, timeout=self.timeout, defaults=defaults
        )


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *, name: str = "", side_effect: str = "write", timeout: float | None = None
) -> Callable[[Function], Function]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str = "",
    side_effect: str = "write",
    timeout: float | None = None,
) -> Function | Callable[[Function], Function]:
    """Any `side_effect` but "none" and "read" needs a person, unless policy says `unattended`.

    `timeout` is how many seconds to wait for that person.
    """

    def govern(body: Function) -> Function:
        if not callable(body) or inspect.isasyncgenfunction(body):
            raise TypeError(
                "haltwire.tool takes a function or a coroutine function, and its options by name."
            )
        declared = Tool(name or body.__name__, side_effect, timeout, body, inspect.signature(body))

        def call(*args: Any, **kwargs: Any) -> Any:
            if declared.takes_permit():
                return body(*args, **kwargs)
            with declared.check(gate_of(), args, kwargs).wait() as permit:
                permit.result = body(*args, **kwargs)
            return permit.result

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            if declared.takes_permit():
                return await body(*args, **kwargs)
            with await declared.check(gate_of(), args, kwargs) as permit:
                permit.result = await body(*args, **kwargs)
            return permit.result

        governed = wraps(body)(call_async if inspect.iscoroutinefunction(body) else call)
        setattr(governed, _MARK, declared)
        return cast(Function, governed)

    return govern if function is None else govern(function)


def declared_by(function: Callable[..., Any]) -> tuple[Tool, tuple[object, ...]] | None:
    """The tool, if `function` is no more than that, and any object that it is bound to."""
    bound: tuple[object, ...] = ()
    if isinstance(function, MethodType):
        bound, function = (function.__self__,), function.__func__
    declared: Tool | None = getattr(function, _MARK, None)
    is_bare = declared and getattr(function, "__wrapped__", None) is declared.body
    return (declared, bound) if declared and is_bare else None
