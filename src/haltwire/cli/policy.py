"""`haltwire policy`: the YAML file, and the bundles that the ledger keeps from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import json

from haltwire.cli.context import settings
from haltwire.cli.terminal import AsJson, plain, print_json, print_table
from haltwire.kernel.errors import Refused
from haltwire.kernel.money import format_usd, usd
from haltwire.wire.policies import Policy, PolicyFile

if TYPE_CHECKING:
    from haltwire.runtime.policies.replay import Change, Findings

app = typer.Typer(help="Check and try a policy file, and see what is stored.", no_args_is_help=True)


@app.command()
def validate(
    file: Annotated[Path | None, typer.Argument(help="[default: the daemon's]")] = None,
    as_json: AsJson = False,
) -> None:
    """List a file's bundles, or name the line that is wrong and exit with 1."""
    from haltwire.runtime.policies.file import read_policy_file

    path = file or settings().policy_file
    found = read_policy_file(path)
    if as_json:
        print_json(found)
        return
    print(f"{plain(str(path))} is valid.")
    if found.policies:
        _print_bundles(found.policies)


@app.command("list")
def list_bundles(as_json: AsJson = False) -> None:
    """List the bundles in the ledger, those that have left the file included."""
    from haltwire.cli.desk import open_desk

    with open_desk() as desk:
        stored = desk.policies()
    if as_json:
        print_json(stored)
    elif stored:
        _print_bundles(stored)
    else:
        print("No bundle is stored. `haltwire serve` and `haltwire run` store the file's.")


@app.command()
def delete(name: Annotated[str, typer.Argument(metavar="BUNDLE")]) -> None:
    """Remove a bundle from the ledger. Keys and runs that still name it are refused."""
    from haltwire.cli.desk import open_desk

    with open_desk() as desk:
        desk.delete_policy(plain(name))
    print(f"Deleted the bundle {plain(name)}. A policy file that still has it will store it again.")


@app.command("dryrun", hidden=True)
@app.command("dry-run")
def dry_run(
    file: Annotated[Path, typer.Argument(help="The candidate.")],
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="[default: every past run]")
    ] = None,
    name: Annotated[
        str | None, typer.Argument(metavar="[BUNDLE]", help="Put the run under this bundle.")
    ] = None,
    bundle: Annotated[str | None, typer.Option(help="Put every run under this bundle.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a file would have changed in past runs. Nothing is stored."""
    from haltwire.cli.ledger import open_ledger
    from haltwire.runtime.policies import replay
    from haltwire.runtime.policies.candidate import candidate_of
    from haltwire.runtime.policies.file import read_policy_file

    written = read_policy_file(file)
    names = [policy.name for policy in written.policies]
    attached = name or bundle or (names[0] if run_id and len(names) == 1 else "")
    if attached and attached not in names:
        raise Refused(
            "not_found", f"{file} has no bundle {attached!r}. It has: {', '.join(names)}."
        )
    with open_ledger() as ledger:
        only = ledger.find_run(run_id) if run_id else None
        candidate = candidate_of(ledger.db, ledger.settings, written)
        findings = replay.dry_run(ledger.db, candidate, only, attached)
    if as_json:
        print_json(findings)
    else:
        _print_findings(findings)


@app.command()
def schema() -> None:
    """Print the file's JSON Schema, for an editor to check it as you type."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print_json(dialect | json.schema(PolicyFile))


def _print_findings(findings: "Findings") -> None:
    if listed := [*findings.changes, *findings.unknown]:
        columns = ("RUN", ">STEP", "ACTION", "WAS", "WOULD BE", "RULE", "REASON")
        rows = (
            (c.run_id, str(c.step_index), c.action, c.was, c.would_be, _rule(c), c.reason)
            for c in listed
        )
        print_table(columns, rows, ("REASON", ">STEP"))
    print(
        f"Runs: {findings.runs:,}, of which {findings.runs_under_the_file:,} would be under the "
        f"file. Tool calls: {findings.tool_calls:,}. Changes: {len(findings.changes):,}."
        + (f" Unknown: {len(findings.unknown):,}." if findings.unknown else "")
    )
    if findings.runs and not findings.runs_under_the_file:
        print("To try a bundle on runs that do not name it, add --bundle NAME.")
    if findings.not_replayed:
        names = plain(", ".join(findings.not_replayed))
        print(f"Not replayed, since prompts and results are not stored: {names}.")


def _print_bundles(bundles: Sequence[Policy]) -> None:
    columns = ("BUNDLE", "MODE", "BUDGET", ">TOOLS", ">APPROVALS", ">RULES", "REDACTS")
    print_table(columns, map(_row, bundles), ("REDACTS", "BUDGET"))


def _rule(change: "Change") -> str:
    return "/".join(filter(None, (change.policy, change.rule)))


def _row(policy: Policy) -> tuple[str, ...]:
    budget = policy.budget
    counts = {"tokens": budget.tokens, "loops": budget.loops, "seconds": budget.seconds}
    limits = [format_usd(usd(budget.dollars))] if budget.dollars else []
    limits += [f"{count:,} {unit}" for unit, count in counts.items() if count]
    return (
        policy.name,
        policy.mode,
        ", ".join(limits),
        str(len(policy.tool_allowlist) or "any"),
        str(len(policy.approval_policy.require_for)),
        str(len(policy.rules)),
        ", ".join(item if isinstance(item, str) else item.name for item in policy.redact),
    )
