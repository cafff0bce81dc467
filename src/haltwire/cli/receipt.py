"""A run's receipt, as the terminal shows it."""

from collections.abc import Iterator

from rich.console import Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from haltwire.cli.terminal import console, plain, table
from haltwire.kernel.accounts import Halt, Run
from haltwire.kernel.money import format_usd
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.runtime.receipt import Receipt

WIDTH = 78
BAR_CELLS = 24


def print_receipt(receipt: Receipt) -> None:
    run, screen = receipt.run, console()
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, text in _facts(receipt):
        facts.add_row(label, text)
    models = table(
        ("MODEL", ">CALLS", ">INPUT", ">CACHED", ">OUTPUT", ">COST"),
        (
            (
                model,
                *(f"{n:,}" for n in (t.calls, t.input_tokens, t.cached_tokens, t.output_tokens)),
                format_usd(t.nanos),
            )
            for model, t in sorted(receipt.models.items(), key=lambda item: -item[1].nanos)
        ),
    )
    models.expand = True
    body = Group(facts, "", models) if receipt.models else facts
    title = Text(plain(run.name or "receipt"), "bold")
    screen.print(Panel(body, title=title, title_align="left", width=min(WIDTH, screen.width)))


def _facts(receipt: Receipt) -> Iterator[tuple[str, Text | str]]:
    run, reason = receipt.run, receipt.halt_reason
    status = receipt.status.replace("_", " for ").capitalize()
    yield "Run", plain(run.id)
    yield "Status", Text(f"Stopped: {WHY_STOPPED[reason]}" if reason else status, "bold")
    yield "Spent", _spent(run)
    if run.parent_id:
        yield "Parent", plain(run.parent_id)
    if receipt.children:
        yield "Children", f"{receipt.children:,}, which spent {format_usd(receipt.children_nanos)}"
    if run.open_holds:
        yield "Held", f"{format_usd(run.held_nanos)} for {_calls(run.open_holds)} in flight"
    if receipt.needed and reason == Halt.DOLLARS:
        yield (
            "Unspent",
            f"{format_usd(run.unspent().nanos)}: the next call could have cost "
            f"{format_usd(receipt.needed)}, since a cache hit is never assumed",
        )
    tokens = run.input_tokens + run.output_tokens
    yield "Used", f"loops {_of(run.loops, run.limit_loops)}, tokens {_of(tokens, run.limit_tokens)}"
    if receipt.saved_nanos:
        yield "Cache", f"reads saved {format_usd(receipt.saved_nanos)}"
    if receipt.limits_set:
        cut = f"{receipt.cut_short:,} cut short" if receipt.cut_short else "none cut short"
        yield "Limits", f"output limit set on {_calls(receipt.limits_set)}, {cut}"
    if receipt.estimates:
        total = format_usd(sum(receipt.estimates.values()))
        yield "Estimated", f"{total} for {_calls(len(receipt.estimates))} without exact usage"
    if receipt.over_hold:
        yield "Warning", Text(f"{_calls(receipt.over_hold)} cost more than was held", "yellow")
    if receipt.unpriced:
        yield "Warning", Text(f"{_calls(receipt.unpriced)} had no price", "yellow")
    if receipt.refusals:
        yield "Refused", plain(", ".join(receipt.refusals))
    accounted = receipt.children_nanos + sum(total.nanos for total in receipt.models.values())
    # Children that are at work may have been charged since their parent was read.
    is_moving = receipt.children and not run.ending
    if receipt.broken_at:
        yield "Record", Text(f"ALTERED: the hash chain breaks at event {receipt.broken_at}", "red")
    elif run.spent_nanos != accounted and not is_moving:
        yield "Record", Text("ALTERED: the run's total is not the sum of its charges", "red")
    else:
        yield "Record", f"{run.chain_length:,} events, hash chain intact ({run.chain_head[:12]})"


def _spent(run: Run) -> Text:
    text = Text.assemble((format_usd(run.spent_nanos), "bold"))
    if run.limit_nanos:
        share = run.spent_nanos / run.limit_nanos
        filled = min(int(share * BAR_CELLS), BAR_CELLS)
        text.append(f" of {format_usd(run.limit_nanos)}  ")
        text.append("█" * filled, "red" if share > 1 else "green")
        text.append("░" * (BAR_CELLS - filled), "dim")
        text.append(f" {share:.1%}")
    return text


def _of(used: int, limit: int) -> str:
    return f"{used:,} of {limit:,}" if limit else f"{used:,}"


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"
