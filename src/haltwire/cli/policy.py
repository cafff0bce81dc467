"""`haltwire policy`: the YAML file, checked without a daemon."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec import json

from haltwire.cli.context import settings
from haltwire.cli.terminal import AsJson, plain, print_json, print_table
from haltwire.kernel.money import format_usd, usd
from haltwire.wire.policies import Policy, PolicyFile

app = typer.Typer(help="Check a policy file.", no_args_is_help=True)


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
        columns = ("BUNDLE", "MODE", "BUDGET", ">TOOLS", ">APPROVALS", ">RULES", "REDACTS")
        print_table(columns, map(_row, found.policies), ("REDACTS", "BUDGET"))


@app.command()
def schema() -> None:
    """Print the file's JSON Schema, for an editor to check it as you type."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print_json(dialect | json.schema(PolicyFile))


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
