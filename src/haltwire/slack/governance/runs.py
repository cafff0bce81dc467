"""A session is a run, below its requester's run for the day, below its workspace's.

So one call is held against all three budgets, by the same ledger that caps any other agent.
"""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from haltwire.sdk import ApiError, AsyncClient, AsyncRun
from haltwire.sdk.terms import Terms, above, named_limits
from haltwire.slack.config import Budget, Budgets
from haltwire.slack.state.records import Account
from haltwire.slack.tasks import log
from haltwire.wire.runs import Run

DEFAULT_DOLLARS = {"workspace": 100, "user": 25, "session": 5}
MAX_PARENTS = 1000


class Level(NamedTuple):
    kind: str
    """`workspace`, `user` or `session`."""
    run: Run
    day: str
    """Empty for today."""


class Runs:
    def __init__(self, client: AsyncClient, budgets: Budgets, clock: Callable[[], float]) -> None:
        self._client = client
        self._budgets = budgets
        self._clock = clock
        self._parents: dict[str, AsyncRun] = {}

    def account(self, team: str, user: str, run_id: str = "", name: str = "") -> Account:
        """As of today, in UTC."""
        return Account(team, user, self._today(), run_id, name)

    async def open(self, account: Account) -> AsyncRun:
        """Again, if it was open before: it keeps what it has spent, and its limits never rise."""
        workspace = await self.open_workspace(account)
        user = await self._parent("user", account, workspace)
        return await self._open("session", account, user)

    async def open_workspace(self, account: Account) -> AsyncRun:
        return await self._parent("workspace", account, None)

    async def levels(self, account: Account) -> list[Level]:
        """Those of an account's runs that exist, the widest first."""
        ids = {kind: id for kind, id in run_ids(account).items() if id}
        runs = await asyncio.gather(*map(self._status, ids.values()))
        day = "" if account.day == self._today() else account.day
        return [Level(kind, run, day) for kind, run in zip(ids, runs, strict=True) if run]

    def dollars(self, kind: str) -> float:
        budget: Budget = getattr(self._budgets, kind)
        return budget.dollars or DEFAULT_DOLLARS[kind]

    def _today(self) -> str:
        return datetime.fromtimestamp(self._clock(), UTC).date().isoformat()

    def _limits(self, kind: str) -> Terms:
        budget: Budget = getattr(self._budgets, kind)
        return Terms(
            dollars=self.dollars(kind),
            tokens=budget.tokens,
            loops=budget.loops,
            seconds=budget.seconds,
        )

    async def _warn_if_capped(self, run_id: str) -> None:
        """A limit that was meant for one task would stop everyone, with no word of why."""
        has = (await self._client.status(run_id)).budget
        if lower := above(named_limits(self._limits("workspace")), has):
            log.warning(
                "The whole workspace has only %s for the day, less than the agent's file now "
                "says. Any `budget` in the `default` policy, or in the key's, caps this run too. "
                "Raise today's with `haltwire runs extend %s`.",
                ", ".join(f"{name}: {getattr(has, name)}" for name in lower),
                run_id,
            )

    async def _status(self, run_id: str) -> Run | None:
        try:
            return await self._client.status(run_id)
        except ApiError as error:
            if error.code != "not_found":
                raise
            return None

    async def _parent(self, kind: str, account: Account, parent: AsyncRun | None) -> AsyncRun:
        if (run := self._parents.get(id := run_ids(account)[kind])) is None:
            if len(self._parents) >= MAX_PARENTS:
                self._parents.clear()
            run = self._parents[id] = await self._open(kind, account, parent)
            if kind == "workspace":
                await self._warn_if_capped(id)
        return run

    async def _open(self, kind: str, account: Account, parent: AsyncRun | None) -> AsyncRun:
        metadata = {"slack_team": account.team, "slack_level": kind}
        if kind != "workspace":
            metadata["slack_user"] = account.user
        terms = self._limits(kind) | Terms(id=run_ids(account)[kind], metadata=metadata)
        name = account.name if kind == "session" else f"Slack {kind}'s day"
        return await self._client.open_run(name, parent=parent, **terms)


def run_ids(account: Account) -> dict[str, str]:
    workspace = f"slack-{account.day}-{account.team}"
    user = f"{workspace}-{account.user}"
    return {"workspace": workspace, "user": user, "session": account.run_id}


def proxy_of(run: AsyncRun) -> tuple[str, str]:
    """The address and the token for its model calls. Providers' keys are haltwire's to hold."""
    options = run.anthropic_options()
    return options["base_url"], options["default_headers"]["X-Haltwire-Key"]
