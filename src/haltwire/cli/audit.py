"""`haltwire audit`."""

import csv
import re
import sys
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from haltwire.cli.context import local_settings, settings
from haltwire.cli.desk import open_desk
from haltwire.cli.ledger import RunId, open_ledger
from haltwire.cli.terminal import AsJson, plain, print_json, print_table
from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.errors import Refused
from haltwire.kernel.money import format_usd, usd
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.views import moment
from haltwire.wire import audit as wire

if TYPE_CHECKING:
    from haltwire.runtime.audit.exports import Report

app = typer.Typer(help="Export, add up and verify the record.", no_args_is_help=True)

OVERDUE_S = 60
_DIMENSIONS = "provider, model, day, name, key, team or metadata.KEY"


@app.command()
def export(run_id: RunId) -> None:
    """Print a run's ledger, tool calls and whole record, signed."""
    from haltwire.runtime.audit import exports

    _print_signed(exports.export, run_id)


@app.command()
def compliance(run_id: RunId) -> None:
    """Print a signed report of a run's controls, with OWASP and EU AI Act references."""
    from haltwire.runtime.audit import compliance

    _print_signed(compliance.compliance, run_id)


@app.command()
def tools(run_id: RunId) -> None:
    """Print a run's tool calls."""
    from haltwire.runtime.audit.documents import write_document
    from haltwire.runtime.audit.exports import tool_calls

    with open_ledger() as ledger:
        run = ledger.find_run(run_id)
        members = {"run_id": run.id, "tool_calls": tool_calls(ledger.db, run)}
        write_document(sys.stdout.buffer.write, members.items())


@app.command()
def summary(
    by: Annotated[str, typer.Option(help=f"One of {_DIMENSIONS}.")],
    since: Annotated[str, typer.Option(help="From this UTC date or RFC 3339 time on.")] = "",
    until: Annotated[str, typer.Option(help="Up to, and without, this date or time.")] = "",
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """Add up what was spent."""
    if not re.match(wire.DIMENSION, by):
        raise Refused("bad_request", f"--by must be {_DIMENSIONS}; KEY has letters, digits, _, -.")
    if as_json and as_csv:
        raise Refused("bad_request", "Give --json or --csv, not both.")
    with open_desk() as desk:
        found = desk.summary(wire.SummarySearch(by, since, until))
    if as_json:
        print_json(found)
    elif as_csv:
        _print_csv(found)
    else:
        found.total.key = "TOTAL"
        columns = (by.upper(), ">CALLS", ">PROMPT", ">COMPLETION", ">DOLLARS")
        print_table(columns, map(_row, [*found.groups, found.total]), minor=())


@app.command()
def key() -> None:
    """Print the public key that this machine signs with."""
    from haltwire.runtime.audit.signing import SigningKey

    print(SigningKey(local_settings().signing_key_file).public)


@app.command()
def verify(
    target: Annotated[
        str | None, typer.Argument(metavar="[RUN | FILE]", help="By default, the whole ledger.")
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="A public key to trust besides this machine's."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on events left unsigned for over a minute.")
    ] = False,
) -> None:
    """Check the record, or an exported file, against its signatures. Exits 1 at the first fault."""
    from haltwire.runtime.audit.documents import verify_document
    from haltwire.runtime.audit.signing import TrustedKeys

    trusted = TrustedKeys(trust or [], settings().signing_key_file)
    if target and _is_file(target):
        chain = verify_document(Path(target), trusted)
        print(f"Verified the file: run {plain(chain.run_id)}, {chain.length:,} events.")
    else:
        _verify_ledger(target, trusted, strict)


def _is_file(target: str) -> bool:
    """A pipe counts, and so does a missing file that was clearly meant as one."""
    return (Path(target).exists() and not Path(target).is_dir()) or target.endswith(".json")


def _verify_ledger(target: str | None, trusted: Container[str], strict: bool) -> None:
    from haltwire.runtime.audit.verifying import verifier

    with open_ledger() as ledger:
        run_id = None if target is None else ledger.find_run(target).id
    with verifier(ledger.settings, open_database(ledger.settings), trusted) as checking:
        overdue_us = wall_clock() - OVERDUE_S * MICROS_PER_SECOND
        found = checking.family(run_id) if run_id else checking.everything()
    unsigned = (
        f"{found.unsigned_events:,} events are not signed, so a rewrite of them might not show. "
        f"The oldest is in run {plain(found.oldest_unsigned_run)}, from "
        f"{moment(found.oldest_unsigned_us):%Y-%m-%d %H:%M} UTC. A daemon or an export signs them."
    )
    is_overdue = found.unsigned_events and found.oldest_unsigned_us < overdue_us
    if is_overdue and strict:
        raise Refused("record_altered", unsigned)
    print(
        f"Verified {plain(ledger.settings.ledger_name)}: {found.runs:,} runs "
        f"({found.anchored_runs:,} anchored here), {found.events:,} events "
        f"({found.events - found.unsigned_events:,} signed)."
    )
    if is_overdue:
        print(f"Warning: {unsigned}")


def _print_signed(report: "Report", run_id: str) -> None:
    from haltwire.runtime.audit.exports import write_signed

    with open_ledger() as ledger:
        run_id = ledger.find_run(run_id).id
    connect = open_database(ledger.settings)
    write_signed(sys.stdout.buffer.write, report, run_id, ledger.settings, connect, wall_clock)


def _row(group: wire.Group) -> tuple[str, ...]:
    counts = group.calls, group.prompt_tokens, group.completion_tokens
    return group.key, *(f"{count:,}" for count in counts), format_usd(usd(group.dollars))


def _print_csv(found: wire.Summary) -> None:
    rows = csv.writer(sys.stdout, lineterminator="\n")
    rows.writerow((found.by, "calls", "promptTokens", "completionTokens", "dollars"))
    for group in found.groups:
        # A spreadsheet set to split at semicolons starts a cell after one, even within quotes.
        label = re.sub(r"""(^|;)(?=[\s"]*[=+\-@])""", r"\1'", plain(group.key))
        counts = group.calls, group.prompt_tokens, group.completion_tokens
        rows.writerow((label, *counts, f"{group.dollars:.9f}"))
