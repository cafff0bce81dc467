"""A request outside any session: a cheap model answers it, or hands it on. It sees no code."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from haltwire.sdk import HaltwireError
from haltwire.slack import prompts
from haltwire.slack.backends.protocol import Job
from haltwire.slack.core import Core
from haltwire.slack.governance.runs import proxy_of
from haltwire.slack.inbound.handoff import Handoff
from haltwire.slack.inbound.intake import Done
from haltwire.slack.state.records import Account, Request, Session
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tools.tool import Tool, Toolbox
from haltwire.slack.transcript import Entry, Prompt, Reply, Result
from haltwire.slack.turns.approvals import POLL_S
from haltwire.slack.turns.faults import explain
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json
from haltwire.slack.web.history import earlier_than

MAX_STEPS = 3
SILENCE_S = 1.5
"""After this long, the requester is told that an answer is on its way."""
HINT = "Mention me with a question, or with a task such as `fix the failing test in acme/shop`."
HELD = "Policy holds this request for approval. An operator can give it:"
UNSURE = "I am not sure what to make of that."


class CreateCodeChannel(Tool):
    """Start a coding session for this request, in a channel of its own with this short title."""

    title: str


TOOLBOX = Toolbox([CreateCodeChannel])


class Router:
    def __init__(self, core: Core, handoff: Handoff) -> None:
        self._core = core
        self._handoff = handoff
        # Of its own, so that a question does not wait behind hours of coding.
        self._seats = asyncio.Semaphore(core.config.limits.sessions)

    async def route(self, request: Request, done: Done) -> None:
        core = self._core
        if not request.said.text:
            return self._answer(request, [messages.notice(HINT)], done)
        # After a restart, what was decided stands.
        request = core.sessions.request(request.id) or request
        core.sessions.keep_request(request)
        account = core.runs.account(request.team, user := request.said.user, name="Slack router")
        # With the day, since after a restart it may be another, and a run cannot change its pool.
        account = replace(account, run_id=f"slack-{request.id}-router-{account.day}")
        core.audit.note(account, "request", user=user, channel=request.channel, ts=request.said.ts)
        waiting = asyncio.create_task(self._account_for_silence(request, account))
        try:
            decision = CreateCodeChannel(request.title) if request.title else None
            match decision or await self._consult(request, account):
                case CreateCodeChannel(title):
                    answer = [_link(request, await self._handoff.start(request, title))]
                case text:
                    answer = messages.offer(core.secrets.mask(str(text)), request.id)
        except Failure as failure:
            answer = [messages.notice(str(failure))]
        except Exception as fault:
            answer = [messages.notice(await explain(core, account, fault))]
        finally:
            waiting.cancel()
        with core.db.transaction():
            core.audit.finish(account, "answered")
            self._answer(request, answer, done)

    async def take_up(self, request: Request, done: Done) -> None:
        """The button under an answer was pressed."""
        try:
            link = _link(request, await self._handoff.start(request, request.said.text))
        except Failure as failure:
            link = messages.notice(str(failure))
        with self._core.db.transaction():
            self._core.outbox.post(request.answer_place, link, f"link-{request.said.ts}")
            done()

    async def _account_for_silence(self, request: Request, account: Account) -> None:
        """With no session there is no card, so what policy holds is decided outside Slack."""
        core, place = self._core, request.answer_place
        await asyncio.sleep(SILENCE_S)
        core.outbox.post(place, messages.notice("Looking at this…"), _name(request))
        with suppress(HaltwireError):  # The model call goes the same way, and will say so.
            if held := await core.approver.approvals(run_id=account.run_id, wait=POLL_S):
                text = f"{HELD} `haltwire approvals approve {held[-1].id}`."
                core.outbox.post(place, messages.notice(text), _name(request))

    async def _consult(self, request: Request, account: Account) -> CreateCodeChannel | str:
        core = self._core
        earlier = prompts.quoted(await earlier_than(core.slack, request))
        prompt = core.secrets.mask(prompts.joined(earlier, prompts.labelled([request.said])))
        transcript: list[Entry] = [Prompt(prompt)]
        await core.audit.flush()
        url, token = proxy_of(await core.runs.open(account))

        async def keep(reply: Reply) -> Mapping[str, str] | None:
            transcript.append(reply)
            return None

        for _ in range(MAX_STEPS):
            model = core.config.router_model
            job = Job(model, url, token, prompts.ROUTER, TOOLBOX.specs, [*transcript], keep)
            async with self._seats:
                await core.backend.carry_on(job)
            if not isinstance(reply := transcript[-1], Reply):
                raise RuntimeError("The back end returned without a reply from the model.")
            if not reply.calls:
                return reply.text.strip() or UNSURE
            for call in reply.calls:
                try:
                    return TOOLBOX.read(call)
                except Failure as failure:
                    transcript.append(Result(call.id, call.tool, str(failure)))
        return UNSURE

    def _answer(self, request: Request, parts: list[Json], done: Done) -> None:
        """The first takes the place of the message that asked for patience, if one was sent."""
        with self._core.db.transaction():
            for number, part in enumerate(parts):
                place, name = request.answer_place, "" if number else _name(request)
                self._core.outbox.post(place, part, name, otherwise=messages.unshown())
            done()


def _link(request: Request, session: Session) -> Json:
    if session.place.thread_ts:
        where = "this thread" if request.answer_place == session.place else "your message's thread"
        return messages.notice(
            f"Working on it in {where}. Reply there to steer me; others must mention me. Mention "
            "me with `hw` for the session's controls."
        )
    return messages.notice(f"Working on it in <#{session.place.channel}>.")


def _name(request: Request) -> str:
    return f"answer-{request.said.ts}"
