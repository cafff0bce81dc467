"""The run that code is inside. Each task and thread has its own."""

import os
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from haltwire.sdk.errors import Halted, NoRun
from haltwire.sdk.portal import Facade
from haltwire.sdk.session import Session

if TYPE_CHECKING:
    from haltwire.sdk.runs import AsyncRun, Run

CURRENT: "ContextVar[Run | AsyncRun | None]" = ContextVar("haltwire.run", default=None)


class RunHandle(Facade[Session]):
    """What of a run needs no waiting."""

    @property
    def id(self) -> str:
        return self._core.id

    @property
    def name(self) -> str:
        return self._core.name

    @property
    def halted(self) -> Halted | None:
        """The halt that this run has met, even if something caught it."""
        return self._core.halt

    def openai_options(self) -> dict[str, Any]:
        """For `openai.OpenAI(**options)`, or its async twin, to call through the proxy."""
        return self._client_options("openai", "/v1")

    def anthropic_options(self) -> dict[str, Any]:
        """For `anthropic.Anthropic(**options)`, or its async twin, to call through the proxy."""
        return self._client_options("anthropic", "")

    def _client_options(self, provider: str, version: str) -> dict[str, Any]:
        address, token = self._core.proxy()
        is_keyed = provider in self._core.keyed_providers
        own_key = "" if is_keyed else os.environ.get(f"{provider.upper()}_API_KEY")
        return {
            "base_url": address + version,
            "api_key": own_key or token,
            "default_headers": {"X-Haltwire-Key": token},
        }

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id!r}>"


def current_run() -> "Run | AsyncRun | None":
    return CURRENT.get()


def session_of(run: RunHandle | None = None) -> Session:
    if (run := run or CURRENT.get()) is None:
        raise NoRun(
            "This is governed by haltwire, and no run is current, so it did not go ahead. Call it "
            "inside `with haltwire.run(...)`. A thread needs `contextvars.copy_context().run`."
        )
    return run._core
