"""A run's ledger rows, tool calls, checkpoints and approvals, from where the last import ended."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import json

from haltwire.kernel.approvals import BY_HALTWIRE, Approval, State
from haltwire.kernel.carried import (
    RISKKERNEL,
    Carried,
    CarriedApproval,
    CarriedCall,
    CarriedCharge,
    CarriedCheckpoint,
)
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.events import Charge, Entry, Outcome
from haltwire.kernel.importing import Progress, SourceRun
from haltwire.kernel.keeping import Checkpoint
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.pricing import Usage
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.kernel.verdicts import Door
from haltwire.runtime.actions import Arguments
from haltwire.runtime.importing.cleaning import MAX_CALL_TOKENS, Cleaner
from haltwire.runtime.importing.source import Source
from haltwire.store.connection import Connection, Row
from haltwire.store.tables import APPROVALS

BYTES_PER_ROW = 4096


@dataclass(frozen=True)
class RowReader:
    source: Source
    db: Connection
    clean: Cleaner
    run: SourceRun
    done: Progress
    team: str

    def streams(self, raw_id: bytes, now_us: int, ttl_us: int) -> list[Iterator[Carried]]:
        rows_of, done = self.source.rows_of, self.done
        charges = enumerate(rows_of(raw_id, "cost_ledger", done.charges), done.charges + 1)
        approvals = (self._approval(row, now_us, ttl_us) for row in rows_of(raw_id, "approvals"))
        return [
            (self._charge(number, row) for number, row in charges),
            map(self._checkpoint, rows_of(raw_id, "checkpoints", done.checkpoints)),
            (CarriedApproval(a.created_us, a) for a in approvals if self._is_news(a)),
            map(self._tool_call, rows_of(raw_id, "tool_calls", done.tool_calls)),
        ]

    def count(self, row: Carried) -> None:
        """Note that a row is on its way in. Approvals can change, so they are compared instead."""
        if isinstance(row, CarriedCharge):
            self.done.charges += 1
            # A restart of RiskKernel refunded loops, and its ledger is what really happened.
            self.done.loops = max(self.done.loops, row.entry.step)
        self.done.tool_calls += isinstance(row, CarriedCall)
        self.done.checkpoints += isinstance(row, CarriedCheckpoint)

    def _charge(self, number: int, row: Row) -> CarriedCharge:
        step, provider, model, prompt, completion, dollars, priced, response_id, created = row
        clean = self.clean
        at_us, nanos = clean.time(created, self.run.created_us), clean.nanos(dollars)
        usage = Usage(
            input=clean.count(prompt, MAX_CALL_TOKENS),
            output=clean.count(completion, MAX_CALL_TOKENS),
        )
        charge = Charge(
            Outcome.OK,
            nanos,
            usage,
            priced=priced not in (0, "0"),
            response_id=clean.text(response_id),
        )
        id, day = f"{RISKKERNEL}:{self.run.id}:{number}", day_id(utc_day(at_us), self.done.key)
        # Nothing was held, but a charge above its hold would read as a cap that was broken.
        entry = Entry(id, clean.count(step), day, nanos, charge, team=self.team)
        return CarriedCharge(at_us, clean.text(provider), clean.text(model), entry)

    def _checkpoint(self, row: Row) -> CarriedCheckpoint:
        name, loops, prompt, completion, dollars, payload, created = row
        clean = self.clean
        at_us = clean.time(created, self.run.created_us)
        tokens = clean.count(prompt, MAX_CALL_TOKENS), clean.count(completion, MAX_CALL_TOKENS)
        usage = clean.count(loops), *tokens, clean.nanos(dollars)
        name, payload = clean.text(name), clean.json_object(payload)
        return CarriedCheckpoint(at_us, Checkpoint("", self.run.id, name, *usage, payload, at_us))

    def _tool_call(self, row: Row) -> CarriedCall:
        *_, status, created = row
        call, _ = self._call(row)
        if status in tuple(CallStatus) and status != CallStatus.PENDING:
            call.status = CallStatus(status)
        else:
            self.clean.warn("A tool call's status was unknown. It is `blocked`, with a reason.")
            call.status, call.reason = CallStatus.BLOCKED, f"RiskKernel's status was {status!a}."
        call.door, call.verdict = Door.MCP.value, _VERDICTS.get(call.status, "approve")
        return CarriedCall(self.clean.time(created, self.run.created_us), call)

    def _call(self, row: Row) -> tuple[ToolCall, str]:
        """With its digest."""
        id, step, tool, side_effect, arguments, *_ = row
        clean = self.clean
        read = Arguments.read(clean.json_object(arguments).encode())
        call = ToolCall(
            id=clean.id(id),
            step=clean.count(step),
            tool=clean.text(tool),
            status=CallStatus.PENDING,
            side_effect=clean.text(side_effect),
            arguments=read.shown,
            door=Door.API.value,  # So that an approval is used up by the agent that polls it.
            verdict="approve",
        )
        return call, read.digest(self.run.id, Door.API, call.tool, call.side_effect)

    def _approval(self, row: Row, now_us: int, ttl_us: int) -> Approval:
        *_, status, created, reason, by, decided = row
        clean, run = self.clean, self.run
        (call, digest), at_us = self._call(row), clean.time(created, run.created_us)
        approval = Approval(
            call.id,
            run.id,
            self.done.key,
            digest,
            json.encode(call).decode(),
            State.PENDING.value,
            at_us,
            at_us + ttl_us,
            asked_by=RISKKERNEL,
        )
        if status in (State.APPROVED, State.DENIED):
            decided_us = clean.time(decided, at_us)
            if status == State.APPROVED:
                approval.used_us = max(decided_us, 1)  # Its call has long been made.
            return _decided(approval, status, clean.text(by), clean.text(reason), decided_us)
        if status != State.PENDING:
            clean.warn("An approval's status was unknown, so it is now denied.")
            why, at_us = f"RiskKernel's status was {status!a}", now_us
        elif approval.expires_us <= now_us:
            why, at_us = "expired", approval.expires_us
        elif run.halt:
            why, at_us = f"the run stopped: {WHY_STOPPED[run.halt]}", now_us
        else:
            return approval
        return _decided(approval, State.DENIED.value, BY_HALTWIRE, why, at_us)

    def _is_news(self, approval: Approval) -> bool:
        if (known := APPROVALS.get(self.db, approval.id)) is None:
            return True
        is_decided_there = approval.state != State.PENDING and approval.decided_by != BY_HALTWIRE
        if known.run_id != approval.run_id:
            self.clean.warn("An approval was LEFT OUT, since another in this ledger has its id.")
        elif known.state == State.PENDING:
            return is_decided_there
        elif is_decided_there and known.state != approval.state:
            self.clean.warn("An approval was decided otherwise in haltwire, which stands.")
        return False


_VERDICTS = {CallStatus.APPROVED: "allow", CallStatus.BLOCKED: "block"}


def weight_of(row: Carried) -> int:
    """A large row counts as many, so that a transaction is small in bytes too."""
    match row:
        case CarriedCall():
            return 1 + len(row.call.arguments) // BYTES_PER_ROW
        case CarriedApproval():
            return 2 + len(row.approval.call_json) // BYTES_PER_ROW
        case CarriedCheckpoint():
            return 1 + len(row.checkpoint.payload_json) // BYTES_PER_ROW
    return 1


def _decided(approval: Approval, state: str, by: str, reason: str, at_us: int) -> Approval:
    approval.state, approval.decided_by, approval.reason = state, by, reason
    approval.decided_us = at_us
    return approval
