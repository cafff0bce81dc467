"""The command that judges a tool call before it runs, and records the verdict."""

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from haltwire.kernel import approvals
from haltwire.kernel.accounts import Halt, Run
from haltwire.kernel.approvals import BY_POLICY, Approval, Asking, State
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun
from haltwire.kernel.conduct import (
    MAX_TOOLS,
    CallStatus,
    ToolCall,
    conduct_of,
    let_through,
    situation_of,
)
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.policy import judge
from haltwire.kernel.registry import Registry
from haltwire.kernel.standing import Obstacle
from haltwire.kernel.verdicts import Action, Effect, Verdict

MAX_PENDING = 100
"""For each run, so that a looping agent cannot bury the people who decide."""


class Checked(Struct):
    call_id: str
    verdict: Verdict
    approval: Approval | None = None
    """As its asker sees it: the call may run only if this is approved."""


class Check(OnRun, kw_only=True):
    caller: Caller
    registry: Registry
    action: Action
    call_id: str
    digest: str
    shown_arguments: Raw
    door: str
    ttl_us: int
    step: int | None = None
    """None for the run's current one."""
    denies_in_writing: bool = False
    """Whether a blocked call gets a denied approval, for a client that can take no other no."""

    def apply(self, books: Books) -> Checked:
        run = books.run_of(self.caller, self.run_id)
        family = books.family(run)
        if obstacle := books.obstacle(family):
            raise obstacle.refusal()
        verdict = self._judge(books, run)
        call = self._call(run, verdict)
        if verdict.effect is Effect.APPROVE:
            approval = self._join(books) or self._ask(books, run, call)
            return Checked(approval.id, verdict, approval)
        if verdict.effect < Effect.APPROVE:
            let_through(books, run, call)
            books.note(run, Kind.TOOL_CALL, replace(call, status=CallStatus.APPROVED))
            return Checked(call.id, verdict)
        books.note(run, Kind.TOOL_CALL, call := replace(call, status=CallStatus.BLOCKED))
        if verdict.effect is Effect.HALT:
            books.halt(run, Halt.POLICY, policy=verdict.policy, rule=verdict.rule)
            raise Obstacle(run.id, Halt.POLICY.value).refusal(verdict.reason)
        return Checked(call.id, verdict, self._deny(books, run, call))

    def _judge(self, books: Books, run: Run) -> Verdict:
        registry = self.registry
        try:
            rules = registry.in_force(run.key, books.family(run))
        except Refused as missing:
            return Verdict(Effect.BLOCK, reason=missing.message)
        situation = situation_of(run, registry.terms(run.key).team, conduct_of(books, run))
        if len(situation.tools) >= MAX_TOOLS and self.action.tool not in situation.tools:
            return Verdict(Effect.BLOCK, reason=f"The run has used {MAX_TOOLS:,} different tools.")
        return judge(
            self.action, situation, rules.bundles, rules.waivers, default_safe=registry.default_safe
        )

    def _call(self, run: Run, verdict: Verdict) -> ToolCall:
        watched = verdict.watched
        return ToolCall(
            id=self.call_id,
            step=run.loops if self.step is None else self.step,
            tool=self.action.tool,
            status=CallStatus.PENDING,
            side_effect=self.action.side_effect,
            arguments=self.shown_arguments,
            door=self.door,
            model=self.action.model,
            reason=verdict.reason,
            marks=verdict.marks,
            watched=_source(watched) if watched else {},
            verdict=verdict.effect.name.lower(),
            policy=verdict.policy,
            rule=verdict.rule,
        )

    def _join(self, books: Books) -> Approval | None:
        """The same call again, as after a crash, takes up the approval that it has."""
        if (asking := books.get(Asking, self.digest)) is None:
            return None
        approval = approvals.current(books, asking.approval_id)
        if approval.state == State.DENIED or approvals.why_void(books, approval):
            return None
        approval.askers += 1
        books.put(approval)
        return approvals.collect(books, replace(approval))

    def _ask(self, books: Books, run: Run, call: ToolCall) -> Approval:
        if run.pending_approvals >= MAX_PENDING:
            raise Refused(
                "too_many_approvals",
                f"Run {run.id} has {MAX_PENDING} approvals pending. Wait for some to be decided.",
            )
        return approvals.ask(books, run, self._approval(books, run, call))

    def _deny(self, books: Books, run: Run, call: ToolCall) -> Approval | None:
        if not self.denies_in_writing:
            return None
        denial = self._approval(books, run, call)
        denial.state, denial.decided_us = State.DENIED.value, books.now_us
        denial.decided_by, denial.reason = BY_POLICY, call.reason
        books.put(denial)
        return replace(denial)

    def _approval(self, books: Books, run: Run, call: ToolCall) -> Approval:
        return Approval(
            id=call.id,
            run_id=run.id,
            key=run.key,
            digest=self.digest,
            call_json=json.encode(call).decode(),
            state=State.PENDING.value,
            created_us=books.now_us,
            expires_us=books.now_us + self.ttl_us,
            asked_by=self.caller.name,
        )


def _source(verdict: Verdict) -> dict[str, str]:
    return {"verdict": verdict.effect.name.lower(), "policy": verdict.policy, "rule": verdict.rule}
