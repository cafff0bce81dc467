"""The server that governs the child: the daemon at HALTWIRE_URL, or else one in this process."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from haltwire.cli.context import daemon_url
from haltwire.cli.ledger import open_ledger
from haltwire.cli.remote import Remote, key_in
from haltwire.kernel.money import to_dollars
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import DEFAULT_BUDGET, Settings, load_settings
from haltwire.wire.approvals import Approval
from haltwire.wire.fields import Budget
from haltwire.wire.receipts import Receipt
from haltwire.wire.runs import NewRun, Run, RunEnding, RunToken, run_path

Shape = TypeVar("Shape")

ADVICE = "Set HALTWIRE_KEY to an agent's key for the daemon at HALTWIRE_URL."


@dataclass(frozen=True)
class Service:
    remote: Remote
    settings: Settings
    is_embedded: bool = False

    async def open(self, new: NewRun) -> Run:
        new.budget = budget = new.budget or Budget()
        usual_nanos = self.settings.default_budget.nanos or DEFAULT_BUDGET.nanos
        budget.dollars = budget.dollars or to_dollars(usual_nanos)
        return await self._ask(Run, "/v1/runs", new)

    def whole_id(self, text: str) -> str:
        """A ledger at hand can complete the first characters of one."""
        if not self.is_embedded:
            return text.encode(errors="replace").decode()  # An argument need not be UTF-8.
        with open_ledger(self.settings) as ledger:
            return ledger.find_run(text).id

    async def resume(self, run_id: str) -> Run:
        return await self._ask(Run, run_path(run_id, "/resume"), {})

    async def token(self, run_id: str) -> RunToken:
        return await self._ask(RunToken, run_path(run_id, "/tokens"), {})

    async def run(self, run_id: str) -> Run:
        return await self._ask(Run, run_path(run_id))

    async def pending_approvals(self) -> list[Approval]:
        return await self._ask(list[Approval], "/v1/approvals?status=pending")

    async def finish(self, run_id: str, ending: RunEnding) -> Run:
        return await self._ask(Run, run_path(run_id, "/finish"), ending)

    async def receipt(self, run_id: str) -> Receipt:
        return await self._ask(Receipt, run_path(run_id, "/receipt"))

    def using(self, token: str) -> "Service":
        return replace(self, remote=Remote(self.remote.url, token, ADVICE))

    async def _ask(self, shape: type[Shape], path: str, body: object = None) -> Shape:
        return await asyncio.to_thread(self.remote.request, shape, path, body)


@asynccontextmanager
async def open_service(variables: Mapping[str, str]) -> AsyncIterator[Service]:
    """It takes nothing from the working directory, which may be a stranger's checkout."""
    env = Environment(variables)
    if url := daemon_url(env):
        yield Service(Remote(url, key_in(env), ADVICE), load_settings(env))
        return
    from haltwire.server.embedded import embedded, settings_for_agent

    settings = settings_for_agent(env)
    async with embedded(settings) as server:
        yield Service(Remote(server.url, server.operator_token, ADVICE), settings, is_embedded=True)
