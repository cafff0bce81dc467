"""Work out from a run's events what its row and its approvals must say."""

from hashlib import sha256
from typing import Any

from msgspec import Raw, convert, json

from haltwire.kernel.accounts import OPERATOR_RECORD, Budget, Ending, Halt, Run
from haltwire.kernel.approvals import Approval, State
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.events import Event, Kind
from haltwire.kernel.keeping import checkpoint_id
from haltwire.runtime.audit.chains import Altered
from haltwire.store import inspection
from haltwire.store.connection import Connection
from haltwire.store.tables import CHECKPOINTS

_RUN_FIELDS = (
    *("key", "name", "parent_id", "policy", "by_operator", "created_us", "budget"),
    *("halt_reason", "cancelled_us", "ending", "checkpoint_seq", "pending_approvals", "tape_id"),
    "is_pool",
)
_APPROVAL_FIELDS = (
    *("key", "state", "created_us", "asked_by"),
    *("decided_by", "on_behalf_of", "reason", "decided_us", "used_us"),
)
_MEMBERS = json.Decoder(dict[str, Raw])


class Replay:
    """Takes each event of a run but its ledger rows, in order."""

    def __init__(self, db: Connection, stored: Run) -> None:
        self._db = db
        self._stored = stored
        self._run = Run(stored.id, ending=Ending.COMPLETED if stored.id == OPERATOR_RECORD else "")
        self._approvals: dict[str, Approval] = {}
        self._blocked: dict[str, str] = {}
        self.checkpoints = 0
        self.loops = 0
        """A lower bound: calls in flight and the runs below take loops too."""

    def take(self, event: Event) -> None:
        run = self._run
        if event.kind == Kind.TOOL_CALL:
            call = json.decode(event.detail_json, type=ToolCall)
            if call.status is CallStatus.BLOCKED:
                self._blocked[call.id] = _gist(call)
            return
        if event.kind == Kind.APPROVAL_ASKED:
            self._ask(event)
            return
        detail = json.decode(event.detail_json)
        match event.kind:
            case Kind.OPENED:
                self._open(event, detail)
            case Kind.EXTENDED:
                run.budget = convert(detail["budget"], Budget)
                run.halt_reason = run.ending = ""
            case Kind.LOWERED:
                run.budget = run.budget.within(convert(detail["budget"], Budget))
            case Kind.HALTED:
                run.halt_reason = detail["reason"]
            case Kind.CANCELLED:
                run.cancelled_us = event.at_us
                if run.ending in ("", Ending.IDLE):
                    run.halt_reason = run.halt_reason or Halt.CANCELLED
            case Kind.FINISHED:
                run.ending = detail["ending"]
                run.end_reason = detail.get("reason", run.end_reason)
            case Kind.REOPENED:
                run.ending = ""
            case Kind.STEP:
                self.loops += 1
            case Kind.IMPORTED:
                self.loops += detail["loops"]
            case Kind.CHECKPOINT:
                self._check_checkpoint(event, detail)
            case Kind.APPROVAL_DECIDED:
                run.pending_approvals -= 1
                approval = self._approvals[detail["id"]]
                approval.state, approval.decided_us = detail["state"], event.at_us
                approval.decided_by, approval.reason = detail["by"], detail["reason"]
                approval.on_behalf_of = detail.get("on_behalf_of", "")
            case Kind.APPROVAL_USED:
                self._approvals[detail["id"]].used_us = event.at_us

    def finish(self, *, has_approvals: bool) -> None:
        run = self._stored
        if field := _first_difference(run, self._run, _RUN_FIELDS):
            raise Altered(f"its `{field}` is not what its events say", run.id)
        if run.end_reason not in ("", self._run.end_reason):  # Rows of 0.2.0 have none.
            raise Altered("its `end_reason` is not what its events say", run.id)
        if run.loops < self.loops:
            raise Altered("its `loops` is less than its events say", run.id)
        for stored in inspection.approvals(self._db, run.id) if has_approvals else ():
            if field := self._misfit(stored):
                problem = f"the `{field}` of approval {stored.id} is not what its events say"
                raise Altered(problem, run.id)
        for id in self._approvals:
            raise Altered(f"approval {id} is missing", run.id)

    def _misfit(self, stored: Approval) -> str:
        try:
            gist = _gist(stored.call)
        except (ValueError, TypeError):
            return "call"
        if asked := self._approvals.pop(stored.id, None):
            asked.used_us = asked.used_us or stored.used_us  # An imported one can come used.
            is_same = gist == asked.digest
            return _first_difference(stored, asked, _APPROVAL_FIELDS) if is_same else "call"
        # A blocked call can have an approval that was denied from the start.
        if self._blocked.get(stored.id) != gist:
            return "call"
        return "" if stored.state == State.DENIED and not stored.used_us else "state"

    def _open(self, event: Event, detail: dict[str, Any]) -> None:
        run = self._run
        run.created_us, run.key, run.name = event.at_us, detail["key"], detail["name"]
        run.budget = convert(detail["budget"], Budget)
        run.parent_id, run.policy = detail.get("parent_id", ""), detail.get("policy", "")
        run.by_operator, run.tape_id = detail.get("by_operator", 0), detail.get("tape_id", "")
        run.is_pool = detail.get("is_pool", 0)
        # The first release did not record metadata.
        if "metadata" in detail and detail["metadata"] != json.decode(self._stored.metadata_json):
            raise Altered("its `metadata` is not what its events say", run.id)

    def _ask(self, event: Event) -> None:
        detail, run = _MEMBERS.decode(event.detail_json), self._run
        call, by = json.decode(detail["call"], type=ToolCall), json.decode(detail["by"])
        run.pending_approvals += 1
        self._approvals[call.id] = Approval(
            call.id, run.id, run.key, _gist(call), "", State.PENDING, event.at_us, 0, by
        )

    def _check_checkpoint(self, event: Event, detail: dict[str, Any]) -> None:
        self._run.checkpoint_seq = event.seq
        self.checkpoints += 1
        saved = CHECKPOINTS.get(self._db, checkpoint_id(event.run_id, event.seq))
        found = saved and (saved.name, saved.loops, sha256(saved.payload_json.encode()).hexdigest())
        if found != (detail["name"], detail["step"], detail["sha256"]):
            problem = "its checkpoint was changed" if saved else "its checkpoint is missing"
            raise Altered(problem, event.run_id, event.seq)


def _gist(call: ToolCall) -> str:
    """Arguments can be a megabyte each, so only a hash is kept."""
    what = call.id, call.step, call.tool, call.side_effect, call.arguments
    return sha256(json.encode(what)).hexdigest()


def _first_difference(stored: object, replayed: object, fields: tuple[str, ...]) -> str:
    return next((name for name in fields if getattr(stored, name) != getattr(replayed, name)), "")
