"""From a policy as it is written to the bundle that the kernel judges by."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from haltwire.kernel.accounts import Budget
from haltwire.kernel.conditions import Condition
from haltwire.kernel.errors import Refused
from haltwire.kernel.globs import Globs, to_regex
from haltwire.kernel.policy import Bundle
from haltwire.kernel.redaction import Detector, Redactor
from haltwire.kernel.rules import Rule, Rules
from haltwire.kernel.verdicts import Effect, Stage
from haltwire.runtime.views import read_budget
from haltwire.wire import policies as wire

_ABOUT_A_TOOL = frozenset({"tool", "args", "sideEffect"})
_UNKNOWN_AT = {
    Stage.PROMPT: _ABOUT_A_TOOL | {"result", "io"},
    Stage.CALL: frozenset({"result", "io"}),
    Stage.RESULT: frozenset({"io"}),
    Stage.IO: frozenset({"args", "sideEffect", "model", "prompt", "result"}),
}
_REASONS = {
    Effect.APPROVE: "The rule {name!r} asks for a person's approval.",
    Effect.BLOCK: "The rule {name!r} does not allow this.",
    Effect.HALT: "The rule {name!r} stops the run.",
}


class BadField(Refused):
    """Keeps the field's path, so that a file can turn it into a line."""

    def __init__(self, field: str, cause: str) -> None:
        sentence = cause[0].upper() + cause[1:].removesuffix(".")
        super().__init__("bad_request", f"`{field}`: {sentence}.")
        self.field = field


def compile_bundle(policy: wire.Policy) -> Bundle:
    """Raises `Refused`, naming the field."""
    refuse_repeats("rules", (rule.name for rule in policy.rules))
    rules = [_rule(f"rules[{index}]", rule) for index, rule in enumerate(policy.rules)]
    with _blaming("rules"):
        by_stage = {stage: Rules(rule for rule, at in rules if stage in at) for stage in Stage}
    gated_tools, gated_side_effects = _gates(policy.approval_policy.require_for)
    unattended = compile_globs("unattended", policy.unattended)
    redactions = _detectors("redact", policy.redact)
    reads = {read for rule, _ in rules if rule.condition for read in rule.condition.reads}
    watching = policy.mode == "watch"
    return Bundle(
        name=policy.name,
        watching=watching,
        budget=Budget() if watching else read_budget(policy.budget),
        unattended=Globs() if watching else unattended,
        redactions=frozenset() if watching else redactions,
        allow_unbounded=policy.allow_unbounded and not watching,
        allowlist=compile_globs("toolAllowlist", policy.tool_allowlist),
        gated_tools=gated_tools,
        gated_side_effects=gated_side_effects,
        repeat_limit=policy.repeat_limit,
        rules=by_stage,
        asks_about_calls=not watching
        and (
            bool(gated_tools)
            or any(r.effect is Effect.APPROVE and Stage.IO not in at for r, at in rules)
        ),
        reads_prompt=any(read.variable == "prompt" for read in reads),
        reads_run=any(read.variable == "run" for read in reads),
        reads_tools=not reads.isdisjoint({("run", ""), ("run", "tools")}),
    )


def refuse_repeats(field: str, names: Iterable[str]) -> None:
    seen = set()
    for index, name in enumerate(names):
        if name in seen:
            raise BadField(f"{field}[{index}].name", f"{name!r} is used twice. Rename one")
        seen.add(name)


def _gates(gates: list[wire.ApprovalRule]) -> tuple[Globs, Globs]:
    for index, gate in enumerate(gates):
        field = f"approvalPolicy.requireFor[{index}]"
        if not (gate.tool or gate.side_effect):
            raise BadField(field, "an empty entry gates nothing. Give it a tool or a sideEffect")
        _check_glob(f"{field}.tool", gate.tool)
        _check_glob(f"{field}.sideEffect", gate.side_effect)
    with _blaming("approvalPolicy.requireFor"):
        return (
            Globs(gate.tool for gate in gates if gate.tool),
            Globs(gate.side_effect for gate in gates if gate.side_effect),
        )


def tools_of(field: str, rule: wire.Rule) -> dict[str, str]:
    """A rule's globs, by their fields."""
    if isinstance(rule.tool, str):
        return {f"{field}.tool": rule.tool}
    return {f"{field}.tool[{index}]": glob for index, glob in enumerate(rule.tool or ())}


def _rule(field: str, rule: wire.Rule) -> tuple[Rule, set[Stage]]:
    tools = tools_of(field, rule)
    for where, glob in tools.items():
        _check_glob(where, glob)
    with _blaming(f"{field}.when"):
        condition = Condition(rule.when) if rule.when else None
    mentioned = set(condition.variables if condition else ()) | ({"tool"} if rule.tool else set())
    with _blaming(f"{field}.stage"):
        stages = _stages(rule.stage, mentioned)
    effect = Effect[rule.then.upper()]
    if Stage.IO in stages and (rule.redact or effect is Effect.REDACT):
        raise BadField(f"{field}.then", "I/O cannot be masked. Block it, or ask for approval")
    if effect is Effect.REDACT and not rule.redact:
        raise BadField(f"{field}.then", "nothing is named to redact. Add `redact: [email]` or such")
    if rule.redact and effect not in (Effect.REDACT, Effect.APPROVE):
        cause = f"`then: {rule.then}` masks nothing. Write `then: redact`, or remove the list"
        raise BadField(f"{field}.redact", cause)
    compiled = Rule(
        name=rule.name,
        tools=tuple(tools.values()),
        condition=condition,
        effect=effect,
        reason=rule.reason or _REASONS.get(effect, "").format(name=rule.name),
        marks=(rule.mark,) if rule.mark else (),
        redact=_detectors(f"{field}.redact", rule.redact),
    )
    return compiled, stages


def _stages(named: str | None, mentioned: set[str]) -> set[Stage]:
    if named := named or ("io" if "io" in mentioned else None):
        if unknown := mentioned & _UNKNOWN_AT[Stage(named)]:
            action = "I/O" if named == Stage.IO else f"a {named}"
            raise ValueError(f"{action} has no `{min(unknown)}`. Change the stage, or remove it")
        return {Stage(named)}
    if "result" in mentioned:
        return {Stage.RESULT}
    if mentioned & _ABOUT_A_TOOL:
        return {Stage.CALL}
    return {Stage.PROMPT} if mentioned & {"prompt", "model"} else {Stage.PROMPT, Stage.CALL}


def _detectors(field: str, items: list[wire.BuiltInPattern | wire.Pattern]) -> frozenset[Detector]:
    detectors = [
        Detector(item) if isinstance(item, str) else Detector(item.name, item.pattern)
        for item in items
    ]
    for index, detector in enumerate(detectors):
        if detector.pattern:
            with _blaming(f"{field}[{index}]"):
                Redactor([detector])
    return frozenset(detectors)


def compile_globs(field: str, globs: list[str]) -> Globs:
    for index, glob in enumerate(globs):
        _check_glob(f"{field}[{index}]", glob)
    with _blaming(field):
        return Globs(globs)


def _check_glob(field: str, glob: str) -> None:
    with _blaming(field):
        to_regex(glob)


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadField(field, str(error)) from None
