"""A tool call, from its admission to its outcome, over however many requests that takes."""

import secrets
from collections import Counter
from collections.abc import Awaitable
from hashlib import sha256

from msgspec import json
from xxhash import xxh3_128_hexdigest

from haltwire.dialects.mcp import contents
from haltwire.dialects.mcp.messages import Members, Message, is_true, raw_of, scalar
from haltwire.dialects.redacting import mcp_result_text
from haltwire.kernel.checking import Checked
from haltwire.kernel.conduct import Report
from haltwire.kernel.events import Outcome
from haltwire.kernel.parking import Claim
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.runtime.actions import Arguments
from haltwire.runtime.mcp import admission, held
from haltwire.runtime.mcp.admission import Particulars
from haltwire.runtime.mcp.links import Sending
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case


class Call:
    def __init__(self, visit: Visit, about: Particulars, arguments: Arguments | None) -> None:
        self._visit = visit
        self._about = about
        self._arguments = arguments
        self.side_effect = about.side_effect
        self.parked_as = ""
        self.is_over = False
        """Whether this request has nothing more to record of it."""

    @classmethod
    async def admit(cls, visit: Visit, sending: Sending) -> tuple["Call", Sending]:
        """The call and what to send for it, once it may run. Raises `Refused` or `Interrupted`."""
        about, arguments, sending = await admission.admit(visit, sending)
        return cls(visit, about, arguments), sending

    @classmethod
    async def recall(cls, visit: Visit, name: str) -> "Call | None":
        """A call that an earlier request parked. The visit goes on under that call's run."""
        if (parked := await visit.parked(name)) is None:
            return None
        visit.run_id = parked.run_id
        visit.gateway.watch.tie(visit.live, visit.run_id)
        call = cls(visit, json.decode(parked.call_json, type=Particulars), None)
        call.parked_as, call.is_over = name, bool(parked.claimed)
        return call

    def make_resumable(self) -> str:
        """The name by which a resumed stream can find it."""
        if not self.parked_as:
            self.parked_as = self._visit.name_for("stream", secrets.token_hex(16))
            self._visit.gateway.meanwhile(self._park(self.parked_as))
        return self.parked_as

    async def pause(self, result: Members) -> Members | None:
        """If the server's answer is that the call goes on, what to tell the client."""
        if task_id := contents.task_started(result):
            if not self.is_over:
                await self._park(self._visit.name_for("task", task_id))
            self.end("task")
        elif contents.needs_input(result):
            theirs = scalar(result.get("requestState"))
            state = secrets.token_hex(16) + ("" if theirs is None else f".{theirs}")
            if not self.is_over:
                await self._park(self._visit.name_for("input", state))
            self.end("input_required")
            result = result | {"requestState": raw_of(state)}
        else:
            return None
        return result

    async def conclude(self, answer: Members, rules: InForce, *, is_error: bool) -> Members:
        """Record the call's `result` or `error`, judge it and mask it. Raises as `admit` does."""
        visit, about = self._visit, self._about
        outcome = "failed" if is_error else "error" if is_true(answer.get("isError")) else "ok"
        counts_repeats = any(bundle.repeat_limit for bundle in rules.bundles)
        judges = any(bundle.judges_results for bundle in rules.bundles)
        if not (counts_repeats or judges or rules.redactions):
            self.end(outcome)
            return answer
        raw = json.encode({name: value for name, value in answer.items() if name != "_meta"})
        repeats = 0
        if counts_repeats and not self.is_over:
            self.is_over = True
            repeats = await self._report(outcome, xxh3_128_hexdigest(about.digest.encode() + raw))
        self.end(outcome)
        action = Action(
            stage=Stage.RESULT,
            tool=about.tool,
            server=visit.server.name,
            arguments=(self._arguments or Arguments.read(about.arguments)).value,
            side_effect=about.side_effect,
            result=await off_loop(len(raw), mcp_result_text, raw) if judges else "",
            repeats=repeats,
        )

        async def judge(case: Case) -> tuple[Members, Checked]:
            verdict, shown, counts = (
                Verdict(Effect.REDACT, redact=rules.redactions),
                answer,
                Counter[str](),
            )
            if judges or counts_repeats:
                (verdict,), _ = await case.weigh([action])
            if verdict.redact:
                redactor = redactor_for(verdict.redact)
                shown = await off_loop(
                    len(raw), contents.masked, answer, redactor, counts, whole=True
                )
            identity = (
                about.digest + sha256(raw).hexdigest() if verdict.effect is Effect.APPROVE else ""
            )
            return shown, await case.record(action, verdict, identity, counts)

        shown, checked = await visit.ask(judge)
        kept = Message("2.0", error=shown) if is_error else Message("2.0", result=shown)
        await held.clear(visit, about.digest, checked, kept)
        return shown

    def end(self, outcome: str) -> None:
        """Put the outcome on record, without making the client wait. Only the first counts."""
        if not self.is_over:
            self.is_over = True
            self._visit.gateway.meanwhile(self._report(outcome))

    def leave(self, outcome: str) -> None:
        """This request is over. A call that is parked may yet end in another."""
        if not self.parked_as:
            self.end(outcome)
        elif self._arguments and not self.is_over:
            self.is_over = True
            self._visit.gateway.meanwhile(self._note(Outcome.DISCONNECTED))

    def _report(self, outcome: str, digest: str = "") -> Awaitable[int]:
        return (self._note_if_first if self.parked_as else self._note)(outcome, digest)

    async def _note_if_first(self, outcome: str, digest: str) -> int:
        """Another request may have seen a parked call end."""
        is_first = await self._visit.store.submit(Claim(self._visit.run_id, self.parked_as))
        return await self._note(outcome, digest) if is_first else 0

    def _note(self, outcome: str, digest: str = "") -> Awaitable[int]:
        visit, about = self._visit, self._about
        millis = (visit.store.clock() - about.started_us) // 1000
        digest = digest and visit.case().keyed(digest)
        submit = visit.store.submit if digest else visit.store.submit_unhurried
        return submit(Report(visit.run_id, about.id, outcome, millis, digest))

    def _park(self, name: str) -> Awaitable[None]:
        return self._visit.park(name, self._about.id, json.encode(self._about).decode())
