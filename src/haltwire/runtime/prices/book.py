"""Look a model up by the name that a request or a reply gives it."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from haltwire.dialects.prompt import ModelLimits
from haltwire.kernel.admission import ROOMY_LIMIT
from haltwire.kernel.errors import SetupError
from haltwire.kernel.pricing import Rates, Tariff
from haltwire.runtime.prices import limits
from haltwire.runtime.prices.catalog import (
    BUILT_IN_LISTS,
    CATALOG_FILE,
    MAKERS,
    OTHERS_FILE,
    Catalog,
    Listing,
    load_catalog,
    stored_catalog,
)
from haltwire.runtime.prices.file import Entry, read_prices
from haltwire.runtime.prices.sellers import Seller
from haltwire.runtime.settings import Settings

log = logging.getLogger(__name__)

_SUFFIX = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|[01]\d{2,3}|latest))?([-@]v\d+(:\d+)?)?$")
"""A date or a version. Any other ending, such as `-pro`, names another model."""

OWN = "price file"
"""The `source` of a price that the operator set."""

Patterns = list[tuple[re.Pattern[str], Listing]]


class Model(Struct, frozen=True):
    provider: str
    """Empty if only the price file knows the model, or nothing does."""
    tariffs: dict[str, Tariff]
    """By variant; "" is the standard one. Empty for a model with no price."""
    limits: ModelLimits
    max_output_tokens: int | None
    source: str


class PriceBook:
    def __init__(self, settings: Settings, today: date) -> None:
        check_price_file_exists(settings)
        self._path = settings.pricing_file
        self._data_dir = settings.data_dir
        self._today = today
        self.model = lru_cache(maxsize=1024)(self._look_up)
        self._stamps = self._stamp_files()
        self._entries = read_prices(self._path)
        self._lists: dict[str, Patterns] = {}
        if not settings.is_private:  # A command starts sooner if its first call does this.
            self._makers = _makers_in(self.catalog)

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self._data_dir)

    @cached_property
    def _makers(self) -> Patterns:
        return _makers_in(self.catalog)

    def refresh(self, today: date) -> None:
        """Take up edits, and prices that start today. A broken edit leaves the old in force."""
        stamps = self._stamp_files()
        if (stamps, today) != (self._stamps, self._today):
            self._stamps, self._today = stamps, today
            try:
                self._entries = read_prices(self._path)
            except SetupError as error:
                log.error("%s The earlier prices stay in force.", error)
            self._take_up_catalogs()
            self.model.cache_clear()

    def names(self) -> list[str]:
        listed = (listing.id for _, listing in self._makers)
        return sorted({name.partition("+")[0] for name in self._entries} | set(listed))

    def _take_up_catalogs(self) -> None:
        """To make one anew would stall every call, so the one in use stays until the next start."""
        others = {id: rows for id, rows in self._lists.items() if id not in BUILT_IN_LISTS}
        if catalog := stored_catalog(self._data_dir):
            self.catalog, self._makers = catalog, _makers_in(catalog)
        self._lists = others if others and not stored_catalog(self._data_dir, OTHERS_FILE) else {}

    def _stamp_files(self) -> list[tuple[int, int, int] | None]:
        catalogs = (self._data_dir / file for file in (CATALOG_FILE, OTHERS_FILE))
        return [_stamp(path) for path in (self._path, *catalogs)]

    def _look_up(self, name: str, seller: Seller | None = None) -> Model:
        """Without a `seller`, at its maker's prices."""
        spellings = list(_spellings(name.lower()))
        listing = _listing(self._makers, spellings)
        if seller:
            # The operator's price for a maker's model is the price at its maker.
            is_makers = listing and seller.prefix and listing.provider not in seller.lists
            found = (_listing(self._list(id), spellings) for id in seller.lists)
            listing = next(filter(None, found), None)
            spellings = [seller.prefix + s for s in spellings] + ([] if is_makers else spellings)
        entries: dict[str, Entry] = {}
        for spelling in reversed(spellings):
            for key, entry in self._entries.items():
                base, _, variant = key.partition("+")
                if spelling in (base, key):
                    entries["" if spelling == key else variant] = entry

        # The operator's price replaces the listed variants too: they are multiples of another.
        own = entries.get("")
        tariffs = listing.tariffs(self._today) if listing and not own else {}
        if is_free := bool(seller and seller.is_free):
            tariffs = {"": Tariff(Rates())}
        tariffs = tariffs | {variant: entry.tariff() for variant, entry in entries.items()}

        bare = name.lower().rpartition("/")[2]
        context = limits.context_tokens(bare) or (listing.context_tokens if listing else None)
        most = limits.max_output_tokens(bare)
        if context and any(above >= context for t in tariffs.values() for above, _ in t.above):
            context = None  # A price beyond the window means that a beta flag can widen it.
        if own:
            context, most = own.context_tokens or context, own.max_output_tokens or most
        if context and context <= (most or ROOMY_LIMIT):
            most = context
        return Model(
            # A prefixed name, such as anthropic/claude-opus-5, is a router's and not the maker's.
            provider=listing.provider if listing and "/" not in name else "",
            tariffs=tariffs,
            limits=ModelLimits(
                context or limits.UNKNOWN_CONTEXT_TOKENS,
                most or limits.UNKNOWN_OUTPUT_TOKENS,
                limits.image_tokens(bare),
            ),
            max_output_tokens=most,
            source=OWN if own else "catalog" if listing else "free" if is_free else "",
        )

    def _list(self, id: str) -> Patterns:
        if id not in self._lists:
            is_at_hand = id in BUILT_IN_LISTS
            catalog = self.catalog if is_at_hand else load_catalog(self._data_dir, OTHERS_FILE)
            self._lists[id] = _compiled(row for row in catalog.listings if row.provider == id)
        return self._lists[id]


def _makers_in(catalog: Catalog) -> Patterns:
    return _compiled(row for row in catalog.listings if row.provider in MAKERS)


def _compiled(rows: Iterable[Listing]) -> Patterns:
    return [(re.compile(row.pattern), row) for row in rows]


def _listing(patterns: Patterns, spellings: list[str]) -> Listing | None:
    found = (row for name in spellings for pattern, row in patterns if pattern.search(name))
    return next(found, None)


def check_price_file_exists(settings: Settings) -> None:
    if settings.pricing_file_is_named and not settings.pricing_file.exists():
        raise SetupError(
            f"HALTWIRE_PRICING_FILE names {settings.pricing_file}, which does not exist. "
            "Correct the name, or create the file with `haltwire prices set`."
        )


def _spellings(name: str) -> Iterator[str]:
    """The name, then the name without its provider prefix or its date: closest first."""
    for form in dict.fromkeys((name, name.partition("/")[2] or name, name.rpartition("/")[2])):
        yield form
        if (undated := _SUFFIX.sub("", form, count=1)) != form:
            yield undated


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
