"""What haltwire must be told, stored with the change itself and then sent in order.

A stop or a refusal thus takes effect while haltwire is away, and is on record once it is back.
"""

import asyncio
from contextlib import suppress

from msgspec import Struct, json

from haltwire.sdk import ApiError, AsyncClient, Halted, HaltwireError, Unreachable
from haltwire.slack.governance.runs import Runs, run_ids
from haltwire.slack.state.database import Database, stored
from haltwire.slack.state.records import Account
from haltwire.slack.tasks import Tasks, log
from haltwire.store.connection import StoreDown
from haltwire.wire.runs import run_path

RETRY_S = 1
_NEVER_TAKEN = (400, 404, 409, 413)
"""After any other refusal, such as of a revoked key, a memo is kept, and no turn starts."""


class Note(Struct, tag=True):
    account: Account
    name: str
    detail: dict[str, object]


class Withdrawal(Struct, tag=True):
    """Of whatever the run has asked for, so also of an approval whose id was never learnt."""

    account: Account
    why: str
    user: str


class Ending(Struct, tag=True):
    account: Account
    why: str


Memo = Note | Withdrawal | Ending


class Audit:
    def __init__(
        self, db: Database, runs: Runs, client: AsyncClient, approver: AsyncClient
    ) -> None:
        self._db = db
        self._runs = runs
        self._client = client
        self._approver = approver
        self._tasks = Tasks()
        self._tried = asyncio.Event()
        self.outage = ""
        """Why the last memo could not be sent, if it could not."""

    def note(self, account: Account, name: str, **detail: object) -> None:
        """On the account's own run or, if it has none, on its workspace's."""
        self._add(Note(account, f"slack.{name}", detail))

    def withdraw(self, account: Account, why: str, user: str = "") -> None:
        self._add(Withdrawal(account, why, user))

    def finish(self, account: Account, why: str) -> None:
        self._add(Ending(account, why))

    def start(self) -> None:
        self._tasks.ensure("audit", self._send_all)

    async def close(self) -> None:
        await self._tasks.close()

    async def flush(self) -> None:
        """Wait until all that has been stored so far is sent. Raises `Unreachable`."""
        ((last,),) = self._db.execute("SELECT coalesce(max(seq), 0) FROM memos")
        while self._db.execute("SELECT 1 FROM memos WHERE seq <= ?", last):
            self.start()
            self._tried.clear()
            await self._tried.wait()
            if self.outage:
                raise Unreachable(self.outage)

    def _add(self, memo: Memo) -> None:
        self._db.execute("INSERT INTO memos (body) VALUES (?)", stored(memo))
        self.start()

    async def _send_all(self) -> None:
        while rows := self._db.execute("SELECT seq, body FROM memos ORDER BY seq LIMIT 1"):
            try:
                await self._send(*rows[0])
                self.outage = ""
            except (HaltwireError, StoreDown) as outage:
                self.outage = str(outage)
            self._tried.set()
            if self.outage:
                await asyncio.sleep(RETRY_S)

    async def _send(self, seq: int, body: str) -> None:
        try:
            match memo := json.decode(body, type=Memo):
                case Note():
                    await self._note(memo)
                case Withdrawal():
                    for approval in await self._approver.approvals(run_id=memo.account.run_id):
                        await self._approver.deny(approval, memo.why, by=memo.user)
                case Ending():
                    path = run_path(memo.account.run_id, "/finish")
                    await self._client.request("POST", path, {"reason": memo.why})
        except ApiError as error:
            if error.status not in _NEVER_TAKEN:
                raise
            log.warning("haltwire did not take a %s: %s", type(memo).__name__.lower(), error)
        self._db.execute("DELETE FROM memos WHERE seq = ?", seq)

    async def _note(self, note: Note) -> None:
        account, body = note.account, {"name": note.name, "detail": note.detail}
        path = run_path(account.run_id or run_ids(account)["workspace"], "/notes")
        try:
            await self._client.request("POST", path, body)
        except ApiError as error:
            if error.code != "not_found":
                raise
            await self._client.request("POST", run_path(await self._open(account), "/notes"), body)

    async def _open(self, account: Account) -> str:
        """No run can be opened below one that has stopped."""
        if account.run_id:
            with suppress(Halted):
                return (await self._runs.open(account)).id
        return (await self._runs.open_workspace(account)).id
