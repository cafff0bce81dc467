"""What a channel is given, and what it must do."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Protocol

from msgspec import Struct, json

from haltwire.kernel.approvals import Approval
from haltwire.kernel.money import format_usd
from haltwire.kernel.notices import Notice, Topic
from haltwire.kernel.periods import WARNING_PERCENT, PeriodName


class BudgetWarning(Struct):
    period_id: str
    limit_nanos: int
    spent_nanos: int

    @classmethod
    def of(cls, notice: Notice) -> "BudgetWarning":
        return json.decode(notice.detail_json, type=cls)

    @property
    def period(self) -> PeriodName:
        return PeriodName.of(self.period_id)

    @property
    def sentence(self) -> str:
        kind, owner, span, start = self.period
        return (
            f"The {kind} {owner} has used {WARNING_PERCENT}% of its budget for the {span} {start}: "
            f"{format_usd(self.spent_nanos)} of {format_usd(self.limit_nanos)}."
        )


class News(Struct):
    notice: Notice
    approval: Approval | None = None
    """As it stands now. None for a budget warning."""
    receipt: str = ""
    """For a decision: that of the message which asked for it."""


class Undelivered(Exception):
    """Its text goes to the log, so it holds no address."""

    def __init__(self, cause: str, wait_s: int = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s
        """How long the far side asked to be left alone."""


class Channel(Protocol):
    id: str
    """The same in every process that sends to the same place."""
    name: str
    topics: Sequence[Topic]
    at_once: int

    async def send(self, news: News) -> str:
        """Give a receipt, which may be empty, or raise `Undelivered`."""


def fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
