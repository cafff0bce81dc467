"""Where an approver works: on the ledger itself, or through the daemon at HALTWIRE_URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from haltwire.cli.context import daemon_url, environment
from haltwire.cli.ledger import Ledger, open_ledger
from haltwire.kernel.approvals import Decide
from haltwire.kernel.callers import OPERATOR
from haltwire.runtime.database import wall_clock
from haltwire.runtime.views import show_approval
from haltwire.store import listings
from haltwire.wire.approvals import Approval, Decision


class Desk(Protocol):
    def search(self, status: str = "", id_prefix: str = "") -> list[Approval]:
        """Newest first. It uses no approval up."""

    def decide(self, run_id: str, decision: Decision) -> None: ...


class LedgerDesk:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        ledger.writer.run_all(listings.due_lapses(ledger.db, wall_clock()))

    def search(self, status: str = "", id_prefix: str = "") -> list[Approval]:
        found: list[Approval] = []
        db, after = self._ledger.db, None
        while page := listings.approvals(db, OPERATOR, status, after=after, id_prefix=id_prefix):
            found += map(show_approval, page)
            after = page[-1]
        return found

    def decide(self, run_id: str, decision: Decision) -> None:
        approve, words = decision.decision == "approve", (decision.reason, decision.decided_by)
        self._ledger.write(Decide(run_id, decision.approval_id, approve, OPERATOR.name, *words))


@contextmanager
def open_desk() -> Iterator[Desk]:
    env = environment()
    if url := daemon_url(env):
        from haltwire.cli.remote import RemoteDesk

        yield RemoteDesk(url, env)
    else:
        with open_ledger() as ledger:
            yield LedgerDesk(ledger)
