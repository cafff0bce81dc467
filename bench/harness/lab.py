"""What a part is given: daemons on either database, and tables to fill."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from traceback import format_exc
from typing import TypeVar

from bench.harness.client import Client
from bench.harness.failure import Failure, require
from bench.harness.figures import Figure, Results
from bench.harness.rounds import Costs, Turn, take_turns
from bench.harness.server import Server, fresh_home, serving
from bench.options import SQLITE, Options
from bench.targets.haltwire import Haltwire
from bench.targets.target import Direct, Gateway, Target
from haltwire.testing import ScriptedProvider
from tests.support.postgres import MISSING, PostgresServer, find_programs

Table = Callable[[str, str, Sequence[float]], None]
"""Takes a row, a column, and a sample from each round."""

_Name = TypeVar("_Name")


class Lab:
    """Whatever is started lasts until the end of the `attempt` that it was started in."""

    def __init__(self, options: Options, results: Results, mock: Server, whole_run: ExitStack):
        self.options = options
        self.results = results
        self.direct = Gateway(Direct(), mock, mock.url)
        self.stack = AsyncExitStack()
        self.filled: dict[tuple[str, int], dict[str, str]] = {}
        """Ledgers that parts share, by their database and their number of charges."""
        self._whole_run = whole_run

    @asynccontextmanager
    async def attempt(self, subject: str) -> AsyncIterator[None]:
        """A failure in here is noted, and the run goes on."""
        outer = self.stack
        try:
            async with AsyncExitStack() as self.stack:
                yield
        except Exception as error:
            cause = error if isinstance(error, Failure) else format_exc()
            self.results.failures.append(f"{subject}: {cause}")
        finally:
            self.stack = outer

    def table(self, title: str) -> Table:
        def record(row: str, column: str, samples: Sequence[float]) -> None:
            self.results.figures.append(Figure(title, row, column, list(samples)))

        return record

    def record_step(self, title: str, row: str, database: str, cost: Costs) -> None:
        """Something that a program waits for, and does part of the work of."""
        table = self.table(title)
        if database == self.options.databases[0]:
            table(row, "Program's CPU", cost.own_cpu_ms)
            table(row, "Daemon's CPU", cost.cpu_ms)
        table(row, f"Elapsed, {database}", cost.elapsed_ms)

    async def compare(self, turns: Mapping[_Name, Turn]) -> dict[_Name, Costs]:
        return await take_turns(turns, self.options.plan.brief)

    def scaled(self, count: int) -> int:
        return max(1, count // 20) if self.options.is_quick else count

    def home(self) -> Path:
        return self.stack.enter_context(fresh_home())

    def client(self, gateway: Gateway, headers: Mapping[str, str] = {}) -> Client:
        return self.stack.enter_context(Client(gateway.server.port, headers))

    def ledger(self, database: str) -> dict[str, str]:
        """The variables that name a new, empty ledger. It lasts for the whole run."""
        variables = {"HALTWIRE_DATA_DIR": str(self._whole_run.enter_context(fresh_home()))}
        if database != SQLITE:
            variables["HALTWIRE_DATABASE_URL"] = self._postgres.url(self._postgres.new_database())
        return variables

    async def start(self, target: Target, provider: ScriptedProvider | None = None) -> Gateway:
        """In front of the mock, unless a scripted provider is given."""
        home, upstream = self.home(), provider.url if provider else self.direct.server.url
        server = await self.stack.enter_async_context(serving(target.launch(home, upstream), home))
        server.require_loopback()
        return Gateway(target, server, upstream)

    def haltwire(self, database: str = SQLITE, settings: str = "") -> Haltwire:
        """With a new ledger, and with the settings of the command line."""
        given = self.options.haltwire.varied(database, settings)
        return replace(given, env={**given.env, **self.ledger(database)})

    async def daemons(
        self, settings: str = "", provider: ScriptedProvider | None = None, **policy_file: object
    ) -> dict[str, Gateway]:
        """One on each database."""
        return {
            database: await self.start(
                self.haltwire(database, settings).with_files(policy_file, provider), provider
            )
            for database in self.options.databases
        }

    @cached_property
    def _postgres(self) -> PostgresServer:
        require(find_programs(), f"{MISSING}. Or pass --databases sqlite.")
        server = self._whole_run.enter_context(PostgresServer(syncs=True))
        self.results.versions["PostgreSQL"] = server.version()
        return server
