"""`/hw`: a session's controls, which call no model."""

from haltwire.sdk import Unreachable
from haltwire.slack.desk import Desk
from haltwire.slack.governance import wording
from haltwire.slack.inbound.arrivals import Command, Message
from haltwire.slack.state.records import Session, State
from haltwire.slack.text import escape
from haltwire.slack.tools.views import publish_diff
from haltwire.slack.workspace import WorkspaceError

USAGE = (
    "`/hw status`, `stop`, `budget`, `rollback [CHECKPOINT]`, `mute` or `unmute`. In a thread, "
    "mention me and leave out the slash."
)
LISTED_CHECKPOINTS = 5


def as_command(message: Message, session: Session) -> list[str]:
    """Its words, if it can be a command. A thread has no slashes, so there a mention can."""
    can_be = isinstance(message, Command) or (message.is_mention and session.place.thread_ts)
    return message.text.split() if can_be else []


def words_of(message: Message, session: Session) -> list[str] | None:
    """Those after `/hw`, in lower case. None if it is no control."""
    words = [word.lower() for word in as_command(message, session)]
    return words[1:] if words[:1] in (["hw"], ["/hw"]) else None


async def control(desk: Desk, user: str, words: list[str]) -> str:
    """Gives what to tell that person in private. What concerns everyone is posted."""
    match words:
        case ["status"]:
            return await _status(desk)
        case ["budget"]:
            return await _budget(desk)
        case ["rollback"]:
            return await _roll_back(desk, user, None)
        case ["rollback", number] if number.isascii() and number.isdigit() and len(number) < 10:
            return await _roll_back(desk, user, int(number))
        case ["mute" | "unmute" as verb]:
            desk.session.is_muted = verb == "mute"
            heard = "only what mentions me" if desk.session.is_muted else "every message again"
            with desk.core.db.transaction():
                desk.note(verb, user=user)
                desk.tell(f"<@{user}> {verb}d me: I read {heard}.")
                desk.save()
        case _:
            return USAGE
    return ""


async def _status(desk: Desk) -> str:
    session, workspace = desk.session, await desk.workspace()
    queued = len(desk.core.sessions.inbox(session))
    lines = [
        f"This session is {session.activity}{', and muted' * session.is_muted}. Queued: {queued}.",
        f"Run: `{session.account.run_id}`",
    ]
    if origin := workspace.origin:
        lines.append(escape(f"Repository: {origin.name}, from {origin.base_branch}"))
        for checkpoint in workspace.checkpoints[-LISTED_CHECKPOINTS:]:
            label = desk.core.secrets.mask(checkpoint.label)
            lines.append(f"Checkpoint {checkpoint.number}: {escape(label)}")
    return "\n".join(lines)


async def _budget(desk: Desk) -> str:
    try:
        levels = await desk.core.runs.levels(desk.session.account)
    except Unreachable:
        return "haltwire did not answer. Try again in a moment."
    return (
        "\n".join([*wording.report(levels), wording.why_stopped(levels)]).strip() or "None spent."
    )


async def _roll_back(desk: Desk, user: str, number: int | None) -> str:
    if desk.session.state is State.BUSY:
        return "I am still at work. Stop me first, with `/hw stop`."
    try:
        checkpoint = await (await desk.workspace()).rollback(number)
    except WorkspaceError as error:
        return escape(desk.core.secrets.mask(str(error)))
    with desk.core.db.transaction():
        desk.note("rollback", user=user, checkpoint=checkpoint.number)
        desk.tell(f"<@{user}> rolled the files back to checkpoint {checkpoint.number}.")
        note = f"A person rolled the clone back to how it was at: {checkpoint.label}."
        desk.session.notes.append(note)
        desk.save()
    await publish_diff(desk)
    desk.save()
    return ""
