"""The last word: the exit status, the receipt, what went wrong, and how to go on."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec import json, to_builtins

from haltwire.cli.resuming import extension_for
from haltwire.cli.wrapping.screen import Screen, write
from haltwire.kernel.accounts import Halt
from haltwire.kernel.events import Outcome
from haltwire.kernel.spelling import plain
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.runtime.environment import PREFIXES
from haltwire.wire.receipts import Receipt, Setback

HALTED = 112
"""The exit status when haltwire stopped the agent, whatever the agent's own."""
PERIODS = {"daily_budget_exceeded": "DAILY", "monthly_budget_exceeded": "MONTHLY"}


def unreachable(provider: str) -> str:
    return f"{provider} cannot be reached. Check the network, and the provider's base URL."


@dataclass(frozen=True)
class Closing:
    receipt: Receipt
    child_status: int
    has_failed: bool
    """By itself, and not at a signal."""
    command: Sequence[str]
    keyed: Sequence[str]
    """The providers that the server has a key for."""
    withheld: frozenset[str]
    is_nested: bool
    """Then it is an agent that reads this, and it is not told how to raise a limit."""

    @property
    def cause(self) -> str:
        """What stopped the agent. It may give up at a refusal or a cut that halts no run."""
        receipt, run = self.receipt, self.receipt.run
        if run.halt_reason or not self.has_failed:
            return run.halt_reason
        if setback := receipt.last_setback:
            return setback.reason if setback.reason in (*WHY_STOPPED, *PERIODS) else ""
        if receipt.last_cut_short:
            used, budget = run.usage, run.budget
            by_tokens = (
                budget.tokens and used.tokens * budget.dollars > used.dollars * budget.tokens
            )
            return Halt.TOKENS if by_tokens else Halt.DOLLARS
        return ""

    @property
    def status(self) -> int:
        return HALTED if self.cause else self.child_status

    def show(self, screen: Screen, *, as_json: bool) -> None:
        receipt, notes, steps = self.receipt, [*self._notes()], [*self._next_steps()]
        if as_json:
            more = {
                "exitCode": self.status,
                "childExitCode": self.child_status,
                "stoppedBy": self.cause,
                "notes": notes,
                "nextSteps": steps,
            }
            # On a line of its own, even if the child left one open.
            write(f"\n{json.encode(to_builtins(receipt) | more).decode()}\n")
            return
        if receipt.models or (receipt.run.recording and receipt.run.recording.replies):
            from haltwire.cli.receipt import print_receipt

            with suppress(OSError, SystemExit):  # The second is Rich's answer to a closed pipe.
                print_receipt(receipt, stderr=True)
        elif reason := receipt.run.halt_reason:
            screen.say(f"Run {receipt.run.id} stopped: {WHY_STOPPED[reason]}.")
        for note in notes:
            screen.say(note)
        if steps:
            write("To go on:\n" + "".join(f"  {plain(step)}\n" for step in steps))

    def _notes(self) -> Iterator[str]:
        receipt, is_halted = self.receipt, bool(self.receipt.run.halt_reason)
        was_asked = receipt.run.usage.loops or receipt.setbacks or receipt.needed_dollars
        if receipt.last_setback and not is_halted:
            yield self._explain(receipt.last_setback)
        elif not (was_asked or receipt.replayed_calls or receipt.run.halt_reason == Halt.TOKENS):
            yield (
                "WARNING: NO MODEL CALL CAME THROUGH. If the program made any, they went around "
                "haltwire and were not capped: it must take its base URL from the environment."
            )
        if receipt.last_cut_short:
            yield "The last reply was cut short by the output limit that the budget allowed." + (
                " That is probably why the agent stopped." if self.cause and not is_halted else ""
            )
        names = sorted(name for name in self.withheld if not name.startswith(PREFIXES))
        if names and self.has_failed and not (self.cause or receipt.last_setback or self.is_nested):
            yield f"Withheld from the program: {', '.join(names)}. `--keep NAME` passes one on."

    def _explain(self, setback: Setback) -> str:
        provider, model, reason = setback.provider, setback.model, setback.reason
        refused = f"The last call, to {model}, was refused"
        if setback.message:
            return setback.message
        if reason == "outcome_unknown":
            return f"{model} was not called again, since it may have taken effect. Check that."
        if reason == Outcome.UNSENT:
            return unreachable(provider)
        if reason == Outcome.REJECTED:
            keyless = "" if provider in self.keyed else ", for which haltwire has no key"
            return f"{refused} by {provider}{keyless}."
        if reason in WHY_STOPPED:
            return f"{refused}: it could have cost more than the run has left."
        if reason in PERIODS:
            span = PERIODS[reason]
            remedy = "" if self.is_nested else f" See HALTWIRE_{span}_DOLLARS and `haltwire keys`."
            return f"{refused}: the {span.lower()} budget of the key or its team is spent.{remedy}"
        if reason == "unpriced_model":
            remedy = "" if self.is_nested else " Give it one with `haltwire prices set`."
            return f"{refused}: that model has no price.{remedy}"
        return f"{refused}: {reason}."

    def _next_steps(self) -> Iterator[str]:
        run_id, cause = self.receipt.run.id, self.cause
        can_replay = self.receipt.run.record and self.child_status
        if self.is_nested or cause == Halt.CANCELLED or not (cause or can_replay):
            return
        if cause not in ("", Halt.FINISHED, *PERIODS):
            yield extension_for(run_id, cause)
        yield shlex.join(["haltwire", "run", "--resume", run_id, "--", *self.command])
