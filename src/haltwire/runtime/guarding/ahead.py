"""Judge a prompt ahead of the call that it is for, so that a refused run never starts its work.

This lets nothing through: the call is judged in full when it comes. So only an objection is
recorded here, and a person's yes is left unused, for that call to take up.
"""

import time
from collections import Counter
from uuid import uuid4

from haltwire.kernel.approvals import Lapse
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.runtime import refusals
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case
from haltwire.wire.gate import Screen, Screened


async def screen(case: Case, asked: Screen, asker: Asker) -> Screened:
    """Raises `Refused` if the prompt may not be sent."""
    action = Action(stage=Stage.PROMPT, model=asked.model, prompt=asked.prompt)
    (verdict,), _ = await case.weigh([action])
    screened = Screened()
    if verdict.effect > Effect.REDACT:
        screened.id = str(uuid4())
        checked = await case.record(action, verdict, identity_of(screened.id, verdict))
        if checked.approval is None:
            raise refusals.unsent(verdict.reason, was_asked=False)
        id = checked.approval.id
        await case.approvals.await_decision(id, asker.is_gone, time.monotonic() + asker.wait_s)
        if why_not := refusals.why_denied(await case.store.submit(Lapse(case.run_id, id))):
            raise refusals.unsent(why_not, was_asked=True)
    if verdict.redact:
        found, mask = Counter[str](), redactor_for(verdict.redact).text
        masked = await off_loop(len(asked.prompt), mask, asked.prompt, found)
        screened.masked = masked if found else None
    return screened


def identity_of(screening: str, verdict: Verdict) -> str:
    """What the approval is tied to. A call that another rule objects to is asked about anew."""
    return repr((screening, verdict.policy, verdict.rule, verdict.reason))
