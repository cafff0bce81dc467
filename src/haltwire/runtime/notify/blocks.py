"""Slack messages. An agent's text goes only in rich text elements, where nothing is markup."""

from haltwire.kernel.spelling import exact_json
from haltwire.runtime.notify.wording import particulars, standing
from haltwire.wire.approvals import Approval

APPROVE, DENY = "riskkernel_approve", "riskkernel_deny"
MAX_ARGUMENTS_BYTES = 2900
MAX_FIELD_LENGTH = 300

Json = dict[str, object]


def approval_message(approval: Approval, *, brief: bool = False) -> Json:
    """Nobody is offered to approve a call that is not shown whole. `brief` leaves arguments out."""
    fields = particulars(approval)
    arguments = "" if brief else _arguments(approval)
    named = (fields["Tool"], fields.get("Side effect", ""))
    is_whole = bool(arguments) and all(len(text) <= MAX_FIELD_LENGTH for text in named)
    is_pending = approval.status == "pending"
    title = "Approval needed" if is_pending else f"Call {approval.status}"
    lines = [_text(title, bold=True)]
    for label, value in fields.items():
        lines += [_text(f"\n{label}: "), _text(_clipped(value), code=True)]
    blocks = [_rich("section", *lines)]
    if arguments not in ("", "{}"):
        blocks.append(_rich("preformatted", _text(arguments)))
    lead = "In a terminal: " if is_whole else "This call is too long to show whole. Review it with "
    command = _text(f"haltwire approvals show {approval.id}", code=True)
    blocks.append(_rich("section", _text(f"{_clipped(standing(approval))}\n{lead}"), command))
    if is_pending:
        approve = [_button("Approve", APPROVE, "primary", approval.id)] if is_whole else []
        buttons = [*approve, _button("Deny", DENY, "danger", approval.id)]
        blocks.append({"type": "actions", "block_id": approval.id, "elements": buttons})
    # Slack reads the fallback text as markup, so it holds nothing of the agent's.
    return {"text": f"{title} ({approval.id})", "blocks": blocks}


def note_message(title: str, sentence: str) -> Json:
    return {"text": title, "blocks": [_rich("section", _text(sentence))]}


def _arguments(approval: Approval) -> str:
    """Empty if they do not fit."""
    if len(approval.arguments) > MAX_ARGUMENTS_BYTES:
        return ""
    text = exact_json(approval.arguments)
    return text if len(text.encode()) <= MAX_ARGUMENTS_BYTES else ""


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_FIELD_LENGTH else f"{text[:MAX_FIELD_LENGTH]}…"


def _rich(kind: str, *elements: Json) -> Json:
    return {"type": "rich_text", "elements": [{"type": f"rich_text_{kind}", "elements": elements}]}


def _text(text: str, **style: bool) -> Json:
    return {"type": "text", "text": text, **({"style": style} if style else {})}


def _button(label: str, action_id: str, style: str, value: str) -> Json:
    text = {"type": "plain_text", "text": label}
    return {"type": "button", "text": text, "action_id": action_id, "style": style, "value": value}
