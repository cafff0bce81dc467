"""What people should be told of. A notice is written with its cause, so a crash loses none.

Each channel has a delivery of its own for a notice, which the first process to claim it makes. A
process that lacks a channel therefore takes nothing from one that has it.
"""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows

CLAIM_S = 20
"""After this long, whoever claimed a delivery is taken to have died."""
RETRY_DELAYS_S = (1, 5, 30, 120, 300, 900, 1800, 3600, 3600, 7200)
DONE = 0


class Topic(StrEnum):
    APPROVAL_PENDING = "approval.pending"
    APPROVAL_DECIDED = "approval.decided"
    BUDGET_WARNING = "budget.warning"

    def notice_id(self, cause_id: str) -> str:
        return f"{self}:{cause_id}"


class Notice(Struct):
    id: str
    topic: str
    subject: str
    """The id of the approval or the period."""
    detail_json: str
    created_us: int


class Delivery(Struct):
    id: str
    notice_id: str
    channel: str
    attempts: int = 0
    due_us: int = DONE
    """When it may next be claimed."""
    receipt: str = ""
    """What the channel needs to find its message again."""


def delivery_id(channel: str, notice_id: str) -> str:
    return f"{channel} {notice_id}"


class _OnNotices(Struct):
    def rows(self) -> Rows:
        return Rows(locks=("\0notices",))


class Claim(_OnNotices):
    """Gives the delivery to make, or None if it is done, not due, or another's."""

    channel: str
    notice_id: str

    def apply(self, books: Books) -> Delivery | None:
        id = delivery_id(self.channel, self.notice_id)
        if known := books.get(Delivery, id):
            if known.due_us == DONE or known.due_us > books.now_us:
                return None
        elif books.get(Notice, self.notice_id) is None:
            return None
        attempts = known.attempts + 1 if known else 1
        claimed = Delivery(id, self.notice_id, self.channel, attempts, _in(books, CLAIM_S))
        books.put(claimed)
        return claimed


class Delivered(_OnNotices):
    claimed: Delivery
    receipt: str

    def apply(self, books: Books) -> None:
        if known := books.get(Delivery, self.claimed.id):
            books.put(replace(known, due_us=DONE, receipt=self.receipt or known.receipt))


class Failed(_OnNotices):
    """Gives the seconds until the next attempt, or None if there will be none."""

    claimed: Delivery
    asked_wait_s: int = 0

    def apply(self, books: Books) -> int | None:
        attempts, wait_s = self.claimed.attempts, None
        if attempts <= len(RETRY_DELAYS_S):
            wait_s = max(RETRY_DELAYS_S[attempts - 1], self.asked_wait_s)
        if books.get(Delivery, self.claimed.id) == self.claimed:  # Or another has taken it over.
            books.put(replace(self.claimed, due_us=_in(books, wait_s) if wait_s else DONE))
        return wait_s


class Purge(_OnNotices):
    notice_ids: list[str]
    delivery_ids: list[str]

    def apply(self, books: Books) -> None:
        for id in self.notice_ids:
            books.drop(Notice, id)
        for id in self.delivery_ids:
            books.drop(Delivery, id)


def _in(books: Books, seconds: int) -> int:
    return books.now_us + seconds * MICROS_PER_SECOND
