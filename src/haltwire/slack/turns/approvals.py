"""A card's life. The decision itself is haltwire's, wherever it is made, and is made once."""

import asyncio

from msgspec import json
from msgspec.structs import replace

from haltwire.sdk import ApiError, Unreachable
from haltwire.slack.desk import Desk
from haltwire.slack.masking import within
from haltwire.slack.state.records import Card, Question, Turn
from haltwire.slack.text import sizes
from haltwire.slack.turns import cards
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json
from haltwire.slack.web.messages import Action
from haltwire.wire.approvals import Approval

POLL_S = 120
RETRY_S = 1
DECIDE_S = 5
"""A click is answered within this, since the session's later events wait behind it."""
TOO_LONG = f"It needs approval, and a person can be shown at most {sizes.COMMAND:,} characters."
STALE = "This approval is no longer open."


def ask(desk: Desk, turn: Turn, approval: Approval, facts: Json, question: Question) -> None:
    mask = desk.core.secrets.mask_for_approver
    particulars = within(question.particulars, mask)
    shown = replace(question, subject=mask(question.subject), particulars=particulars)
    with desk.core.db.transaction():
        turn.card = Card(approval.id, facts, shown, approval.expires_at.timestamp())
        desk.show_progress("Waiting for approval")
        _show(desk, turn.card)
        desk.surface.set_status("suspended")
        desk.save()


async def question_of_policy(desk: Desk, approval: Approval) -> Question | None:
    """For what policy, and not a tool, asks about. What cannot be shown whole is denied."""
    arguments = json.format(bytes(approval.arguments)).decode()
    if len(arguments) <= sizes.COMMAND:
        return Question(f"Allow {approval.tool}?", arguments, {"Why it asks": approval.why})
    await desk.core.approver.deny(approval, TOO_LONG)
    return None


async def outcome(desk: Desk, card: Card) -> Approval:
    """Waits for as long as it takes, through any outage of haltwire."""
    while True:
        try:
            approval = await desk.core.approver.approval(card.approval_id, wait=POLL_S)
            if approval.status != "pending":
                break
        except Unreachable:
            await asyncio.sleep(RETRY_S)
    with desk.core.db.transaction():
        close(desk, card, cards.decided(approval))
        desk.save()
    return approval


def close(desk: Desk, card: Card, outcome: list[Json]) -> None:
    if card.is_closed:
        return
    card.is_decided = card.is_closed = True
    message = cards.closed_card(desk.session, card, outcome)
    desk.core.outbox.post(desk.session.place, message, _name(card))


async def click(desk: Desk, user: str, action: Action, approval_id: str) -> str:
    """Gives what to tell that person in private, if anything."""
    core, session, approve = desk.core, desk.session, action is not Action.DENY
    why = await core.permissions.why_not_decide(session, user, approve=approve)
    if not (card := session.card) or card.approval_id != approval_id:
        why = STALE
    if why or not card:
        desk.note("refused_click", user=user, approval=approval_id, why=why)
        return why
    deciders = [user]
    if approve and core.permissions.approvers(session).people > 1:
        deciders = [*(voter for voter in card.votes[:1] if voter != user), user]
        if len(deciders) == 1:
            with core.db.transaction():
                card.votes = deciders
                desk.note("vote", user=user, approval=approval_id)
                _show(desk, card)
                desk.save()
            return "Your approval is counted. It takes one more person's."
    try:
        async with asyncio.timeout(DECIDE_S):
            decide = core.approver.approve if approve else core.approver.deny
            await decide(
                await core.approver.approval(approval_id), by=cards.on_behalf_of(*deciders)
            )
    except (Unreachable, TimeoutError):
        return "haltwire did not answer, and nothing runs without it. Click again in a moment."
    except ApiError as error:
        if error.code != "already_resolved":
            raise
        return STALE
    card.is_decided = True
    if action is Action.ALLOW and card.question.standing_key:
        session.standing.append(card.question.standing_key)
        desk.note("allowed_for_session", user=user, approval=approval_id)
    desk.save()
    return ""


def _show(desk: Desk, card: Card) -> None:
    message = cards.open_card(desk.session, card, desk.core.permissions.approvers(desk.session))
    elsewhere = messages.notice(
        "An approval is needed, and Slack would not show it. An operator can review it with "
        f"`haltwire approvals show {card.approval_id}`."
    )
    desk.core.outbox.post(desk.session.place, message, _name(card), otherwise=elsewhere)


def _name(card: Card) -> str:
    return f"card-{card.approval_id}"
