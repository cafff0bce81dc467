"""The options that every adapter takes, and the check of a framework's tool under them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from haltwire.sdk.current import RunHandle
from haltwire.sdk.gate import Gate, Permit, gate_of
from haltwire.sdk.portal import Pending
from haltwire.sdk.tools import PERMITTED, Tool, declared_by

Function = Callable[..., Any] | None

_PLAIN = (str, int, float, bool, list, tuple, dict, type(None))


@dataclass(frozen=True)
class Governing:
    run: RunHandle | None = None
    side_effects: Mapping[str, str] = field(default_factory=dict)

    @property
    def gate(self) -> Gate:
        return gate_of(self.run)

    def check(
        self, name: str, arguments: Mapping[str, object], function: Function = None
    ) -> Pending[Permit]:
        """If the tool's `function` is a `@haltwire.tool`, this stands for its own check.

        That one would also see what the framework adds to the model's arguments, such as its
        whole context.
        """
        if (declared := _declared(name, function)) is None:
            return self.gate.check_tool(name, arguments, self.side_effects.get(name, ""))
        parameters = declared.signature.parameters.values()
        defaults = {p.name: p.default for p in parameters if isinstance(p.default, _PLAIN)}
        arguments = {**defaults, **arguments}
        return self.gate.check_tool(
            name,
            arguments,
            self.side_effects.get(name, declared.side_effect),
            timeout=declared.timeout,
            defaults=[each for each, default in defaults.items() if arguments[each] == default],
        )


def permitted(name: str, function: Function) -> list[Tool]:
    """For `PERMITTED`, once `Governing.check` has allowed the call."""
    return [declared] if (declared := _declared(name, function)) else []


@contextmanager
def checked_already(name: str, function: Function) -> Iterator[None]:
    token = PERMITTED.set(permitted(name, function))
    try:
        yield
    finally:
        PERMITTED.reset(token)


def _declared(name: str, function: Function) -> Tool | None:
    """One that the model knows by another name is checked under both, as rules may use either."""
    found = declared_by(function) if function else None
    return found[0] if found and found[0].name == name else None
