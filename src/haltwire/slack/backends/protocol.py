"""What the core asks of an agent framework: to carry a transcript on.

A back end stores nothing and decides nothing. It shows the core each reply of the model before any
tool runs, and hands the model the results that the core gives back. Saving, approvals, step limits
and recovery from a crash are therefore written once, and a pause is only a job that ends early.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import DecodeError, json

from haltwire.slack.transcript import Entry, Reply

MAX_OUTPUT_TOKENS = 16_384
SILENCE_TIMEOUT_S = 900


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]
    """JSON Schema, not in OpenAI's strict form. The core checks the arguments."""


@dataclass(frozen=True)
class Job:
    model: str
    url: str
    """Of haltwire, without `/v1`. No request may go anywhere else."""
    token: str = field(repr=False)
    """The run's own, to be sent as the API key."""
    instructions: str
    tools: Sequence[ToolSpec]
    transcript: Sequence[Entry]
    """Every call has its result. It ends in a `Prompt` or a `Result`; prompts may be adjacent."""
    answer: Callable[[Reply], Awaitable[Mapping[str, str] | None]]
    """Takes each whole reply, the last included, and gives each call's result by the call's id.

    It may take minutes. After None, the job is over, and the model must not be called again.
    """


class ModelError(Exception):
    """A model call failed for good. haltwire refuses with 402 when a budget is spent."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class CutOff(ModelError):
    """Half an answer must not pass for a whole one."""

    def __init__(self) -> None:
        super().__init__(502, "The model's reply broke off.")


class Backend(Protocol):
    """One serves every session at once. It is built from a private folder that it may use."""

    async def carry_on(self, job: Job) -> None:
        """Call the model until `job.answer` gives None. Raises `ModelError`, or what that raises.

        It may also return after any answer, and is then given the longer transcript. Cancelling it
        ends the model call or the answer in flight, and any process that it started. Model calls
        are streamed, so that hanging up on one ends its cost too.
        """

    async def close(self) -> None: ...


def arguments_in(text: str) -> dict[str, Any]:
    """A call's arguments, as `Call` has them."""
    try:
        return json.decode(text, type=dict[str, Any])
    except (DecodeError, UnicodeError, RecursionError):
        return {}
