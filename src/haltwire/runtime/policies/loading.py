"""Keep the ledger's bundles and teams in step with the policy file."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from msgspec import json
from msgspec.structs import replace

from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.configuring import PutPolicy, PutTeam
from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import usd
from haltwire.kernel.registry import Team
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.runtime.settings import Settings
from haltwire.store.store import Store
from haltwire.threads import in_thread
from haltwire.wire import policies as wire

log = logging.getLogger(__name__)


def put_policy(caller: Caller, policy: wire.Policy) -> PutPolicy:
    """Raises `Refused` for a bundle that could not be enforced."""
    compile_bundle(policy)
    spec = replace(policy, created_at=None, updated_at=None)
    return PutPolicy(caller, policy.name, json.encode(spec).decode())


def put_team(caller: Caller, team: wire.Team) -> PutTeam:
    return PutTeam(caller, Team(team.name, usd(team.daily_dollars), usd(team.monthly_dollars)))


def configured_file(settings: Settings) -> wire.PolicyFile:
    """Empty if there is none, and none was named."""
    if not (settings.policy_file_is_named or settings.policy_file.exists()):
        return wire.PolicyFile(1)
    from haltwire.runtime.policies.file import read_policy_file

    return read_policy_file(settings.policy_file)


def commands_for(file: wire.PolicyFile) -> list[Command[object]]:
    """What the file has dropped stays in the ledger: runs may still be under it."""
    return [
        *(put_policy(OPERATOR, policy) for policy in file.policies),
        *(put_team(OPERATOR, team) for team in file.teams),
    ]


class PolicyWatch:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        reload_providers: Callable[[wire.PolicyFile], Awaitable[None]],
    ) -> None:
        self._reload_providers = reload_providers
        self._settings = settings
        self._store = store
        self.listeners: list[Callable[[wire.PolicyFile], None]] = []
        """Told of each reload, for the sections that are not kept in the ledger."""
        self._loaded = self._seen = self._stamp()

    async def look(self) -> None:
        """Load a change once it has stood for one look, so as not to read half of a save."""
        earlier, self._seen = self._seen, self._stamp()
        if self._seen != earlier or self._seen == self._loaded:
            return
        try:
            file = await in_thread(configured_file, self._settings)
            await self._reload_providers(file)
        except SetupError as error:
            log.error(
                "The policy file was not reloaded, and the old rules stay in force: %s", error
            )
        else:
            commands = await in_thread(commands_for, file)
            await asyncio.gather(*map(self._store.submit, commands))
            for listener in self.listeners:
                listener(file)
            log.info("Reloaded %s", self._settings.policy_file)
        self._loaded = earlier

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._settings.policy_file.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
