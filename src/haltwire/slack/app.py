"""Put the agent together, and keep it running for as long as a block lasts."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from haltwire.sdk import AsyncClient
from haltwire.slack.backends import FRAMEWORKS, load_backend
from haltwire.slack.config import Config
from haltwire.slack.core import Core, Seats
from haltwire.slack.governance.audit import Audit
from haltwire.slack.governance.runs import Runs
from haltwire.slack.inbound.dispatch import Dispatcher
from haltwire.slack.inbound.intake import Intake
from haltwire.slack.inbound.listeners import register
from haltwire.slack.inbound.stops import Stops
from haltwire.slack.masking import Secrets
from haltwire.slack.permissions import Permissions
from haltwire.slack.state.database import open_database
from haltwire.slack.state.sessions import Sessions
from haltwire.slack.tasks import Tasks, log
from haltwire.slack.transport import Credentials, Transport, open_transport
from haltwire.slack.turns.workers import Workers
from haltwire.slack.upkeep import Upkeep
from haltwire.slack.web.calls import Slack
from haltwire.slack.web.directory import Directory
from haltwire.slack.web.outbox import Outbox
from haltwire.slack.workspace import Bubblewrap, CodeHost, Sandbox, Unsandboxed


@dataclass(frozen=True, kw_only=True)
class Setup:
    config: Config
    credentials: Credentials
    folder: Path
    client: AsyncClient
    """It opens the runs."""
    approver: AsyncClient
    """With an approver's key or the operator's, and then it can be `client` itself."""
    code_host: CodeHost | None = None
    secrets: Sequence[str] = field(default=(), repr=False)
    """To be masked wherever they turn up, besides Slack's own."""
    host: str = "127.0.0.1"
    port: int | None = None
    clock: Callable[[], float] = time.time


@dataclass(frozen=True)
class Agent:
    url: str | None
    """Where it listens, if it does."""
    core: Core
    upkeep: Upkeep


@asynccontextmanager
async def running(setup: Setup) -> AsyncIterator[Agent]:
    """Leaving the block ends commands and model calls, and the next start takes their turns up."""
    config = setup.config
    async with AsyncExitStack() as stack:
        transport = open_transport(
            setup.credentials,
            setup.folder,
            workspaces=config.access.workspaces,
            code_channels=config.surface != "thread",
        )
        core = await _core(setup, stack, connection := await stack.enter_async_context(transport))
        if problem := await core.sandbox.probe():
            log.warning("No command will be run. %s", problem)
        workers, timers = Workers(core), Tasks()
        stops = Stops(core, workers)
        intake = Intake(core, stops, Dispatcher(core, workers, stops).handle)
        upkeep = Upkeep(core, workers, intake)
        for part in (core.directory, core.outbox, core.audit, workers, stops, intake, timers):
            stack.push_async_callback(part.close)
        core.outbox.start()
        core.audit.start()
        intake.start()  # First, so that a stop that came before a crash still holds.
        timers.ensure("upkeep", upkeep.sweep_for_ever)
        listeners = partial(register, core, intake)
        serving = connection.serving(
            listeners,
            host=setup.host,
            port=setup.port,
            trouble=lambda: core.audit.outage and "haltwire does not answer, or refuses the app.",
        )
        yield Agent(await stack.enter_async_context(serving), core, upkeep)


def sandbox_for(config: Config) -> Sandbox:
    return Unsandboxed() if config.sandbox == "unsandboxed" else Bubblewrap()


async def _core(setup: Setup, stack: AsyncExitStack, transport: Transport) -> Core:
    config, clock, framework = setup.config, setup.clock, FRAMEWORKS[setup.config.backend]
    # A model of the operator's choice may be at a provider that lacks the default router's.
    router_model = config.router_model or config.model or framework.router_model
    config = replace(config, model=config.model or framework.model, router_model=router_model)
    db = stack.enter_context(open_database(setup.folder))
    (private := setup.folder / config.backend).mkdir(exist_ok=True)
    backend = load_backend(config.backend, private)
    stack.push_async_callback(backend.close)
    slack = Slack(transport.client)
    directory, runs = Directory(slack, clock), Runs(db, setup.client, config.budgets, clock)
    return Core(
        config=config,
        folder=setup.folder,
        clock=clock,
        db=db,
        sessions=Sessions(db, clock),
        slack=slack,
        outbox=Outbox(db, slack, clock),
        directory=directory,
        permissions=Permissions(config, directory),
        runs=runs,
        audit=Audit(db, runs, setup.client, setup.approver),
        approver=setup.approver,
        secrets=Secrets([*setup.secrets, *setup.credentials.secrets]),
        backend=backend,
        sandbox=sandbox_for(config),
        host=setup.code_host,
        seats=Seats(config.limits.sessions),
        sandboxes=Seats(config.limits.sandboxes),
    )
