"""Policy, for every door: which rules are in force, what they say, and the wait for a person.

```python
case = governor.referee.case(visitor, run_id, Door.MCP)
checked = await case.check_call(tool, arguments, side_effect)
if why_not := await case.clear(checked, is_gone, wait_s): ...
```

Whatever records a verdict raises `Refused` for a run that has stopped or that the verdict halts,
and `Stale` if keys or policies have changed since the visitor was identified.
"""

import dataclasses
import math
import time
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from uuid import uuid4

from msgspec import Raw, json
from msgspec.structs import replace

from haltwire.kernel.accounts import MICROS_PER_SECOND, Run
from haltwire.kernel.approvals import Collect, State
from haltwire.kernel.checking import Check, Checked
from haltwire.kernel.conduct import Conduct, situation_of
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.policy import judge
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Action, Door, Effect, Io, Situation, Stage, Verdict
from haltwire.recent import Recent
from haltwire.runtime.access import Visitor
from haltwire.runtime.actions import Arguments, shown_io, shown_result
from haltwire.runtime.approvals import Approvals
from haltwire.runtime.masking import Masker
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.refusals import why_denied
from haltwire.runtime.seals import Seals
from haltwire.runtime.settings import Settings
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import CONDUCT

REMEMBERED_RUNS = 4_000


class Referee:
    def __init__(self, store: Store, approvals: Approvals, settings: Settings) -> None:
        self.store = store
        self.approvals = approvals
        self.ttl_us = settings.approval_ttl_s * MICROS_PER_SECOND
        if settings.is_private:  # Its own token ends with the process, and an approval must not.
            settings = dataclasses.replace(settings, operator_token=settings.lasting_token)
        self.seals = Seals(settings)
        self.masker = Masker()
        self._families: Recent[list[Run]] = Recent(REMEMBERED_RUNS)

    def case(self, visitor: Visitor, run_id: str, door: Door) -> "Case":
        return Case(self, visitor, run_id, door)

    async def family(self, run_id: str) -> list[Run]:
        """Only what never changes of each: key, policy and tape. Empty for a run yet to open."""
        if (family := self._families.get(run_id)) is None:
            found = (await self.store.read(queries.families, [run_id])).get(run_id, [])
            family = self.remember(found)
        return family

    def remember(self, found: Sequence[Run]) -> list[Run]:
        """A family that is at hand, so that it need not be read."""
        family = [
            Run(r.id, key=r.key, policy=r.policy, by_operator=r.by_operator, tape_id=r.tape_id)
            for r in found
        ]
        if family:
            self._families.put(family[0].id, family, len(family))
        return family


class Case:
    """One request's dealings with the policy of one run."""

    def __init__(self, referee: Referee, visitor: Visitor, run_id: str, door: Door) -> None:
        self.visitor = visitor
        self.run_id = run_id
        self.store = referee.store
        self.approvals = referee.approvals
        self.masker = referee.masker
        self._referee = referee
        self._door = door
        self.is_replay = False

    async def rules(self) -> InForce:
        family, caller = await self._referee.family(self.run_id), self.visitor.caller
        if family and not (caller.scope or caller.owns(family[0])):
            family = []  # Its first command will be refused. Until then, it learns nothing.
        registry = self.visitor.registry
        try:
            return registry.in_force(family[0].key if family else caller.key, family)
        except Refused:
            if (await self.store.read(queries.control)).version != registry.version:
                raise Stale from None
            raise

    def keyed(self, digest: str) -> str:
        """For the ledger, whose reader could test guesses at a secret against a bare one."""
        return self._referee.seals.mark("call", digest)

    def digest_of(self, arguments: Arguments, *context: str) -> str:
        """With no secret among them, the record shows the arguments anyway."""
        digest = arguments.digest(*context)
        return self.keyed(digest) if arguments.has_secrets else digest

    async def check_call(
        self,
        tool: str,
        arguments: Arguments,
        side_effect: str = "",
        *,
        model: str = "",
        prompt: str = "",
        step: int | None = None,
        server: str = "",
        is_offered: bool = True,
        twins: Sequence[str] = (),
        always_asks: bool = False,
    ) -> Checked:
        """Judge and record a call that is about to run."""
        action = Action(
            tool=tool,
            arguments=arguments.value,
            side_effect=side_effect,
            model=model,
            prompt=prompt,
            server=server,
            is_offered=is_offered,
            stays_home=self._door is not Door.MCP,
        )
        digest = arguments.digest(self.run_id, self._door + server, tool, side_effect)
        bare_digest = ""
        if arguments.has_secrets:
            bare_digest, digest = digest, self.keyed(digest)
            twins = [*twins, *map(self.keyed, twins)]
        check = self._check(action, digest, arguments.shown, step=step)
        check.twins, check.always_asks, check.bare_digest = twins, always_asks, bare_digest
        return await self.store.submit(check)

    async def check_io(self, tool: str, io: Io) -> Checked:
        """Judge and record a request, a query or a file that a call is about to turn to."""
        action = Action(stage=Stage.IO, tool=tool, io=io, stays_home=True)
        return await self.store.submit(self._check(action, "", Raw(json.encode(shown_io(io)))))

    async def refuse_call(self, tool: str, reason: str, model: str = "") -> None:
        """Record a call that is blocked because it cannot be judged."""
        check = self._check(Action(tool=tool, model=model), "", Raw(b"{}"))
        await self.store.submit(replace(check, verdict=Verdict(Effect.BLOCK, reason=reason)))

    def latest_use_us(self) -> int:
        """An approval that is asked for now cannot be used after this."""
        return self.store.clock() + 2 * self._referee.ttl_us

    async def weigh(
        self, actions: Sequence[Action], as_of: Situation | None = None
    ) -> tuple[list[Verdict], Situation]:
        """The verdicts on a prompt or on results, not yet recorded, and the run's situation.

        That is left empty, to spare a read, if no rule reads it, sets a mark or asks a person.
        """
        rules, stage = await self.rules(), actions[0].stage
        reads_run = any(bundle.reads_run and bundle.rules[stage] for bundle in rules.bundles)
        situation = as_of or (await self.situation() if reads_run else Situation())

        def verdicts() -> list[Verdict]:
            bundles, waivers = rules.bundles, rules.waivers
            return [judge(a, situation, bundles, waivers, default_safe=False) for a in actions]

        size = sum(len(action.prompt) + len(action.result) + 500 for action in actions)
        found = await off_loop(size, verdicts)
        if not reads_run and any(each.marks or each.effect is Effect.APPROVE for each in found):
            situation = await self.situation()
        return found, situation

    async def record(
        self, action: Action, verdict: Verdict, identity: str, masked: Mapping[str, int] = {}
    ) -> Checked:
        """Put a verdict from `weigh` on record and into effect, unless it changes nothing.

        `identity` is what an approval of this prompt or result would be tied to.
        """
        if not (verdict.effect > Effect.REDACT or verdict.marks or verdict.watched or masked):
            return Checked("", verdict)
        shown: dict[str, object] = {}
        if verdict.effect is Effect.APPROVE and action.stage is Stage.RESULT:
            shown = shown_result(action.result, verdict.redact)
        digest = sha256(json.encode((self.run_id, action.stage, identity))).hexdigest()
        check = self._check(
            action, self.keyed(digest) if identity else digest, Raw(json.encode(shown))
        )
        check.bare_digest = digest if identity else ""
        return await self.store.submit(replace(check, verdict=verdict, masked=dict(masked)))

    async def clear(
        self, checked: Checked, is_gone: Callable[[], bool], wait_s: float = math.inf
    ) -> str:
        """Why the action may not go ahead, or "". A person's yes is used up by this."""
        approval = checked.approval
        if approval is None:
            return checked.verdict.reason if checked.verdict.effect >= Effect.BLOCK else ""
        give_up = time.monotonic() + wait_s
        while approval.state == State.PENDING:
            await self.approvals.await_decision(approval.id, is_gone, give_up)
            approval = await self.store.submit(Collect(self.run_id, approval.id))
        return why_denied(approval)

    def _check(self, action: Action, digest: str, shown: Raw, step: int | None = None) -> Check:
        call_id = str(uuid4())
        return Check(
            self.run_id,
            caller=self.visitor.caller,
            registry=self.visitor.registry,
            action=action,
            call_id=call_id,
            # Those clients never ask twice, so an identical call is another one.
            digest=call_id if self._door is Door.OPENBOX else digest,
            shown_arguments=shown,
            door=self._door,
            ttl_us=self._referee.ttl_us,
            step=step,
            is_replay=self.is_replay,
        )

    async def situation(self) -> Situation:
        await self.store.caught_up()  # A stream can end before its charge is committed.
        return await self.store.read(self._situation)

    def _situation(self, db: Connection) -> Situation:
        unopened = [Run(self.run_id, key=self.visitor.caller.key)]
        family = queries.families(db, [self.run_id]).get(self.run_id, unopened)
        conduct = CONDUCT.get(db, family[-1].id) or Conduct("")
        return situation_of(family[0], self.visitor.registry.terms(family[0].key).team, conduct)
