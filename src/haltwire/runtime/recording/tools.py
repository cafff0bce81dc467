"""An MCP tool call on a tape."""

from collections import Counter

from msgspec import Struct, json

from haltwire.dialects.mcp import contents
from haltwire.dialects.mcp.messages import Members, Message, is_true, members
from haltwire.dialects.redacting import mcp_result_text
from haltwire.kernel.errors import Refused
from haltwire.kernel.recording import ReportDoubt
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.tapes import Fate, Form
from haltwire.kernel.verdicts import Action, Effect, Situation, Stage
from haltwire.runtime.actions import Arguments
from haltwire.runtime.mcp.admission import arguments_of, continues
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.recording.cue import Cue, tape_of
from haltwire.runtime.referee import Case

IN_DOUBT = (
    "The same call was sent before this run was resumed, and whether it took effect is not known. "
    "Check that first. Making the call once more runs it."
)


class Result(Struct):
    """A stored format."""

    result: bytes
    side_effect: str
    situation: Situation
    """The run as rules saw it then. A limit of one deploy must not bar the replay of that one."""


class ToolTake:
    def __init__(self, visit: Visit, cue: Cue, tool: str, arguments: Arguments) -> None:
        self._visit = visit
        self._cue = cue
        self._tool = tool
        self._arguments = arguments
        self._situation = Situation()
        self._side_effect = ""

    @classmethod
    async def of(cls, visit: Visit) -> "ToolTake | None":
        """None if the run does not record, or the request only carries on with an earlier one."""
        governor, params = visit.gateway.governor, visit.message.params or {}
        tape_id = await tape_of(governor, visit.visitor, visit.run_id)
        if not tape_id or continues(params):
            return None
        tool, (_, arguments) = str(visit.message.param("name")), await arguments_of(params)
        manner = json.encode((visit.message.is_stateless, "task" in params)).decode()
        fingerprint = bytes.fromhex(arguments.digest(visit.server.name, tool, manner))
        cue = Cue(governor, visit.run_id, tape_id, fingerprint, as_stream=False)
        return cls(visit, cue, tool, arguments)

    async def replay(self) -> Message | None:
        """The recorded answer, or None if the call is to go live. Raises `Refused`."""
        visit, cue = self._visit, self._cue
        if await cue.look(visit.client.is_gone) and (answer := await visit.ask(self._claim)):
            return answer
        if take := cue.in_doubt:
            await visit.identify()
            await cue.store.submit(ReportDoubt(cue.run_id, take.id, visit.server.name, self._tool))
            raise Refused("blocked_by_policy", IN_DOUBT)
        self._situation = await visit.ask(Case.situation)
        return None

    async def begin(self, side_effect: str) -> None:
        """Call just before it is sent."""
        self._side_effect = side_effect
        await self._cue.begin(Form.WRITE if side_effect else Form.READ)

    async def keep(self, answer: Message) -> None:
        """Call before the client gets this."""
        result = answer.result
        if result is None or is_true(result.get("isError")):
            await self._cue.end(Fate.FAILED)
        elif contents.task_started(result) or contents.needs_input(result):
            await self._cue.end(Fate.UNKEPT)
        else:
            raw = json.encode(result)
            await self._cue.keep(Result(raw, self._side_effect, self._situation), len(raw))

    async def close(self) -> None:
        """A server that gave no answer may have acted all the same."""
        await self._cue.end(Fate.UNKEPT if self._side_effect else Fate.FAILED)

    async def _claim(self, case: Case) -> Message | None:
        kept = await self._cue.claim(Result, case.visitor, self._visit.server.name, self._tool)
        if kept is None:
            return None
        try:
            return Message("2.0", self._visit.message.id, result=await self._judged(case, kept))
        except Exception:
            await self._cue.give_back()
            raise

    async def _judged(self, case: Case, kept: Result) -> Members:
        """Nothing runs, so nobody is asked. What today's rules block or mask, they still do."""
        server, size, rules = self._visit.server, len(kept.result), await case.rules()
        judges_results = any(bundle.judges_results for bundle in rules.bundles)
        text = await off_loop(size, mcp_result_text, kept.result) if judges_results else ""
        actions = [
            Action(
                stage=stage,
                tool=self._tool,
                server=server.name,
                arguments=self._arguments.value,
                side_effect=kept.side_effect,
                is_offered=server.offers(self._tool),
                result=result,
            )
            for stage, result in ((Stage.CALL, ""), (Stage.RESULT, text))
        ]
        verdicts, _ = await case.weigh(actions, kept.situation)
        for action, verdict in zip(actions, verdicts, strict=True):
            if verdict.effect >= Effect.BLOCK:
                await case.record(action, verdict, "")
                raise Refused("blocked_by_policy", verdict.reason)
        answer = members(kept.result)
        if detectors := verdicts[1].redact | rules.redactions:
            redactor = redactor_for(detectors)
            return await off_loop(size, contents.masked, answer, redactor, Counter(), whole=True)
        return answer
