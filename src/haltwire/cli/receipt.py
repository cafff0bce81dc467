"""A run's receipt, as the terminal shows it."""

from collections.abc import Iterator

from rich.console import Group
from rich.filesize import decimal
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from haltwire.cli.terminal import console, plain, table
from haltwire.kernel.money import format_dollars, format_usd, usd
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.wire.receipts import ModelTotal, Receipt, Record
from haltwire.wire.runs import Run

WIDTH = 78
BAR_CELLS = 24


def print_receipt(receipt: Receipt, *, stderr: bool = False) -> None:
    screen = console(stderr=stderr)
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, text in (*_spending(receipt), *_oddities(receipt)):
        facts.add_row(label, text)
    facts.add_row("Record", _record(receipt.record))
    columns = ("MODEL", ">CALLS", ">INPUT", ">CACHED", ">OUTPUT", ">COST")
    models = table(columns, map(_row, receipt.models))
    models.expand = True
    body = Group(facts, "", models) if receipt.models else facts
    title = Text(plain(receipt.run.name or "receipt"), "bold")
    screen.print(Panel(body, title=title, title_align="left", width=min(WIDTH, screen.width)))


def _spending(receipt: Receipt) -> Iterator[tuple[str, Text | str]]:
    run = receipt.run
    reason, used, budget = run.halt_reason, run.usage, run.budget
    status = run.status.replace("_", " for ").capitalize()
    yield "Run", plain(run.id)
    yield "Status", Text(f"Stopped: {WHY_STOPPED[reason]}" if reason else status, "bold")
    if run.end_reason:
        yield "Ended", plain(run.end_reason)
    yield "Spent", _spent(run)
    if notional := receipt.subscription_dollars:
        yield "Notional", f"{format_dollars(notional)} of that was on a subscription login"
    if run.pool:
        yield "Pool", "the runs below it share this budget, and it makes no call"
    if run.parent_id:
        yield "Parent", plain(run.parent_id)
    if run.follows:
        yield "Follows", plain(run.follows)
    if children := receipt.child_runs:
        yield "Children", f"{children:,}, which spent {format_dollars(receipt.child_dollars)}"
    if flying := receipt.calls_in_flight:
        yield "Held", f"{format_dollars(used.held_dollars)} for {_calls(flying)} in flight"
    if receipt.needed_dollars:
        unspent = format_usd(max(usd(budget.dollars) - usd(used.dollars), 0))
        yield (
            "Unspent",
            f"{unspent}: the next call could have cost {format_dollars(receipt.needed_dollars)}, "
            "since a cache hit is never assumed",
        )
    yield "Used", f"loops {_of(used.loops, budget.loops)}, tokens {_of(used.tokens, budget.tokens)}"
    if receipt.saved_dollars:
        yield "Cache", f"reads saved {format_dollars(receipt.saved_dollars)}"
    if receipt.replayed_calls:
        yield "Replayed", f"{_calls(receipt.replayed_calls)}, free"
    if tape := run.recording:
        whose = "" if tape.run_id == run.id else f", with run {tape.run_id}"
        replies = f"{tape.replies:,} {'reply' if tape.replies == 1 else 'replies'}"
        yield "Recorded", plain(f"{replies}, {decimal(tape.size_bytes)}{whose}")
        if tape.too_large:
            yield "Warning", Text(f"{_calls(tape.too_large)} not recorded: too large", "yellow")


def _oddities(receipt: Receipt) -> Iterator[tuple[str, Text | str]]:
    if receipt.limits_set:
        cut = f"{receipt.cut_short:,} cut short" if receipt.cut_short else "none cut short"
        yield "Limits", f"output limit set on {_calls(receipt.limits_set)}, {cut}"
    if receipt.estimated_calls:
        total = format_dollars(receipt.estimated_dollars)
        yield "Estimated", f"{total} for {_calls(receipt.estimated_calls)} without exact usage"
    if receipt.over_hold:
        yield "Warning", Text(f"{_calls(receipt.over_hold)} cost more than was held", "yellow")
    if receipt.unreported:
        yield "Warning", Text(f"{_calls(receipt.unreported)} reported no usage", "yellow")
    if receipt.unpriced:
        yield "Warning", Text(f"{_calls(receipt.unpriced)} had no price", "yellow")
    if reasons := dict.fromkeys(setback.reason for setback in receipt.setbacks):
        yield "Refused", plain(", ".join(reasons))


def _record(record: Record) -> Text | str:
    if record.broken_at:
        return Text(f"ALTERED: the hash chain breaks at event {record.broken_at}", "red")
    if not record.adds_up:
        return Text("ALTERED: the run's total is not the sum of its charges", "red")
    return plain(f"{record.events:,} events, hash chain intact ({record.head[:12]})")


def _row(total: ModelTotal) -> tuple[str, ...]:
    counts = total.calls, total.prompt_tokens, total.cache_read_tokens, total.completion_tokens
    return total.model, *(f"{count:,}" for count in counts), format_dollars(total.dollars)


def _spent(run: Run) -> Text:
    text = Text.assemble((format_dollars(run.usage.dollars), "bold"))
    if cap := run.budget.dollars:
        share = run.usage.dollars / cap
        filled = min(int(share * BAR_CELLS), BAR_CELLS)
        text.append(f" of {format_dollars(cap)}  ")
        text.append("█" * filled, "red" if share > 1 else "green")
        text.append("░" * (BAR_CELLS - filled), "dim")
        text.append(f" {share:.1%}")
    return text


def _of(used: int, limit: int) -> str:
    return f"{used:,} of {limit:,}" if limit else f"{used:,}"


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"
