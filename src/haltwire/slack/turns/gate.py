"""The one way by which a call runs: checked, then judged and recorded by haltwire, then done."""

from functools import partial

from msgspec.structs import replace

from haltwire.sdk import ApiError, AsyncRun, HaltwireError
from haltwire.slack import prompts
from haltwire.slack.desk import Desk
from haltwire.slack.masking import within
from haltwire.slack.state.records import Grant, Question, Turn
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tasks import log_fault
from haltwire.slack.text import sizes
from haltwire.slack.tools import TOOLS
from haltwire.slack.tools.tool import Review, Tool, Toolbox
from haltwire.slack.transcript import Call
from haltwire.slack.turns import approvals
from haltwire.slack.web.calls import Json, SlackError
from haltwire.slack.workspace import WorkspaceError
from haltwire.wire.approvals import Approval

TOOLBOX = Toolbox(TOOLS)


class Gate:
    def __init__(self, desk: Desk, turn: Turn, run: AsyncRun) -> None:
        self._desk = desk
        self._turn = turn
        self._run = run

    async def result_of(self, call: Call, position: int, decision: Approval | None) -> str | None:
        """None if it now waits for a person. `decision` is on the card that it had, if any.

        Raises `HaltwireError` if the run has stopped, or haltwire is away.
        """
        desk = self._desk
        if self._turn.call_started:
            desk.note("outcome_unknown", tool=call.tool)
            desk.tell(
                f"I was restarted during `{call.tool}`, so its outcome is unknown. It was not run "
                "again."
            )
            return prompts.UNKNOWN_OUTCOME
        if decision and decision.status == "denied":
            return _denial(decision)
        try:
            return await self._attempt(call, position, decision)
        except (Failure, WorkspaceError, SlackError, ApiError) as error:
            why = desk.core.secrets.mask(str(error))
            desk.note("tool_failed", tool=call.tool[:256], why=why[:1000])
            return why
        except HaltwireError:
            raise
        except Exception:
            log_id = log_fault(f"A tool failed in {desk.session.id}")
            desk.note("tool_failed", tool=call.tool[:256], why=f"log id {log_id}")
            return f"The tool failed unexpectedly. The operator can look up log id {log_id}."

    async def _attempt(self, call: Call, position: int, decision: Approval | None) -> str | None:
        desk, card, tool = self._desk, self._turn.card, tool_of(self._desk, call)
        desk.show_progress(tool.doing)
        review = await tool.review(desk)
        facts = facts_of(desk, call, review)
        grant = self._take_grant(call.tool, facts)
        facts |= {"call": position} if review.question else {}
        # Asking again uses an approval up. If a crash followed that, it is still this call's.
        if not (decision and decision.used_at and card and card.facts == facts):
            answer = await self._ask(call, facts, review.question, grant)
            if answer and answer.status != "approved":
                return _denial(answer) if answer.status == "denied" else None
        return desk.core.secrets.mask(await tool.run(desk, review))

    async def _ask(
        self, call: Call, facts: Json, question: Question | None, grant: Grant | None
    ) -> Approval | None:
        desk, effect = self._desk, "write" if question else ""
        if question and len(question.subject) > sizes.COMMAND:
            raise Failure(approvals.TOO_LONG)
        ours = [name for name in facts if name not in call.arguments]
        ask = partial(
            self._run.ask,
            call.tool,
            facts,
            side_effect=effect,
            always=bool(question),
            defaults=ours,
        )
        answer = await ask()
        if grant and answer and answer.status == "pending":
            reason = f"Approved when the model proposed it, as {grant.approval_id}."
            await desk.core.approver.approve(answer, reason, by=grant.on_behalf_of)
            answer = await ask()
        if answer and answer.status == "pending":
            if not (question := question or await approvals.question_of_policy(desk, answer)):
                raise Failure(approvals.TOO_LONG)
            if self._turn.card:
                again = {"Asked again": "Something has changed since the last card was approved."}
                question = replace(question, particulars=again | question.particulars)
            approvals.ask(desk, self._turn, answer, facts, question)
        return answer

    def _take_grant(self, tool: str, facts: Json) -> Grant | None:
        """It holds once, and only if the call is still all that its card showed."""
        for grant in self._turn.grants:
            if (grant.tool, grant.facts) == (tool, facts):
                self._turn.grants.remove(grant)
                return grant
        return None


def tool_of(desk: Desk, call: Call) -> Tool:
    """Raises `Failure`."""
    if (tool := TOOLBOX.read(call)).is_shown:
        masked = within(call.arguments, desk.core.secrets.mask)
        return TOOLBOX.read(replace(call, arguments=masked))
    return tool


def facts_of(desk: Desk, call: Call, review: Review) -> Json:
    """haltwire masks what has the shape of a secret, but does not know ours."""
    return dict(within(call.arguments | review.facts, desk.core.secrets.mask_known))


def _denial(approval: Approval) -> str:
    who = "policy blocks it" if approval.decided_by == "policy" else "a person denied it"
    reason = f" ({approval.reason})" if approval.reason else ""
    return prompts.NOT_RUN.format(why=who + reason)
