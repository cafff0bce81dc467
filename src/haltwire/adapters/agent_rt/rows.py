"""One call, as a back end sees it: a check before it, and a report after it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from agent_rt import ModelRequest, ModelResponse

Result = TypeVar("Result")


class Row(ABC):
    @abstractmethod
    async def check(self) -> None:
        """It can wait for a person, and raises if the call may not go ahead."""

    @abstractmethod
    def report(self, error: BaseException | None) -> None:
        """Called once, even after a refusal. It never raises and never waits."""

    def bound(self) -> AbstractContextManager[object]:
        """Inside this, I/O belongs to the call. It must not span a `yield`."""
        return nullcontext()


class ToolRow(Row):
    result: object = None


class ModelRow(Row):
    request: ModelRequest
    """After `check`, what may be sent."""
    response: ModelResponse | None = None

    async def wait(self, work: Awaitable[Result]) -> Result:
        """Await the provider."""
        return await work

    def saw(self, text: str) -> None:
        """Note a piece of a streamed reply."""
