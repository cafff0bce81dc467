"""From a policy as it is written to the bundle that the kernel judges by."""

from collections.abc import Iterator
from contextlib import contextmanager

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import Refused
from haltwire.kernel.globs import Globs, to_regex
from haltwire.kernel.money import usd
from haltwire.kernel.policy import Bundle
from haltwire.wire.policies import Policy


class BadField(Refused):
    """Keeps the field apart from the cause, so that a file can turn it into a line."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__("bad_request", f"In `{field}`, {cause}.")
        self.field = field
        self.cause = cause


def compile_bundle(policy: Policy) -> Bundle:
    """Raises `Refused`, naming the field."""
    gates, budget = policy.approval_policy.require_for, policy.budget
    for index, gate in enumerate(gates):
        field = f"approvalPolicy.requireFor[{index}]"
        if not (gate.tool or gate.side_effect):
            raise BadField(field, "an empty entry gates nothing. Give it a tool or a sideEffect")
        with _blaming(f"{field}.tool"):
            to_regex(gate.tool)
        with _blaming(f"{field}.sideEffect"):
            to_regex(gate.side_effect)
    with _blaming("approvalPolicy.requireFor"):
        gated_tools = Globs(gate.tool for gate in gates if gate.tool)
        gated_side_effects = Globs(gate.side_effect for gate in gates if gate.side_effect)
    return Bundle(
        name=policy.name,
        budget=Budget(usd(budget.dollars), budget.tokens, budget.loops, budget.seconds),
        allowlist=_globs("toolAllowlist", policy.tool_allowlist),
        gated_tools=gated_tools,
        gated_side_effects=gated_side_effects,
        unattended=_globs("unattended", policy.unattended),
    )


def _globs(field: str, globs: list[str]) -> Globs:
    for index, glob in enumerate(globs):
        with _blaming(f"{field}[{index}]"):
            to_regex(glob)
    with _blaming(field):
        return Globs(globs)


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadField(field, str(error)) from None
