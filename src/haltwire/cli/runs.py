"""`haltwire runs`. These open the ledger themselves, so they work with or without a daemon."""

from contextlib import closing
from typing import Annotated

import typer
from msgspec import to_builtins

from haltwire.cli.context import settings
from haltwire.cli.terminal import AsJson, plain, print_json, print_table
from haltwire.kernel.accounts import Run
from haltwire.kernel.commands import Cancel, Command
from haltwire.kernel.errors import Refused
from haltwire.kernel.money import format_usd, usd
from haltwire.runtime.corrections import correction
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.receipt import make_receipt
from haltwire.runtime.runs import is_run_id
from haltwire.runtime.views import LEDGER_KINDS, show_entry, show_run
from haltwire.store import queries
from haltwire.store.connection import Connect, Connection
from haltwire.store.transaction import Writer
from haltwire.wire import runs as wire

app = typer.Typer(help="See and stop runs.", no_args_is_help=True)

MAX_CORRECTION_DOLLARS = 100_000

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")]


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many to list.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    current = settings()
    with closing(open_database(current)()) as db:
        runs = queries.newest_runs(db, limit)
    shown = [show_run(run, wall_clock()) for run in runs]
    if as_json:
        print_json(shown)
    elif not runs:
        print(f"No runs yet in {current.ledger_name}. Point an agent at `haltwire serve`.")
    else:
        columns = ("ID", "NAME", "STATUS", ">TOKENS", ">DOLLARS", ">LOOPS", "HALT", "CREATED")
        minor = (">TOKENS", "CREATED", "HALT", ">LOOPS", "NAME")
        print_table(columns, map(_row, runs, shown), minor)


@app.command()
def show(run_id: RunId, as_json: AsJson = False) -> None:
    """Print a run's receipt. With --json, the run and its whole ledger."""
    from haltwire.cli.receipt import print_receipt

    with closing(open_database(settings())()) as db:
        run = _find(db, run_id)
        events = queries.events(db, run)
        if as_json:
            ledger = [show_entry(event) for event in events if event.kind in LEDGER_KINDS]
            print_json(to_builtins(show_run(run, wall_clock())) | {"ledger": ledger})
        else:
            print_receipt(make_receipt(run, events), wall_clock())


@app.command()
def cancel(
    run_id: RunId,
    reason: Annotated[str, typer.Option(help="Kept in the run's record.")] = "",
    as_json: AsJson = False,
) -> None:
    """Stop a run for good, and end its calls in flight."""
    connect = open_database(settings())
    with closing(connect()) as db:
        run_id = _find(db, run_id).id
        _write(connect, Cancel(run_id, "operator", plain(reason)))
        run = _find(db, run_id)
    if as_json:
        print_json(show_run(run, wall_clock()))
    else:
        print(f"Cancelled run {run.id}.")


@app.command()
def correct(
    run_id: RunId,
    step: Annotated[
        int, typer.Argument(metavar="STEP", help="The call's `stepIndex` in the ledger.")
    ],
    dollars: Annotated[float, typer.Option(help="What the call really cost.")],
    reason: Annotated[str, typer.Option(help="Kept in the run's record.")] = "",
) -> None:
    """Correct one call's charge.

    Use it when the provider's bill shows an estimate to be off. The old row stays in the ledger.
    """
    if not 0 <= dollars <= MAX_CORRECTION_DOLLARS:
        raise Refused("bad_request", f"--dollars must be from 0 to {MAX_CORRECTION_DOLLARS:,}.")
    connect = open_database(settings())
    with closing(connect()) as db:
        command = correction(
            queries.events(db, _find(db, run_id)), step, usd(dollars), plain(reason)
        )
    _write(connect, command)
    was, now = format_usd(command.charged.nanos), format_usd(command.nanos)
    print(f"Call {step} of run {command.charged.run_id} was {was}, and is now {now}.")


def _write(connect: Connect, command: Command[object]) -> None:
    with closing(Writer(connect, wall_clock)) as writer:
        (result,) = writer.run([command])
    if isinstance(result, Exception):
        raise result


def _find(db: Connection, text: str) -> Run:
    usable = bool(text) and is_run_id(text)
    if usable and (run := queries.run(db, text)):
        return run
    ids = queries.run_ids_starting(db, text, limit=2) if usable else []
    if len(ids) > 1:
        raise Refused("bad_request", f"Several runs start with {text!r}. Give more of the id.")
    if ids and (run := queries.run(db, ids[0])):
        return run
    raise Refused("not_found", f"There is no run {text!r}. See `haltwire runs list`.")


def _row(run: Run, shown: wire.Run) -> tuple[str, ...]:
    cap = f" of {format_usd(run.limit_nanos)}" if run.limit_nanos else ""
    return (
        run.id,
        run.name[:40],
        shown.status,
        f"{shown.usage.tokens:,}",
        format_usd(run.spent_nanos) + cap,
        f"{run.loops:,}",
        shown.halt_reason,
        f"{shown.created_at.astimezone():%Y-%m-%d %H:%M}",
    )
