"""An approval as Slack shows it. Whatever came from a model or a repository is literal text."""

import re
from datetime import UTC, datetime

from haltwire.slack.config import Approvers
from haltwire.slack.state.records import Card, Session
from haltwire.slack.text import one_line, preformatted, sizes, visible
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json
from haltwire.slack.web.messages import Action, bold, mention, words
from haltwire.wire.approvals import Approval

_SLACK_USERS = re.compile(r"slack:(\w+(?:,\w+)*)", re.ASCII)


def on_behalf_of(*users: str) -> str:
    """As haltwire's record names those who decided."""
    return f"slack:{','.join(users)}" if any(users) else ""


def open_card(session: Session, card: Card, approvers: Approvers) -> Json:
    people = [*approvers.users] if approvers.names_anyone else [session.requester]
    called = [*map(mention, people), *map(messages.group, approvers.groups)]
    waiting = [words("Waiting for "), *_spaced(called), words(f"until {_when(card.expires_at)}.")]
    if approvers.people > 1:
        waiting += [words(" Two must approve. So far: "), *_spaced([*map(mention, card.votes)])]
        waiting += [] if card.votes else [words("nobody.")]
    choices = [messages.button("Approve once", Action.APPROVE, card.approval_id, "primary")]
    if card.question.standing_key:
        choices.append(messages.button("Allow for this session", Action.ALLOW, card.approval_id))
    choices.append(messages.button("Deny", Action.DENY, card.approval_id, "danger"))
    blocks = [*_body(session, card), messages.rich(*waiting), messages.actions(*choices)]
    pings = [f"<@{id}>" for id in people] + [f"<!subteam^{id}>" for id in approvers.groups]
    return {"text": f"{' '.join(pings)} Approval needed", "blocks": blocks}


def closed_card(session: Session, card: Card, outcome: list[Json]) -> Json:
    return {"text": "Approval closed", "blocks": [*_body(session, card), messages.rich(*outcome)]}


def decided(approval: Approval) -> list[Json]:
    at = _when(approval.decided_at.timestamp()) if approval.decided_at else ""
    if has_lapsed(approval):
        return [bold("Expired" if approval.reason == "expired" else "Withdrawn"), words(f", {at}.")]
    if users := _SLACK_USERS.fullmatch(approval.on_behalf_of):
        who = _spaced([*map(mention, users[1].split(","))])
    else:
        who = [words(f"{approval.on_behalf_of or approval.decided_by}, outside Slack, ")]
    return [bold(approval.status.capitalize()), words(" by "), *who, words(f"at {at}.")]


def has_lapsed(approval: Approval) -> bool:
    """Nobody decided in time, or its run stopped."""
    return approval.status == "denied" and approval.decided_by == "haltwire"


def _body(session: Session, card: Card) -> list[Json]:
    question = card.question
    lines = [bold("Requester: "), mention(session.requester)]
    for label, text in ({"Repository": session.repository} | question.particulars).items():
        if text:
            lines += [bold(f"\n{label}: "), words(one_line(visible(text), sizes.SECTION))]
    title = messages.rich(bold(question.title))
    subject = preformatted(question.subject, is_prose=not question.is_command)
    return [title, *subject, messages.rich(*lines)]


def _spaced(parts: list[Json]) -> list[Json]:
    return [each for part in parts for each in (part, words(" "))]


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"
