"""What people should be told of. A notice is written with its cause, so a crash loses none."""

from enum import StrEnum

from msgspec import Struct


class Topic(StrEnum):
    APPROVAL_PENDING = "approval.pending"
    APPROVAL_DECIDED = "approval.decided"
    BUDGET_WARNING = "budget.warning"


class Notice(Struct):
    id: str
    topic: str
    subject: str
    """The id of the approval or the period."""
    detail_json: str
    created_us: int
