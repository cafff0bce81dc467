"""The parts that every session shares."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from haltwire.sdk import AsyncClient
from haltwire.slack.backends.protocol import Backend
from haltwire.slack.config import Config
from haltwire.slack.governance.audit import Audit
from haltwire.slack.governance.runs import Runs
from haltwire.slack.masking import Secrets
from haltwire.slack.permissions import Permissions
from haltwire.slack.state.database import Database
from haltwire.slack.state.records import Place
from haltwire.slack.state.sessions import Sessions
from haltwire.slack.web.calls import Slack
from haltwire.slack.web.directory import Directory
from haltwire.slack.web.outbox import Outbox
from haltwire.slack.workspace import CodeHost, Sandbox


class Seats:
    """A cap on how many work at once. The rest wait in order, and are told so."""

    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)
        self._waiting = 0

    @asynccontextmanager
    async def take(self, tell_place: Callable[[int], None]) -> AsyncIterator[None]:
        if self._free.locked():
            tell_place(self._waiting + 1)
        self._waiting += 1
        try:
            await self._free.acquire()
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._free.release()


@dataclass(frozen=True, kw_only=True)
class Core:
    config: Config
    folder: Path
    clock: Callable[[], float]
    db: Database
    sessions: Sessions
    slack: Slack
    outbox: Outbox
    directory: Directory
    permissions: Permissions
    runs: Runs
    audit: Audit
    approver: AsyncClient
    """It reads and decides approvals. Unlike the agent's, its reading uses none up."""
    secrets: Secrets
    backend: Backend
    sandbox: Sandbox
    host: CodeHost | None
    seats: Seats
    sandboxes: Seats

    def whisper(self, place: Place, user: str, text: str) -> None:
        """Tell one person something, if there is anything to tell."""
        if text and user and place.channel:
            arguments = place.address | {"user": user, "text": text}
            self.outbox.call(place, "chat.postEphemeral", arguments, is_latest=False)
