"""A tool call: the check before it, the wait for a person, and the report after it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from types import TracebackType
from typing import Self

from msgspec import UNSET

from haltwire.sdk.errors import ApprovalTimeout, Blocked, Denied, Halted, Unreachable, halt_of
from haltwire.sdk.plain import ENCODER, as_json
from haltwire.sdk.session import Session, log, patiently
from haltwire.wire import gate as wire
from haltwire.wire.approvals import Approval

POLL_S = 60


class Permit:
    """Leave to run one tool call. As a context manager it reports how its block ends."""

    result: object = None
    """Set this inside the block, for `repeatLimit` to compare."""

    def __init__(
        self, session: Session, call: wire.NewToolCall, ruling: wire.Ruling | None
    ) -> None:
        self._session = session
        self._call = call
        self._ruling = ruling
        self._started_s = time.monotonic()

    def report(self, result: object = None, error: BaseException | None = None) -> None:
        """It never raises and never waits. Only the first report counts."""
        ruling, self._ruling = self._ruling, None
        if ruling is None:
            return
        session, tool, digest = self._session, self._call.tool, ""
        if ruling.counts_repeats:
            with suppress(Exception):  # A result that cannot be read is like no other.
                gave = repr(error) if error else result
                digest = sha256(ENCODER.encode((tool, self._call.arguments, gave))).hexdigest()
        millis = int(1000 * (time.monotonic() - self._started_s))
        report = wire.ToolResult(ruling.id, tool, "failed" if error else "ok", millis, digest)
        sending = session.post(wire.Noted, "tool-results", report)
        session.reports.send(sending, matters=bool(digest))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.report(self.result, error)


def tool_call(
    tool: str,
    arguments: Mapping[str, object] | None,
    side_effect: str,
    defaults: Sequence[str] = (),
) -> wire.NewToolCall:
    return wire.NewToolCall(tool, as_json(arguments or {}), side_effect, list(defaults))


async def ruling_on(session: Session, call: wire.NewToolCall) -> wire.Ruling:
    return await session.post(wire.Ruling, "tool-calls", call, session.ready)


async def permit_for(session: Session, call: wire.NewToolCall, timeout: float | None) -> Permit:
    try:
        ruling = await ruling_on(session, call)
    except Unreachable as outage:
        session.excuse(outage, f"The tool {call.tool!r}")
        return Permit(session, call, None)
    if ruling.approval is not UNSET:
        timeout = session.approval_timeout if timeout is None else timeout
        approval = await _decided(session, ruling.approval, timeout)
        if approval.status != "approved":
            raise await _refusal(session, approval)
    session.raise_if_halted()
    return Permit(session, call, ruling)


async def _decided(session: Session, approval: Approval, timeout: float | None) -> Approval:
    """No outage excuses this wait: the call is known to need a person."""
    give_up = time.monotonic() + (float("inf") if timeout is None else timeout)
    if approval.status == "pending":
        log.warning(
            "The tool %r is waiting for approval. A person can see the call with `haltwire "
            "approvals show %s`, and decide with `approve` or `deny` in place of `show`.",
            approval.tool,
            approval.id,
        )
    while approval.status == "pending":
        if (left_s := give_up - time.monotonic()) <= 0:
            late = ApprovalTimeout(
                f"The tool {approval.tool!r} did not run: nobody approved it within {timeout:g} s.",
                approval.tool,
                "timeout",
            )
            late.approval_id = approval.id
            raise late
        path, query = f"/v1/approvals/{approval.id}", {"wait": round(min(left_s, POLL_S), 3)}
        approval = await patiently(partial(session.ask, Approval, "GET", path, query=query))
    return approval


async def _refusal(session: Session, approval: Approval) -> Blocked | Halted:
    tool, by, reason = approval.tool, approval.decided_by, approval.reason
    if by == "policy":
        return Blocked(f"haltwire blocked the tool {tool!r}. {reason}".strip(), tool, reason)
    if by == "haltwire" and (stop := (await session.status()).halt_reason):
        session.latch(halt := halt_of(session.id, stop))
        return halt
    who = "it has no approval to go by" if by == "haltwire" else "a person denied it"
    denial = Denied(f"The tool {tool!r} did not run: {who}. {reason}".strip(), tool, reason)
    denial.decided_by = approval.on_behalf_of or by
    return denial
