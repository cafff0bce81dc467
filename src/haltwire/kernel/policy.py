"""The one function that gives a verdict on an action, whichever door it came through."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import Budget
from haltwire.kernel.conditions import Facts, Undecided
from haltwire.kernel.globs import Globs
from haltwire.kernel.redaction import Detector, redactor_for
from haltwire.kernel.rules import Rules
from haltwire.kernel.verdicts import Action, Effect, Situation, Stage, Verdict

HARMLESS_SIDE_EFFECTS = frozenset({"", "none", "read"})
SERVER_ALLOWLIST = "serverAllowlist"
WATCH_PREFIX = "watch:"
"""On the marks that watch-only bundles set, which no enforced rule may see."""


class Bundle(Struct, frozen=True, kw_only=True):
    """A policy, compiled.

    Doors act on `budget`, `unattended`, `redactions` and `allow_unbounded` as they find them, so in
    a watch-only bundle those are empty.
    """

    name: str
    watching: bool
    budget: Budget
    unattended: Globs
    redactions: frozenset[Detector]
    allow_unbounded: bool
    allowlist: Globs
    gated_tools: Globs
    gated_side_effects: Globs
    repeat_limit: int
    rules: Mapping[Stage, Rules]
    reads_prompt: bool
    reads_run: bool
    asks_about_calls: bool
    """Some call that declares no side effect can need a person's approval."""
    reads_tools: bool
    """Some rule reads `run.tools`, so calls must be seen even if no rule judges them."""

    @property
    def judges_prompts(self) -> bool:
        return bool(self.rules[Stage.PROMPT])

    @property
    def judges_calls(self) -> bool:
        """Even those that declare no side effect."""
        return bool(
            self.allowlist or self.gated_tools or self.rules[Stage.CALL] or self.reads_tools
        )

    @property
    def judges_results(self) -> bool:
        return bool(self.rules[Stage.RESULT])

    @property
    def bears_on_models(self) -> bool:
        """Whether the proxy must look into requests or replies for it."""
        judges = self.judges_prompts or self.judges_calls or self.judges_results
        return bool(judges or self.redactions or self.repeat_limit)


def judge(
    action: Action,
    situation: Situation,
    bundles: Sequence[Bundle],
    waivers: Sequence[Bundle],
    *,
    default_safe: bool,
) -> Verdict:
    """The strictest verdict of any bundle; among equals, the first. It never raises.

    Only `waivers`, the bundles that the operator attached, can spare a side effect its approval.
    """
    enforced: list[Verdict] = []
    watched: list[Verdict] = []
    facts: dict[bool, Facts] = {}
    for bundle in bundles:
        if bundle.watching not in facts:
            facts[bundle.watching] = Facts(action, _as_seen(situation, bundle.watching))
        found = watched if bundle.watching else enforced
        found += _by_settings(action, bundle)
        found += _by_rules(action, bundle, facts[bundle.watching])
    if not action.is_offered:
        reason = "This tool is not among those that its server may offer."
        enforced.append(Verdict(Effect.BLOCK, "", SERVER_ALLOWLIST, reason))
    if default_safe and _needs_a_person(action, waivers):
        reason = "A call with a side effect needs a person's approval."
        enforced.append(Verdict(Effect.APPROVE, "", "sideEffect", reason))
    verdict = _combine(enforced)
    if not watched:
        return verdict
    would_be = _combine(watched)
    return replace(
        verdict,
        marks=(*verdict.marks, *(WATCH_PREFIX + mark for mark in would_be.marks)),
        watched=would_be if would_be.effect > verdict.effect else None,
    )


def without_masking(verdict: Verdict, action: Action) -> Verdict:
    """For an agent that acts on its own copy of the arguments: what would be masked blocks."""
    if not verdict.redact or verdict.effect >= Effect.BLOCK:
        return verdict
    counts: Counter[str] = Counter()
    redactor_for(verdict.redact).value(action.arguments, counts)
    reason = f"The arguments may not hold: {', '.join(sorted(counts))}."
    return replace(verdict, effect=Effect.BLOCK, reason=reason) if counts else verdict


def past_repeat_limit(action: Action, bundle: Bundle) -> Verdict | None:
    if not action.repeats >= bundle.repeat_limit > 0:
        return None
    reason = f"The same call has given the same result {action.repeats} times running."
    return Verdict(Effect.HALT, bundle.name, "repeatLimit", reason)


def _as_seen(situation: Situation, watching: bool) -> Situation:
    if not situation.marks:
        return situation
    marks = (mark for mark in situation.marks if watching or not mark.startswith(WATCH_PREFIX))
    return replace(situation, marks=frozenset(mark.removeprefix(WATCH_PREFIX) for mark in marks))


def _by_settings(action: Action, bundle: Bundle) -> Iterator[Verdict]:
    if verdict := past_repeat_limit(action, bundle):
        yield verdict
    if bundle.redactions and not action.stays_home:
        yield Verdict(Effect.REDACT, bundle.name, "redact", redact=bundle.redactions)
    if action.stage is not Stage.CALL:
        return
    if bundle.allowlist and action.tool not in bundle.allowlist:
        reason = "This tool is not among those that the run may use."
        yield Verdict(Effect.BLOCK, bundle.name, "toolAllowlist", reason)
    if action.tool in bundle.gated_tools or action.side_effect in bundle.gated_side_effects:
        reason = "This call needs a person's approval."
        yield Verdict(Effect.APPROVE, bundle.name, "approvalPolicy", reason)


def _by_rules(action: Action, bundle: Bundle, facts: Facts) -> Iterator[Verdict]:
    rules = bundle.rules[action.stage]
    could_be_any_tool = action.stage is Stage.RESULT and not action.tool
    for rule in rules if could_be_any_tool else rules.about(action.tool):
        try:
            if could_be_any_tool and rule.condition and rule.condition.variables & {"tool", "args"}:
                raise Undecided("the call that gave this result is not known")
            if rule.condition is None or rule.condition.holds(facts):
                yield Verdict(
                    rule.effect, bundle.name, rule.name, rule.reason, rule.marks, redact=rule.redact
                )
        except Undecided as undecided:
            reason = f"The rule {rule.name!r} could not be evaluated, so it blocks: {undecided}."
            yield Verdict(Effect.BLOCK, bundle.name, rule.name, reason)


def _needs_a_person(action: Action, waivers: Sequence[Bundle]) -> bool:
    return (
        action.stage is Stage.CALL
        and action.side_effect.lower() not in HARMLESS_SIDE_EFFECTS
        and not any(action.tool in waiver.unattended for waiver in waivers)
    )


def _combine(verdicts: list[Verdict]) -> Verdict:
    if not verdicts:
        return Verdict()
    return replace(
        max(verdicts, key=lambda verdict: verdict.effect),
        marks=tuple(dict.fromkeys(mark for verdict in verdicts for mark in verdict.marks)),
        redact=frozenset(detector for verdict in verdicts for detector in verdict.redact),
    )
