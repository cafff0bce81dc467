"""What the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from haltwire.wire.runs import NewRun


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    new_run: NewRun
    resume: str | None
    """A run to go on in, in place of the new one."""
    kept: frozenset[str]
    """Globs for variables that the child gets although they hold credentials."""
    as_json: bool
