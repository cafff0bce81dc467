"""Put past runs before a candidate policy, with the function that judged them at the time."""

import heapq
from collections.abc import Iterator

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from haltwire.kernel.accounts import MICROS_PER_SECOND, NO_LIMITS, Halt, Run
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.conduct import CallStatus, Conduct, ToolCall, situation_of
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind
from haltwire.kernel.lifecycle import DAY_RUN_PREFIX
from haltwire.kernel.policy import SERVER_ALLOWLIST, judge, without_masking
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.rules import Rule
from haltwire.kernel.standing import family_of
from haltwire.kernel.verdicts import Action, Door, Effect, Io, Stage, Verdict
from haltwire.runtime.policies.candidate import Candidate
from haltwire.runtime.tool_calls import standing_events
from haltwire.runtime.views import call_of
from haltwire.store import listings, queries
from haltwire.store.connection import Connection

_REPLAYED = (
    *(*LEDGER_KINDS, Kind.STEP, Kind.MODEL_CALL),
    *(Kind.TOOL_CALL, Kind.VERDICT, Kind.APPROVAL_ASKED),
)
_ON_RECORD = (Stage.CALL, Stage.IO)
_MASK = b"[SECRET]"


class Change(Struct, rename="camel"):
    run_id: str
    step_index: int
    action: str
    """A tool's name, "prompt to MODEL" or "budget"."""
    was: str
    would_be: str
    policy: str
    rule: str
    reason: str


class Findings(Struct, rename="camel"):
    runs: int = 0
    runs_under_the_file: int = 0
    tool_calls: int = 0
    changes: list[Change] = []
    unknown: list[Change] = []
    """The calls whose verdict hangs on a value that the record has masked."""
    not_replayed: list[str] = []


class _Asked(Struct):
    call: ToolCall


def dry_run(db: Connection, candidate: Candidate, only: Run | None, attached: str) -> Findings:
    """Over one run and those below it, or over all. `attached` names a bundle to put them under."""
    findings = Findings(not_replayed=sorted(f"{b}/{rule}" for b, rule in candidate.untested))
    if only:
        _Family(
            db, candidate, attached, findings, (only.ancestor_ids or [only.id])[-1], only.id
        ).replay()
    for run in () if only else _runs(db, OPERATOR):
        if not run.parent_id:
            _Family(db, candidate, attached, findings, run.id, run.id).replay()
    return findings


def _runs(db: Connection, caller: Caller) -> Iterator[Run]:
    after = None
    while page := listings.runs(db, caller, listings.RunFilter(), after, queries.PAGE):
        yield from page
        after = page[-1]


class _Family:
    """A top run and all below it, replayed together because rules see what any of them did."""

    def __init__(
        self,
        db: Connection,
        candidate: Candidate,
        attached: str,
        findings: Findings,
        top_id: str,
        wanted_id: str,
    ) -> None:
        self._db = db
        self._candidate = candidate
        self._findings = findings
        self._wanted = Caller("", scope=wanted_id)
        self._stored = list(_runs(db, Caller("", OPERATOR.role, top_id)))
        self._runs = {run.id: _at_its_start(run) for run in self._stored}
        self._rules = {id: self._in_force(run, attached) for id, run in self._runs.items()}
        self._conduct = Conduct(top_id)
        self._asked: dict[str, Verdict] = {}
        self._halted: set[str] = set()

    def replay(self) -> None:
        for run in filter(self._wanted.owns, self._stored):
            names = {bundle.name for bundle in self._rules[run.id].bundles}
            self._findings.runs += 1
            self._findings.runs_under_the_file += not names.isdisjoint(self._candidate.names)
        records = [standing_events(self._db, run, _REPLAYED) for run in self._stored]
        for event in heapq.merge(*records, key=lambda event: event.at_us):
            run = self._runs[event.run_id]
            if event.kind == Kind.APPROVAL_ASKED:
                call = json.decode(event.detail_json, type=_Asked).call
                if call.stage in _ON_RECORD:
                    self._asked[call.id] = self._judge_call(run, call)
            elif event.kind in (Kind.TOOL_CALL, Kind.VERDICT):
                self._act(run, json.decode(event.detail_json, type=ToolCall))
            else:
                self._use(run, event)

    def _in_force(self, run: Run, attached: str) -> InForce:
        family = family_of(run, self._runs)
        if attached and self._wanted.owns(run):
            family = [*family, Run("", policy=attached, by_operator=1)]
        registry = self._candidate.registry
        try:
            return registry.in_force(run.key, [r for r in family if r.policy in registry.bundles])
        except Refused:
            return InForce([], [])

    def _act(self, run: Run, call: ToolCall) -> None:
        if call.stage not in _ON_RECORD:
            if call.status is CallStatus.APPROVED:
                self._conduct = self._conduct.after("", call.marks)
            return
        verdict = self._asked.pop(call.id, None) or self._judge_call(run, call)
        was_refused = call.status in (CallStatus.DENIED, CallStatus.TIMEOUT)
        if verdict.effect < (Effect.APPROVE if was_refused else Effect.BLOCK):
            tool = call.tool if call.stage is Stage.CALL else ""
            self._conduct = self._conduct.after(tool, verdict.marks)

    def _judge_call(self, run: Run, call: ToolCall) -> Verdict:
        is_new_call = call.stage is Stage.CALL and not call.again
        self._findings.tool_calls += is_new_call and self._wanted.owns(run)
        action = self._action(call)
        if call.again:
            self._conduct = self._conduct.before(call.tool)
        verdict, was = self._judge(run, action), Effect[call.verdict.upper()]
        is_untestable = (call.policy, call.rule) in self._candidate.untested or not call.rule
        if was >= Effect.BLOCK and is_untestable and call.door:
            return Verdict(was)
        in_doubt = self._reading_masked(run, action) if _MASK in bytes(call.arguments) else {}
        for source, rule in in_doubt.items():
            if rule.effect > verdict.effect or source == (verdict.policy, verdict.rule):
                self._note_unknown(run, call, source)
                return Verdict(was, marks=(*verdict.marks, *call.marks))
        if call.door and not Door(call.door).can_mask_calls:
            if was is Effect.BLOCK and verdict.redact and verdict.rule == call.rule:
                return Verdict(was)  # What it was blocked for may be masked in the record.
            verdict = without_masking(verdict, action)
        effect = verdict.effect
        if effect is Effect.REDACT and not redactor_for(verdict.redact).changed([action.arguments]):
            effect = was if was < Effect.APPROVE else Effect.ALLOW  # It would mask nothing.
            verdict = Verdict(effect, marks=verdict.marks)
        if call.again and effect is Effect.APPROVE and was is Effect.ALLOW and call.rule:
            effect = was  # A person had said yes in the proxy.
        if effect is not was:
            self._note(run, call.step, call.tool, was, replace(verdict, effect=effect))
        return verdict

    def _reading_masked(self, run: Run, action: Action) -> dict[tuple[str, str], Rule]:
        """By bundle and name, the enforced rules that read a field with a mask in it."""
        fields = asdict(action.io) if action.stage is Stage.IO else action.arguments
        masked = {"", *(name for name, value in fields.items() if _MASK in json.encode(value))}
        reads = {(variable, name) for variable in ("args", "io") for name in masked}
        return {
            (bundle.name, rule.name): rule
            for bundle in self._rules[run.id].bundles
            for rule in bundle.rules[action.stage].about(action.tool)
            if not bundle.watching and rule.condition and rule.condition.reads & reads
        }

    def _action(self, call: ToolCall) -> Action:
        if call.stage is Stage.IO:
            io = json.decode(call.arguments, type=Io)
            return Action(stage=Stage.IO, tool=call.within, io=io, stays_home=True)
        return Action(
            tool=call.tool,
            arguments=json.Decoder(float_hook=float).decode(call.arguments),
            side_effect=call.side_effect,
            model=call.model,
            stays_home=call.door != Door.MCP,
            is_offered=self._is_offered(call),
        )

    def _is_offered(self, call: ToolCall) -> bool:
        """A server that is not in the file is taken to offer what it did."""
        if (allowlist := self._candidate.server_allowlists.get(call.server)) is None:
            return call.rule != SERVER_ALLOWLIST
        return not allowlist or call.tool in allowlist

    def _use(self, run: Run, event: Event) -> None:
        takes_loop = event.kind != Kind.CORRECTION
        if event.kind == Kind.CHARGE:  # A call that was announced has had its loop.
            takes_loop = call_of(event).charge.source != Door.OPENBOX
        is_call = takes_loop and event.kind != Kind.STEP
        if is_call and any(b.judges_prompts for b in self._rules[run.id].bundles):
            verdict = self._judge(run, Action(stage=Stage.PROMPT, model=event.model))
            if verdict.effect > Effect.REDACT:
                title = f"prompt to {event.model or 'a model'}"
                self._note(run, run.loops + 1, title, Effect.ALLOW, verdict)
        for member in family_of(run, self._runs):
            member.loops += takes_loop
            member.spent_nanos += event.nanos
            member.input_tokens += event.input_tokens
            member.output_tokens += event.output_tokens
            if member.id not in self._halted:
                self._check_budget(member, event.at_us)

    def _check_budget(self, run: Run, now_us: int) -> None:
        for bundle in self._rules[run.id].bundles:
            budget = bundle.budget if bundle.name in self._candidate.names else NO_LIMITS
            for reason, is_spent in (
                (Halt.DOLLARS, 0 < budget.nanos <= run.spent_nanos),
                (Halt.TOKENS, 0 < budget.tokens <= run.input_tokens + run.output_tokens),
                (Halt.LOOPS, 0 < budget.loops < run.loops),
                (Halt.TIME, 0 < budget.seconds * MICROS_PER_SECOND <= now_us - run.created_us),
            ):
                if is_spent and not (run.is_pool or run.id.startswith(DAY_RUN_PREFIX)):
                    self._halted.add(run.id)
                    verdict = Verdict(Effect.HALT, bundle.name, "budget", reason.value)
                    self._note(run, run.loops, "budget", Effect.ALLOW, verdict)
                    return

    def _judge(self, run: Run, action: Action) -> Verdict:
        registry, rules = self._candidate.registry, self._rules[run.id]
        situation = situation_of(run, registry.terms(run.key).team, self._conduct)
        return judge(
            action, situation, rules.bundles, rules.waivers, default_safe=registry.default_safe
        )

    def _note(self, run: Run, step: int, action: str, was: Effect, verdict: Verdict) -> None:
        if self._wanted.owns(run):
            effects = was.name.lower(), verdict.effect.name.lower()
            source = verdict.policy, verdict.rule, verdict.reason
            self._findings.changes.append(Change(run.id, step, action, *effects, *source))

    def _note_unknown(self, run: Run, call: ToolCall, source: tuple[str, str]) -> None:
        if self._wanted.owns(run):
            reason = "The rule reads a value in which the record has masked a secret."
            row = Change(run.id, call.step, call.tool, call.verdict, "unknown", *source, reason)
            self._findings.unknown.append(row)


def _at_its_start(run: Run) -> Run:
    return replace(run, loops=0, spent_nanos=0, input_tokens=0, output_tokens=0)
