"""App Home: how to start, and one person's sessions, approvals and budget."""

from haltwire.sdk import HaltwireError
from haltwire.slack.core import Core
from haltwire.slack.governance.wording import spend
from haltwire.slack.state.records import Session, State
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json
from haltwire.slack.web.messages import words

MAX_LISTED = 30
START = (
    "Mention me in a channel, or write to me here, with a question or a coding task. I work on a "
    "clone in a sandbox, and ask before I run anything risky."
)


async def publish(core: Core, team: str, user: str) -> None:
    if why := await core.permissions.why_not_talk(team, user, "", is_shared=False):
        blocks = [messages.rich(words(why))]
    else:
        busy = core.sessions.in_state(State.BUSY, team=team)
        sessions = busy + core.sessions.in_state(State.IDLE, team=team)[::-1]
        waiting = [
            session
            for session in busy
            if session.card
            and not await core.permissions.why_not_decide(session, user, approve=True)
        ]
        blocks = [
            *_section("Start", [messages.rich(words(START))]),
            *_section("Waiting for your approval", _listed(waiting)),
            *_section("Your sessions", _listed([s for s in sessions if s.requester == user])),
            *_section("Your budget", [messages.rich(words(await _budget(core, team, user)))]),
        ]
    await core.slack.call(
        team, "views.publish", user_id=user, view={"type": "home", "blocks": blocks}
    )


async def _budget(core: Core, team: str, user: str) -> str:
    try:
        levels = await core.runs.levels(core.runs.account(team, user))
    except HaltwireError:
        return "haltwire did not answer."
    left = {kind: core.runs.dollars(kind) for kind in ("workspace", "user")}
    left |= {kind: max(0, run.budget.dollars - run.usage.dollars) for kind, run in levels}
    told = f"${min(left.values()):,.2f} is left for today"
    if left["workspace"] < left["user"]:
        return f"{told}, which the whole workspace shares."
    yours = [f": you have spent {spend(run)}" for kind, run in levels if kind == "user"]
    return f"{told}{''.join(yours)}."


def _listed(sessions: list[Session]) -> list[Json]:
    lines = [
        messages.rich(
            {"type": "channel", "channel_id": session.place.channel},
            words(f"  {messages.name(session.title)}: {session.activity}"),
        )
        for session in sessions[:MAX_LISTED]
    ]
    return lines or [messages.rich(words("None."))]


def _section(title: str, blocks: list[Json]) -> list[Json]:
    return [{"type": "header", "text": {"type": "plain_text", "text": title}}, *blocks]
