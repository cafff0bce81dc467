"""`haltwire approvals`."""

from typing import Annotated

import typer

from haltwire.cli.desk import Desk, open_desk
from haltwire.cli.ledger import Reason
from haltwire.cli.options import checked
from haltwire.cli.terminal import AsJson, print_json, print_table
from haltwire.kernel.errors import Refused
from haltwire.kernel.spelling import exact, exact_json
from haltwire.runtime.notify.wording import particulars, standing
from haltwire.wire.approvals import Approval, ApprovalSearch, Decision

app = typer.Typer(help="See and decide tool calls that wait for a person.", no_args_is_help=True)

ApprovalId = Annotated[
    str, typer.Argument(metavar="ID", help="An approval's id, or its first characters.")
]


@app.command("list")
def list_approvals(
    everything: Annotated[bool, typer.Option("--all", help="Decided ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List pending approvals, newest first."""
    with open_desk("approver") as desk:
        approvals = desk.approvals("" if everything else "pending")
    if as_json:
        print_json(approvals)
    elif approvals:
        columns = ["ID", "RUN", ">STEP", "TOOL", "SIDE EFFECT", "CREATED"]
        columns += ["STATUS", "BY"] if everything else []
        rows = (_row(approval)[: len(columns)] for approval in approvals)
        print_table(columns, rows, ("CREATED", ">STEP", "RUN", "BY"))
    else:
        print("No approvals yet." if everything else "No approval is pending.")


@app.command()
def show(approval_id: ApprovalId, as_json: AsJson = False) -> None:
    """Print the whole call, and the rule that asked for approval."""
    with open_desk("approver") as desk:
        approval = _find(desk, approval_id)
    if as_json:
        print_json(approval)
        return
    # Arguments come first, so that long ones cannot push the rest off the screen.
    print(f"Arguments\n{exact_json(approval.arguments)}\n")
    lines = {"Approval": exact(approval.id), **particulars(approval), "Status": standing(approval)}
    for label, value in lines.items():
        print(f"{label:<12} {value}")


@app.command()
def approve(approval_id: ApprovalId, reason: Reason = "") -> None:
    """Let the call run, once."""
    print(f"Approved {_decide('approve', approval_id, reason)}.")


@app.command()
def deny(approval_id: ApprovalId, reason: Reason = "") -> None:
    """Refuse the call. The agent is told the reason."""
    print(f"Denied {_decide('deny', approval_id, reason)}.")


def _decide(word: str, text: str, reason: str) -> str:
    decision = checked(Decision, decision=word, reason=reason, decidedBy="cli")
    with open_desk("approver") as desk:
        approval = _find(desk, text)
        decision.approval_id = approval.id
        desk.decide(approval.run_id, decision)
    return exact(f"{approval.id}: {approval.tool} in run {approval.run_id}")


def _find(desk: Desk, text: str) -> Approval:
    """Decided ones count too, or a repeated command could land on another call."""
    prefix = checked(ApprovalSearch, idPrefix=text).id_prefix
    found = desk.approvals(id_prefix=prefix) if prefix else []
    found = [approval for approval in found if approval.id == prefix] or found
    if len(found) > 1:
        raise Refused("bad_request", f"Several approvals start with {text!r}. Give more of the id.")
    if not found:
        raise Refused(
            "not_found",
            f"There is no approval {text!r}, or none that your key may see. "
            "See `haltwire approvals list`.",
        )
    return found[0]


def _row(approval: Approval) -> tuple[str, ...]:
    return (
        approval.id,
        approval.run_id,
        str(approval.step_index),
        exact(approval.tool),
        exact(approval.side_effect),
        f"{approval.created_at.astimezone():%Y-%m-%d %H:%M}",
        approval.status,
        approval.decided_by,
    )
