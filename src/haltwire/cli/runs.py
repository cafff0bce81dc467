"""`haltwire runs`."""

from typing import Annotated

import typer
from msgspec import json

from haltwire.cli.desk import open_desk
from haltwire.cli.desk.ledger import LedgerDesk
from haltwire.cli.ledger import Reason, RunId, open_ledger
from haltwire.cli.options import checked
from haltwire.cli.terminal import AsJson, plain, print_json, print_table
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import LEDGER_KINDS
from haltwire.kernel.money import format_usd, usd
from haltwire.runtime import reports
from haltwire.runtime.corrections import correction
from haltwire.runtime.database import wall_clock
from haltwire.store import queries
from haltwire.wire import runs as wire

app = typer.Typer(help="See, stop and extend runs.", no_args_is_help=True)

MAX_CORRECTION_DOLLARS = 100_000


@app.command("list")
def list_runs(
    status: Annotated[str | None, typer.Option(help="Such as running, halted or failed.")] = None,
    name: Annotated[str | None, typer.Option(help="Only runs with this name.")] = None,
    key: Annotated[str | None, typer.Option(help="Only this key's runs.")] = None,
    parent: Annotated[str | None, typer.Option(help="Only this run's children.")] = None,
    since: Annotated[str | None, typer.Option(help="Opened on or after this UTC date.")] = None,
    until: Annotated[str | None, typer.Option(help="Opened before this UTC date.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many to list.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    filters = {"status": status and status.lower(), "name": name, "key": key}
    search = checked(wire.RunSearch, **filters, since=since, until=until)
    search.limit = limit
    with open_desk() as desk:
        search.parent_id = desk.whole_id(parent) if parent else ""
        runs = desk.runs(search)
    if as_json:
        print_json(runs)
    elif runs:
        columns = ("ID", "NAME", "STATUS", ">TOKENS", ">DOLLARS", ">LOOPS", "HALT", "CREATED")
        print_table(columns, map(_row, runs), (">TOKENS", "CREATED", "HALT", ">LOOPS", "NAME"))
    elif not isinstance(desk, LedgerDesk):
        print(plain(f"No run that your key may see at {desk.url} matches."))
    elif search == wire.RunSearch(limit=limit):
        print(f"No runs yet in {desk.settings.ledger_name}. Point an agent at `haltwire serve`.")
    else:
        print("No run matches.")


@app.command()
def show(run_id: RunId, as_json: AsJson = False) -> None:
    """Print a run's receipt. With --json, the run and its whole ledger."""
    from haltwire.cli.receipt import print_receipt

    with open_desk() as desk:
        run_id = desk.whole_id(run_id)
        if as_json:
            entries = desk.entries(run_id)
            print_json(json.decode(json.encode(desk.run(run_id))) | {"ledger": entries})
        else:
            print_receipt(desk.receipt(run_id))


@app.command()
def resume(run_id: RunId, as_json: AsJson = False) -> None:
    """Print what a run has left, and the checkpoint that it would go on from."""
    from haltwire.cli.resuming import print_prospects

    with open_ledger() as ledger:
        run = ledger.find_run(run_id)
        shown = LedgerDesk(ledger).run(run.id)
        checkpoint = reports.latest_checkpoint(ledger.db, OPERATOR, run.id)
    if as_json:
        print_json({"run": shown, "checkpoint": checkpoint})
    else:
        print_prospects(run, shown, checkpoint, wall_clock())


@app.command()
def cancel(run_id: RunId, reason: Reason = "", as_json: AsJson = False) -> None:
    """Stop a run and those below it for good, and end their calls in flight."""
    with open_desk() as desk:
        shown = desk.cancel(desk.whole_id(run_id), plain(reason))
        _say(shown, as_json, f"Cancelled run {shown.id}.")


@app.command()
def finish(
    run_id: RunId,
    failed: Annotated[bool, typer.Option("--failed", help="Mark it failed.")] = False,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Say that a run is over."""
    ending = wire.RunEnding("failed" if failed else "completed", plain(reason))
    with open_desk() as desk:
        shown = desk.finish(desk.whole_id(run_id), ending)
    _say(shown, as_json, f"Run {shown.id} is {shown.status}.")


@app.command()
def extend(
    run_id: RunId,
    dollars: Annotated[float | None, typer.Option(help="Dollars to add.")] = None,
    tokens: Annotated[int | None, typer.Option(help="Tokens to add.")] = None,
    loops: Annotated[int | None, typer.Option(help="Loops to add.")] = None,
    seconds: Annotated[int | None, typer.Option(help="Seconds to add.")] = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Add to a run's limits, and resume it if it had halted or finished."""
    amounts = {"dollars": dollars, "tokens": tokens, "loops": loops, "seconds": seconds}
    more = checked(wire.Extension, **amounts, reason=reason)
    with open_desk() as desk:
        shown = desk.extend(run_id := desk.whole_id(run_id), more)
    limits = [
        format_usd(usd(limit)) if unit == "dollars" else f"{limit:,} {unit}"
        for unit in amounts
        if (limit := getattr(shown.budget, unit))
    ]
    _say(shown, as_json, f"Run {run_id} is {shown.status}. Limits: {', '.join(limits) or 'none'}.")


@app.command()
def forget(run_id: RunId) -> None:
    """Delete the recorded replies of a run and of those below it. Its ledger and record stay."""
    with open_desk() as desk:
        forgotten = desk.forget(run_id := desk.whole_id(run_id))
    print(f"Recorded replies deleted from run {plain(run_id)}: {forgotten.replies:,}.")
    if not forgotten.scrubbed:
        problem = "Another process is reading the ledger, so its log may still hold them."
        raise Refused("store_unavailable", f"{problem} Run this again shortly.")


@app.command()
def correct(
    run_id: RunId,
    step: Annotated[
        int, typer.Argument(metavar="STEP", help="The call's `stepIndex` in the ledger.")
    ],
    dollars: Annotated[float, typer.Option(help="What the call really cost.")],
    reason: Reason = "",
) -> None:
    """Correct one call's charge.

    Use it when the provider's bill shows an estimate to be off. The old row stays in the ledger.
    """
    if not 0 <= dollars <= MAX_CORRECTION_DOLLARS:
        raise Refused("bad_request", f"--dollars must be from 0 to {MAX_CORRECTION_DOLLARS:,}.")
    with open_ledger() as ledger:
        events = queries.events(ledger.db, ledger.find_run(run_id), LEDGER_KINDS)
        ledger.write(command := correction(events, step, usd(dollars), plain(reason)))
    was, now = format_usd(command.charged.nanos), format_usd(command.nanos)
    print(f"Call {step} of run {command.charged.run_id} was {was}, and is now {now}.")


def _say(run: wire.Run, as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(run)
    else:
        print(plain(sentence))


def _row(run: wire.Run) -> tuple[str, ...]:
    cap = f" of {format_usd(usd(run.budget.dollars))}" if run.budget.dollars else ""
    ended = run.end_reason or ""
    return (
        run.id,
        run.name[:40],
        run.status,
        f"{run.usage.tokens:,}",
        format_usd(usd(run.usage.dollars)) + cap,
        f"{run.usage.loops:,}",
        run.halt_reason or ("" if ended == run.status else ended[:40]),
        f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
    )
