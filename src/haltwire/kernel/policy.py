"""The one function that gives a verdict on an action, whichever door it came through."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from haltwire.kernel.accounts import Budget
from haltwire.kernel.globs import Globs
from haltwire.kernel.verdicts import Action, Effect, Situation, Stage, Verdict

HARMLESS_SIDE_EFFECTS = frozenset({"", "none", "read"})


class Bundle(Struct, frozen=True, kw_only=True):
    """A policy, compiled."""

    name: str
    budget: Budget
    allowlist: Globs
    gated_tools: Globs
    gated_side_effects: Globs
    unattended: Globs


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
    found = [verdict for bundle in bundles for verdict in _objections(action, bundle)]
    if default_safe and _needs_a_person(action, waivers):
        reason = "A call with a side effect needs a person's approval."
        found.append(Verdict(Effect.APPROVE, "", "sideEffect", reason))
    return max(found, key=lambda verdict: verdict.effect, default=Verdict())


def _objections(action: Action, bundle: Bundle) -> Iterator[Verdict]:
    if action.stage is not Stage.CALL:
        return
    if bundle.allowlist and action.tool not in bundle.allowlist:
        reason = "This tool is not among those that the run may use."
        yield Verdict(Effect.BLOCK, bundle.name, "toolAllowlist", reason)
    if action.tool in bundle.gated_tools or action.side_effect in bundle.gated_side_effects:
        reason = "This call needs a person's approval."
        yield Verdict(Effect.APPROVE, bundle.name, "approvalPolicy", reason)


def _needs_a_person(action: Action, waivers: Sequence[Bundle]) -> bool:
    return (
        action.stage is Stage.CALL
        and action.side_effect.lower() not in HARMLESS_SIDE_EFFECTS
        and not any(action.tool in waiver.unattended for waiver in waivers)
    )
