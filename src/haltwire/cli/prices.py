"""`haltwire prices`. A running daemon takes up each change within a second."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import json

from haltwire.cli.context import daemon_url, environment, local_settings, settings
from haltwire.cli.terminal import AsJson, note, plain, print_json, print_table
from haltwire.kernel.errors import Refused
from haltwire.kernel.periods import utc_day
from haltwire.kernel.pricing import Rates
from haltwire.runtime.database import wall_clock
from haltwire.runtime.files import write_whole
from haltwire.runtime.prices.file import check_entry, read_prices, write_prices
from haltwire.runtime.prices.rates import MILLION, dollars_per

if TYPE_CHECKING:
    from haltwire.runtime.prices.book import Model

app = typer.Typer(help="See and set what models cost.", no_args_is_help=True)

_COLUMNS = {
    "model": "MODEL",
    "aboveTokens": ">ABOVE",
    "inputPerM": ">INPUT",
    "outputPerM": ">OUTPUT",
    "cacheReadPerM": ">CACHE READ",
    "cacheWritePerM": ">WRITE",
    "cacheWrite1hPerM": ">LONG WRITE",
    "maxOutputTokens": ">MAX OUTPUT",
    "source": "SOURCE",
}


@app.command()
def show(
    model: Annotated[str | None, typer.Argument(help="Show its tiers too.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print prices, in dollars per million tokens."""
    from haltwire.runtime.prices.book import PriceBook
    from haltwire.runtime.providers.directory import Directory

    if url := daemon_url(environment()):
        note(f"These are this machine's prices. The daemon at {url} may have others.")
    book = PriceBook(settings(), utc_day(wall_clock()))
    served = Directory(settings()).find(model, "openai", book) if model else None
    rows = []
    for name in [model] if model else book.names():
        found = book.model(served.model, served.seller) if served else book.model(name)
        for variant, tariff in found.tariffs.items():
            label = f"{name}+{variant}" if variant else name
            if model or not variant:
                tiers = ((0, tariff.base), *(tariff.above if model else ()))
                rows += [_row(label, above, rates, found) for above, rates in tiers]
    if model and not rows:
        close = get_close_matches(model.lower(), book.names(), n=1)
        hint = f"Did you mean {close[0]}? If not, see" if close else "See"
        raise Refused("unpriced_model", f"{model!r} has no price. {hint} `haltwire prices set -h`.")
    if as_json:
        print_json(rows)
    else:
        cells = ([_cell(key, row[key]) for key in _COLUMNS] for row in rows)
        minor = ("SOURCE", ">MAX OUTPUT", ">LONG WRITE", ">WRITE")
        print_table(list(_COLUMNS.values()), cells, minor)


@app.command("set")
def set_price(
    model: Annotated[str, typer.Argument(help="A model, or MODEL+TIER for one of its tiers.")],
    input: Annotated[float, typer.Option(help="Dollars per million input tokens.")],
    output: Annotated[float, typer.Option(help="Dollars per million output tokens.")],
    cache_read: Annotated[float | None, typer.Option(help="[default: the input rate]")] = None,
    cache_write: Annotated[float | None, typer.Option(help="[default: 1.25 times it]")] = None,
    cache_write_1h: Annotated[float | None, typer.Option(help="[default: twice it]")] = None,
    context: Annotated[int | None, typer.Option(help="The context window, in tokens.")] = None,
    max_output: Annotated[int | None, typer.Option(help="The longest reply, in tokens.")] = None,
) -> None:
    """Give a model a price, in place of any that it has."""
    name = model.strip().lower()
    fields = {
        "inputPerM": input,
        "outputPerM": output,
        "cacheReadPerM": cache_read,
        "cacheWritePerM": cache_write,
        "cacheWrite1hPerM": cache_write_1h,
        "contextTokens": context,
        "maxOutputTokens": max_output,
    }
    try:
        entry = check_entry(name, fields)
    except ValueError as error:
        raise Refused("bad_request", f"The price was not set: {error}.") from None
    path = local_settings().pricing_file
    write_prices(path, read_prices(path) | {name: entry})
    print(f"{plain(name)}: ${input:g} in and ${output:g} out per million tokens, saved in {path}")


@app.command()
def update(
    url: Annotated[str | None, typer.Option(help="A copy of the genai-prices feed.")] = None,
) -> None:
    """Download today's published prices. No other command fetches anything."""
    from haltwire.runtime.prices import convert

    folder, fresh = local_settings().data_dir, convert.download(url)
    for file, prices in fresh.items():
        write_whole(folder / file, json.encode(prices))
    count = sum(len(prices.listings) for prices in fresh.values())
    print(f"Saved the prices of {count} models in {folder}")


def _row(name: str, above: int, rates: Rates, model: "Model") -> dict[str, object]:
    picos = (rates.input, rates.output, rates.cache_read, rates.cache_write, rates.cache_write_long)
    dollars = (dollars_per(MILLION, rate) for rate in picos)
    values = (name, above, *dollars, model.max_output_tokens, model.source)
    return dict(zip(_COLUMNS, values, strict=True))


def _cell(key: str, value: object) -> str:
    if key.endswith("Tokens"):
        return f"{value:,}" if value else ""
    return f"{value:g}" if isinstance(value, float) else str(value)
