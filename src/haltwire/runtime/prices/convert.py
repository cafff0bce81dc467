"""Turn genai-prices' data into a `Catalog`. As a program, it prints the bundled one."""

import re
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal

from genai_prices import UpdatePrices, types
from genai_prices.data_snapshot import DataSnapshot, get_snapshot
from msgspec import json
from msgspec.structs import astuple, replace

from haltwire.kernel.errors import SetupError
from haltwire.kernel.pricing import Rates, Tariff
from haltwire.runtime.prices.catalog import (
    BUILT_IN_LISTS,
    CATALOG_FILE,
    OTHERS_FILE,
    Catalog,
    Listing,
    PriceList,
    maker,
)
from haltwire.runtime.prices.rates import rates_from

US_REGION_PERCENT = 110
"""Anthropic's surcharge on tokens for inference kept in the US, which the data leaves out."""
SEARCH_PREVIEW_PER_K = Decimal(25)
OUTPUT_KEYS = ("output_mtok", "output_image_mtok", "output_video_mtok")
"""Usage does not tell these apart, and a model can answer any request with a picture."""


def bundled(file: str = CATALOG_FILE) -> Catalog:
    return _convert(get_snapshot(), file)


def download(url: str | None) -> dict[str, Catalog]:
    """By the name of the file that each is kept in."""
    updater = UpdatePrices(url=url) if url else UpdatePrices()
    try:
        snapshot = updater.fetch()
        files = (CATALOG_FILE, OTHERS_FILE)
        catalogs = {file: _convert(snapshot, file) for file in files} if snapshot else {}
    except Exception as error:  # The package does not say what its fetch can raise.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise SetupError(
            f"No prices came from {updater.url}: {cause}. The old ones stay."
        ) from None
    if not (catalogs and catalogs[CATALOG_FILE].listings):
        raise SetupError(f"{updater.url} lists no OpenAI or Anthropic model. The old prices stay.")
    return catalogs


def _convert(snapshot: DataSnapshot, file: str) -> Catalog:
    listings = [
        Listing(provider.id, model.id, _pattern(model.match), model.context_window, prices)
        for provider in snapshot.providers
        if (provider.id in BUILT_IN_LISTS) == (file == CATALOG_FILE)
        for model in provider.models
        if (prices := _prices(provider.id, model))
    ]
    lists = [
        PriceList(provider.id, provider.api_pattern, provider.fallback_model_providers or [])
        for provider in snapshot.providers
    ]
    return Catalog(maker(), listings, lists if file == OTHERS_FILE else [])


def _pattern(clause: types.MatchLogic) -> str:
    match clause:
        case types.ClauseEquals():
            return f"^{re.escape(clause.equals.lower())}$"
        case types.ClauseStartsWith():
            return f"^{re.escape(clause.starts_with.lower())}"
        case types.ClauseEndsWith():
            return f"{re.escape(clause.ends_with.lower())}$"
        case types.ClauseContains():
            return re.escape(clause.contains.lower())
        case types.ClauseRegex():
            return f"(?:{clause.regex})"
        case types.ClauseOr():
            return "|".join(map(_pattern, clause.or_))
        case types.ClauseAnd():
            return "^" + "".join(f"(?=.*?(?:{_pattern(part)}))" for part in clause.and_)


def _prices(provider: str, model: types.ModelInfo) -> list[tuple[date, dict[str, Tariff]]]:
    """Today's tariffs and those announced for later; nothing if it is not billed by the token."""
    dated = model.prices if isinstance(model.prices, list) else []
    variants = model.price_variants or []
    constraints = [price.constraint for price in dated] + [v.constraint for v in variants]
    today = datetime.now(UTC).date()
    starts = {c.start_date for c in constraints if isinstance(c, types.StartDateConstraint)}
    prices = []
    for day in sorted({today} | {start for start in starts if start > today}):
        # Where the price falls at night, a cap must assume the day's.
        moments = (datetime.combine(day, time(hour), UTC) for hour in range(24 if dated else 1))
        when = max(moments, key=lambda moment: _dearness(model.get_prices(moment)))
        price = model.get_prices(when)
        if price.input_mtok is None or price.requests_kcount:
            continue
        contexts = {
            value: {key: value}
            for variant in variants
            if variant.constraint is None or variant.constraint.active(when)
            for key, value in variant.when.items()
            if key in ("service_tier", "speed") and value != "default"
        }
        tariffs = {"": _tariff(model.id, price)}
        for name, context in contexts.items():
            tariffs[name] = _tariff(model.id, model.get_prices(when, context))
        if provider == "anthropic":
            tariffs |= {f"{name}+us".lstrip("+"): _in_us(t) for name, t in tariffs.items()}
        prices.append((day, tariffs))
    return prices


def _dearness(price: types.ModelPrice) -> Decimal:
    rate = price.output_mtok
    return rate.base if isinstance(rate, types.TieredPrices) else rate or Decimal(0)


def _tariff(model_id: str, price: types.ModelPrice) -> Tariff:
    def at(tokens: int) -> Rates:
        def rate(key: str) -> Decimal | None:
            value: Decimal | types.TieredPrices | None = getattr(price, key)
            if isinstance(value, types.TieredPrices):
                passed = [tier.price for tier in value.tiers if tokens > tier.start]
                return passed[-1] if passed else value.base
            return value

        base = rate("input_mtok") or Decimal(0)
        write = rate("cache_write_mtok")
        search = SEARCH_PREVIEW_PER_K if "search-preview" in model_id else None
        return rates_from(
            base,
            max(rate(key) or Decimal(0) for key in OUTPUT_KEYS),
            cache_read=rate("cache_read_mtok"),
            cache_write=base if write is None else write,
            cache_write_long=base if write is None else rate("cache_write_1h_mtok"),
            audio_input=rate("input_audio_mtok"),
            audio_output=rate("output_audio_mtok"),
            web_search=rate("web_searches_kcount") or search,
            file_search=rate("storage_searches_kcount"),
        )

    tiered = [value for value in vars(price).values() if isinstance(value, types.TieredPrices)]
    return Tariff.stepped(at, (tier.start for value in tiered for tier in value.tiers))


def _in_us(tariff: Tariff) -> Tariff:
    def raised(rates: Rates) -> Rates:
        dearer = Rates(*(rate * US_REGION_PERCENT // 100 for rate in astuple(rates)))
        return replace(dearer, web_searches=rates.web_searches, file_searches=rates.file_searches)

    above = tuple((threshold, raised(rates)) for threshold, rates in tariff.above)
    return Tariff(raised(tariff.base), above)


if __name__ == "__main__":
    sys.stdout.buffer.write(json.encode(bundled(sys.argv[1])))
