"""The command that rules on an action before it goes ahead, and records the verdict."""

from collections.abc import Sequence

from msgspec import Raw, Struct, field, json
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
    take_back,
)
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.lifecycle import run_in_use
from haltwire.kernel.policy import judge, without_masking
from haltwire.kernel.registry import Registry
from haltwire.kernel.standing import Obstacle
from haltwire.kernel.verdicts import Action, Door, Effect, Stage, Verdict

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
    door: Door
    ttl_us: int
    step: int | None = None
    """None for the run's current one."""
    verdict: Verdict | None = None
    """Given for prompts and results, which can be too long to judge while others wait.

    A call is judged here, so that of two at once the second sees what the first has done.
    """
    masked: dict[str, int] = field(default_factory=dict)
    is_replay: bool = False
    twins: Sequence[str] = ()
    """The digests that this call would have had in the proxy."""
    always_asks: bool = False
    bare_digest: str = ""
    """If `digest` is keyed: what finds an approval that was imported, or stored unkeyed."""

    def apply(self, books: Books) -> Checked:
        if books.control.version != self.registry.version:
            raise Stale
        if self.door is Door.API:
            run = books.run_of(self.caller, self.run_id)
        else:
            run = run_in_use(books, self.caller, self.registry, self.run_id)
        if obstacle := books.obstacle(books.family(run), replays=self.is_replay):
            raise obstacle.refusal()
        twin = take_back(books, run, self.twins) if self.twins else None
        verdict = self.verdict or self._judge(books, run)
        if twin and twin.by_person and verdict.effect is Effect.APPROVE:
            reason = "A person approved it when the model proposed it."
            verdict = replace(verdict, effect=Effect.ALLOW, reason=reason)
        if self.always_asks and verdict.effect < Effect.APPROVE:
            reason = "The agent itself asks for a person's approval."
            verdict = replace(verdict, effect=Effect.APPROVE, policy="", rule="", reason=reason)
        call = self._call(run, verdict)
        call.again = twin is not None
        if verdict.effect is Effect.APPROVE:
            approval = self._join(books) or self._ask(books, run, call)
            return Checked(approval.id, verdict, approval)
        if verdict.effect < Effect.APPROVE:
            let_through(books, run, call, self.digest)
            books.note(run, call.kind, replace(call, status=CallStatus.APPROVED))
            return Checked(call.id, verdict)
        books.note(run, call.kind, call := replace(call, status=CallStatus.BLOCKED))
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
        verdict = judge(
            self.action, situation, rules.bundles, rules.waivers, default_safe=registry.default_safe
        )
        return verdict if self.door.can_mask_calls else without_masking(verdict, self.action)

    def _call(self, run: Run, verdict: Verdict) -> ToolCall:
        watched = verdict.watched
        return ToolCall(
            id=self.call_id,
            step=run.loops if self.step is None else self.step,
            tool=_title(self.action),
            status=CallStatus.PENDING,
            side_effect=self.action.side_effect,
            arguments=self.shown_arguments,
            door=self.door.value,
            server=self.action.server,
            stage=self.action.stage,
            masked=self.masked,
            within=self.action.tool if self.action.stage is Stage.IO else "",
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
        digests = filter(None, (self.digest, self.bare_digest))
        if (asking := next(filter(None, (books.get(Asking, d) for d in digests)), None)) is None:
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
        """RiskKernel's clients can take no other no than a denied approval."""
        if self.door is not Door.API:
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


def _title(action: Action) -> str:
    if action.stage is Stage.PROMPT:
        return f"prompt to {action.model or 'a model'}"
    if action.stage is Stage.IO:
        return f"{action.io.kind} in {action.tool}"
    return action.tool if action.stage is Stage.CALL else f"result of {action.tool or 'a tool'}"


def _source(verdict: Verdict) -> dict[str, str]:
    return {"verdict": verdict.effect.name.lower(), "policy": verdict.policy, "rule": verdict.rule}
