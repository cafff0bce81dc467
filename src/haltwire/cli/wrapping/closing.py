"""The last word: the receipt, what went wrong, and how to go on."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec import json, to_builtins

from haltwire.cli.resuming import extension_for
from haltwire.cli.wrapping.screen import write
from haltwire.kernel.accounts import Halt
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.runtime.spelling import plain
from haltwire.wire.receipts import Receipt, Setback


@dataclass(frozen=True)
class Closing:
    receipt: Receipt
    status: int
    command: Sequence[str]
    keyed: Sequence[str]
    """The providers that the server has a key for."""
    withheld: frozenset[str]
    is_nested: bool
    """Then it is an agent that reads this, and it is not told how to raise a limit."""

    def show(self, *, as_json: bool) -> None:
        receipt, notes, steps = self.receipt, [*self._notes()], [*self._next_steps()]
        if as_json:
            more = {"exitCode": self.status, "notes": notes, "nextSteps": steps}
            # On a line of its own, even if the child left one open.
            write(f"\n{json.encode(to_builtins(receipt) | more).decode()}\n")
            return
        if receipt.models:
            from haltwire.cli.receipt import print_receipt

            with suppress(OSError, SystemExit):  # The second is Rich's answer to a closed pipe.
                print_receipt(receipt, stderr=True)
        elif reason := receipt.run.halt_reason:
            notes.insert(0, f"Run {receipt.run.id} stopped: {WHY_STOPPED[reason]}.")
        for note in notes:
            write(f"haltwire: {plain(note)}\n")
        if steps:
            write("To go on:\n" + "".join(f"  {plain(step)}\n" for step in steps))

    def _notes(self) -> Iterator[str]:
        receipt = self.receipt
        if setback := receipt.last_setback:
            yield self._explain(setback)
        elif not (receipt.models or receipt.calls_in_flight or receipt.needed_dollars):
            yield (
                "WARNING: NO MODEL CALL CAME THROUGH. If the program made any, they went around "
                "haltwire and were not capped: it must take its base URL from the environment."
            )
        if receipt.last_cut_short:
            yield "The last reply was cut short by the output limit that the budget allowed." + (
                " That is probably why the agent stopped." if self.status else ""
            )
        names = sorted(n for n in self.withheld if not n.startswith(("HALTWIRE_", "RISKKERNEL_")))
        if names and self.status and not (receipt.run.halt_reason or self.is_nested):
            yield f"Withheld from the program: {', '.join(names)}. `--keep NAME` passes one on."

    def _explain(self, setback: Setback) -> str:
        provider, model = setback.provider, setback.model
        match setback.reason:
            case "unsent":
                return f"The last call did not reach {provider}. Check the network and its address."
            case "rejected" if provider not in self.keyed:
                return f"{provider} refused the last call, and haltwire has no key for it."
            case "rejected":
                return f"{provider} refused the last call, to {model}."
        return f"haltwire refused the last call, to {model}: {setback.reason}."

    def _next_steps(self) -> Iterator[str]:
        run = self.receipt.run
        if self.is_nested or run.halt_reason in ("", Halt.CANCELLED):
            return
        yield extension_for(run.id, run.halt_reason)
        yield shlex.join(["haltwire", "run", "--resume", run.id, "--", *self.command])
