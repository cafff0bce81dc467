"""How turns begin and end, and sessions close. Each change is one transaction."""

from contextlib import suppress

from haltwire.slack import prompts
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import State, Turn
from haltwire.slack.surfaces.surface import Comment
from haltwire.slack.tools.views import worded
from haltwire.slack.transcript import Prompt, Result, open_calls
from haltwire.slack.turns import approvals
from haltwire.slack.web.calls import Json, SlackError
from haltwire.slack.web.history import earlier_than
from haltwire.slack.web.messages import bold


async def begin(desk: Desk) -> None:
    """Make the whole inbox one turn."""
    core, session = desk.core, desk.session
    preface = ""
    comments: list[Comment] = []
    if not session.turns:
        preface = prompts.quoted(await earlier_than(core.slack, session.request))
    elif session.display.canvas_id:
        with suppress(SlackError):
            _, comments = await desk.surface.read_plan()
            comments = [each for each in comments if each.id not in session.comments_read]
            preface = await worded(desk, comments)
    refusals = await _refusals(desk)
    with core.db.transaction():
        taken = core.sessions.take_inbox(session)
        for said in taken:
            if why := refusals[said.user]:
                desk.note("refused", user=said.user, ts=said.ts, what="message", why=why)
                core.whisper(session.place, said.user, why)
        if not (inbox := [said for said in taken if not refusals[said.user]]):
            return end(desk, "")
        prompt = prompts.joined(preface, *session.notes, prompts.labelled(inbox))
        session.turn = Turn(list(dict.fromkeys(said.user for said in inbox)), inbox[-1].ts)
        session.turns += 1
        session.notes = []
        session.comments_read += [comment.id for comment in comments]
        desk.save(Prompt(core.secrets.mask(prompt)))


async def _refusals(desk: Desk) -> dict[str, str]:
    """For each sender in the inbox. A message may have been queued before the clone was made."""
    core, session = desk.core, desk.session
    found: dict[str, str] = {}
    while users := {said.user for said in core.sessions.inbox(session)} - found.keys():
        for user in users:
            found[user] = await core.permissions.why_not_reach(session, user)
    return found


def end(desk: Desk, outcome: str, why: str = "", card_note: list[Json] | None = None) -> None:
    """Give each call that is left a result, so that any model takes the transcript.

    `outcome` is for the progress message, and `why` for the model.
    """
    core, session = desk.core, desk.session
    results: list[Result] = []
    with core.db.transaction():
        if turn := session.turn:
            for call in open_calls(core.sessions.transcript(session)) if why else ():
                text = prompts.CUT_OFF if turn.call_started and not results else prompts.NOT_RUN
                results.append(Result(call.id, call.tool, text.format(why=why)))
            if turn.card:
                approvals.close(desk, turn.card, card_note or [bold("Withdrawn.")])
            desk.end_progress(outcome)
        session.turn = None
        if session.state is not State.CLOSED:
            session.state = State.BUSY if core.sessions.inbox(session) else State.IDLE
        if session.state is State.IDLE:
            desk.surface.set_status("active")
        desk.save(*results)


def close(desk: Desk, why: str, user: str = "") -> None:
    """The clone and the transcript stay until their retention ends."""
    core, session = desk.core, desk.session
    with core.db.transaction():
        desk.note("closed", why=why, **{"user": user} if user else {})
        core.audit.finish(session.account, why)
        session.state = State.CLOSED
        session.closings += 1
        end(desk, "Closed.", "the session was closed")
        if not session.is_archived:
            desk.surface.set_status("closed")
        desk.save()


def reopen(desk: Desk, user: str) -> None:
    with desk.core.db.transaction():
        desk.note("reopened", user=user)
        desk.session.state, desk.session.is_archived = State.IDLE, False
        desk.session.display.status = ""
        end(desk, "")
