"""A session is a run, below its requester's pool for the day, below its workspace's.

So one call is held against all three budgets, by the same ledger that caps any other agent. On a
later day the session goes on in a new run, which has what the last had left.
"""

import asyncio
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from haltwire.sdk import ApiError, AsyncClient, AsyncRun
from haltwire.sdk.terms import Terms
from haltwire.slack.config import Budget, Budgets
from haltwire.slack.state.database import Database, stored
from haltwire.slack.state.records import Account
from haltwire.wire.runs import Run, run_path

DEFAULT_DOLLARS = {"workspace": 100, "user": 25, "session": 5}
GRACE_S = 3600
"""How long a day's pools outlast it, for a router that was at work at midnight."""


class Level(NamedTuple):
    kind: str
    """`workspace`, `user` or `session`."""
    run: Run


class Runs:
    def __init__(
        self, db: Database, client: AsyncClient, budgets: Budgets, clock: Callable[[], float]
    ) -> None:
        self._db = db
        self._client = client
        self._budgets = budgets
        self._clock = clock
        self._pools: dict[str, AsyncRun] = {}

    def account(self, team: str, user: str, run_id: str = "", name: str = "") -> Account:
        """As of today, in UTC."""
        return Account(team, user, _day_of(self._clock()), run_id, name)

    def is_past(self, account: Account) -> bool:
        return account.day < _day_of(self._clock())

    async def open(self, account: Account) -> AsyncRun:
        """Again, if it was open before: it keeps what it has spent, and its limits never rise."""
        user = await self._pool("user", account, await self.open_workspace(account))
        # Naming its limits again would undo what an operator had added to an earlier run.
        terms = Terms(follows=account.earlier[-1]) if account.earlier else self._limits("session")
        terms |= _labels("session", account)
        return await self._client.open_run(account.name, parent=user, **terms)

    async def open_workspace(self, account: Account) -> AsyncRun:
        return await self._pool("workspace", account, None)

    async def move_to_today(self, account: Account) -> Account:
        """Raises `Halted` if its own run has stopped, or today's budget is spent."""
        moved = replace(account, day=_day_of(self._clock()))
        if await self._status(account.run_id):
            # A finished run would not show what keeps it from being followed.
            await self._client.request("POST", run_path(account.run_id, "/resume"))
            earlier = (*account.earlier, account.run_id)
            moved = replace(moved, run_id=f"{earlier[0]}-{moved.day}", earlier=earlier)
        await self.open(moved)
        return moved

    def take_past_pools(self, days_in_use: Collection[str]) -> list[Account]:
        """Those that are due to be finished. Each is given once, unless it is opened again."""
        query, before = "SELECT body FROM days WHERE day < ?", _day_of(self._clock() - GRACE_S)
        due = [
            pool for pool in self._db.load(Account, query, before) if pool.day not in days_in_use
        ]
        for pool in due:
            self._db.execute("DELETE FROM days WHERE id = ?", pool.run_id)
            self._pools.pop(pool.run_id, None)
        return due

    async def levels(self, account: Account) -> list[Level]:
        """Those that exist of the runs that its next call would draw on, the widest first."""
        ids = run_ids(replace(account, day=max(account.day, _day_of(self._clock()))))
        runs = await asyncio.gather(*map(self._status, ids.values()))
        if (own := runs[-1]) and own.halt_reason.endswith("_exceeded") and self.is_past(account):
            # A run shows what stopped one above it, but a past day's budget holds it no longer.
            pool = await self._status(own.parent_id)
            if pool and pool.halt_reason == own.halt_reason:
                own.halt_reason = ""
        return [Level(kind, run) for kind, run in zip(ids, runs, strict=True) if run]

    def dollars(self, kind: str) -> float:
        budget: Budget = getattr(self._budgets, kind)
        return budget.dollars or DEFAULT_DOLLARS[kind]

    def _limits(self, kind: str) -> Terms:
        budget: Budget = getattr(self._budgets, kind)
        return Terms(
            dollars=self.dollars(kind),
            tokens=budget.tokens,
            loops=budget.loops,
            seconds=budget.seconds,
        )

    async def _status(self, run_id: str) -> Run | None:
        try:
            return await self._client.status(run_id) if run_id else None
        except ApiError as error:
            if error.code != "not_found":
                raise
            return None

    async def _pool(self, kind: str, account: Account, parent: AsyncRun | None) -> AsyncRun:
        if (id := run_ids(account)[kind]) not in self._pools:
            pool = Account(account.team, account.user, account.day, id, f"Slack {kind}'s day")
            self._db.execute("REPLACE INTO days VALUES (?, ?, ?)", id, pool.day, stored(pool))
            terms = self._limits(kind) | _labels(kind, account) | Terms(pool=True)
            self._pools[id] = await self._client.open_run(pool.name, parent=parent, **terms)
        return self._pools[id]


def run_ids(account: Account) -> dict[str, str]:
    workspace = f"slack-{account.day}-{account.team}"
    user = f"{workspace}-{account.user}"
    return {"workspace": workspace, "user": user, "session": account.run_id}


def proxy_of(run: AsyncRun) -> tuple[str, str]:
    """The address and the token for its model calls. Providers' keys are haltwire's to hold."""
    options = run.anthropic_options()
    return options["base_url"], options["default_headers"]["X-Haltwire-Key"]


def _labels(kind: str, account: Account) -> Terms:
    metadata = {"slack_team": account.team, "slack_level": kind}
    if kind != "workspace":
        metadata["slack_user"] = account.user
    return Terms(id=run_ids(account)[kind], metadata=metadata)


def _day_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()
