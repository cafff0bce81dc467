"""What the command line lets an agent do from inside `haltwire run`.

It keeps an agent that means well from lifting its own limits. It is no defence against one that
can open the operator's files.
"""

from collections.abc import Mapping, Sequence

from haltwire.kernel.errors import Refused
from haltwire.wire.redirecting import ENCLOSING_RUN

FOR_AGENTS = frozenset(
    {
        *("run", "mcp", "demo", "init", "completion", "version", "memory", "prices show"),
        *("approvals list", "approvals show", "policy validate", "policy schema", "slack demo"),
    }
)
"""Any other command is the operator's, so that a new one is refused until it is listed."""


def is_confined(variables: Mapping[str, str]) -> bool:
    return bool(variables.get(ENCLOSING_RUN))


def check_allowed(arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    if is_confined(variables) and not FOR_AGENTS & {arguments[0], " ".join(arguments[:2])}:
        raise Refused(
            "forbidden",
            "That command is the operator's, and this process is under `haltwire run`. Ask the "
            "person who started it.",
        )
