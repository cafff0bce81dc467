"""An approval: a person's word on one exact call.

It moves once, from pending to approved or denied. It is denied for its asker if nobody decides in
time or its run stops first. An approved one lets the call through once.
"""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from haltwire.kernel.accounts import Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.commands import OnRun
from haltwire.kernel.conduct import CallStatus, ToolCall, let_through
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.notices import Notice, Topic
from haltwire.kernel.standing import WHY_STOPPED, obstacles
from haltwire.kernel.verdicts import Door

BY_HALTWIRE = "haltwire"
BY_POLICY = "policy"


class State(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"


class Approval(Struct):
    id: str
    run_id: str
    key: str
    digest: str
    """Of the run and the exact call, secrets included."""
    call_json: str
    """The `ToolCall`, as the record will have it."""
    state: str
    created_us: int
    expires_us: int
    asked_by: str = ""
    askers: int = 1
    """How often the call was asked for: again after a crash, or by parallel workers."""
    decided_by: str = ""
    on_behalf_of: str = ""
    reason: str = ""
    decided_us: int = 0
    used_us: int = 0

    @property
    def call(self) -> ToolCall:
        return json.decode(self.call_json, type=ToolCall)


class Asking(Struct):
    """By digest, the approval that a call would join if it were asked for again."""

    id: str
    approval_id: str


class Decide(OnRun):
    approval_id: str
    approve: bool
    by: str
    reason: str = ""
    on_behalf_of: str = ""

    def apply(self, books: Books) -> Approval:
        approval = current(books, self.approval_id)
        if approval.state != State.PENDING:
            raise Refused(
                "already_resolved",
                f"Approval {approval.id} was {approval.state} already, by {approval.decided_by}"
                f"{f' ({approval.reason})' if approval.reason else ''}. That stands.",
            )
        approval.on_behalf_of = self.on_behalf_of
        status = CallStatus.APPROVED if self.approve else CallStatus.DENIED
        return _resolve(books, approval, status, self.by, self.reason)


class Lapse(OnRun):
    approval_id: str

    def apply(self, books: Books) -> Approval:
        return current(books, self.approval_id)


class Collect(OnRun):
    """The answer for the asker. To be told "approved" is to use the approval up."""

    approval_id: str

    def apply(self, books: Books) -> Approval:
        return collect(books, current(books, self.approval_id))


def may_collect(caller: Caller, approval: Approval) -> bool:
    """Whether reading an approval over the API uses it up. Any other door does that itself."""
    is_asker = caller.role is Role.AGENT or caller.name == approval.asked_by
    return is_asker and approval.call.door == Door.API


def ask(books: Books, run: Run, approval: Approval) -> Approval:
    run.pending_approvals += 1
    books.put(approval)
    books.put(Asking(approval.digest, approval.id))
    books.note(run, Kind.APPROVAL_ASKED, {"call": Raw(approval.call_json), "by": approval.asked_by})
    _announce(books, Topic.APPROVAL_PENDING, approval)
    return replace(approval)


def current(books: Books, approval_id: str) -> Approval:
    """The approval, denied first if it can no longer be decided."""
    if (approval := books.get(Approval, approval_id)) is None:
        raise no_such_approval(approval_id)
    if approval.state == State.PENDING and (why := why_void(books, approval)):
        return _resolve(books, approval, CallStatus.TIMEOUT, BY_HALTWIRE, why)
    return replace(approval)


def withdraw(books: Books, approval_id: str, why: str) -> None:
    """Its asker will not come back, so it is neither to be decided nor to be used."""
    approval = current(books, approval_id)
    if approval.state == State.PENDING:
        _resolve(books, approval, CallStatus.TIMEOUT, BY_HALTWIRE, why)
    elif approval.state == State.APPROVED and not approval.used_us:
        books.put(replace(approval, expires_us=min(approval.expires_us, books.now_us)))


def why_void(books: Books, approval: Approval) -> str:
    return why_lapsed(approval.expires_us, books.family(books.runs[approval.run_id]), books.now_us)


def why_lapsed(expires_us: int, family: Sequence[Run], now_us: int) -> str:
    if now_us >= expires_us:
        return "expired"
    obstacle = next(obstacles(family, now_us), None)
    return f"the run stopped: {WHY_STOPPED[obstacle.reason]}" if obstacle else ""


def collect(books: Books, approval: Approval) -> Approval:
    if approval.state != State.APPROVED:
        return approval
    if approval.used_us:
        # A lone asker may read its answer again. Among several, only the first is told yes.
        return approval if approval.askers == 1 else _refused(approval, "used by an identical call")
    if why := why_void(books, approval):
        # Its asker is told no, so extending the run must not bring the yes back.
        books.put(replace(approval, expires_us=min(approval.expires_us, books.now_us)))
        return _refused(approval, why)
    if books.control.stopped_us:
        return replace(approval, state=State.PENDING.value, decided_by="", reason="", decided_us=0)
    run = books.runs[approval.run_id]
    books.put(used := replace(approval, used_us=books.now_us))
    books.drop(Asking, approval.digest)
    let_through(books, run, approval.call, approval.digest, by_person=True)
    books.note(run, Kind.APPROVAL_USED, {"id": approval.id})
    return replace(used)


def no_such_approval(approval_id: str) -> Refused:
    return Refused("not_found", f"There is no approval {approval_id[:256]!r}. Check the id.")


def _refused(approval: Approval, why: str) -> Approval:
    reason = f"approved by {approval.decided_by}, but {why}"
    return replace(approval, state=State.DENIED.value, decided_by=BY_HALTWIRE, reason=reason)


def _resolve(
    books: Books, approval: Approval, status: CallStatus, by: str, reason: str
) -> Approval:
    run = books.runs[approval.run_id]
    run.pending_approvals -= 1
    approval = replace(approval, decided_by=by, reason=reason, decided_us=books.now_us)
    if status is CallStatus.APPROVED:
        approval.state = State.APPROVED.value
        approval.expires_us += books.now_us - approval.created_us  # As long again, to be used in.
    else:
        approval.state = State.DENIED.value
        books.drop(Asking, approval.digest)
    books.put(approval)
    note_decision(books, run, approval)
    call = approval.call
    books.note(run, call.kind, replace(call, status=status))
    _announce(books, Topic.APPROVAL_DECIDED, approval)
    return replace(approval)


def note_decision(books: Books, run: Run, approval: Approval) -> None:
    detail = {"id": approval.id, "state": approval.state, "by": approval.decided_by}
    detail |= {"reason": approval.reason, "on_behalf_of": approval.on_behalf_of}
    books.note(run, Kind.APPROVAL_DECIDED, detail)


def _announce(books: Books, topic: Topic, approval: Approval) -> None:
    books.put(Notice(topic.notice_id(approval.id), topic.value, approval.id, "{}", books.now_us))
    books.signalled = True
