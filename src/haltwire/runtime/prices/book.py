"""Look a model up by the name that a request or a reply gives it."""

import logging
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from haltwire.dialects.prompt import ModelLimits
from haltwire.kernel.admission import ROOMY_LIMIT
from haltwire.kernel.errors import SetupError
from haltwire.kernel.pricing import Tariff
from haltwire.runtime.prices import limits
from haltwire.runtime.prices.catalog import CATALOG_FILE, Listing, load_catalog
from haltwire.runtime.prices.file import Entry, read_prices
from haltwire.runtime.settings import Settings

log = logging.getLogger(__name__)

_SUFFIX = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|[01]\d{2,3}|latest))?([-@]v\d+(:\d+)?)?$")
"""A date or a version. Any other ending, such as `-pro`, names another model."""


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
        self._load()

    def refresh(self, today: date) -> None:
        """Take up edits, and prices that start today. A broken edit leaves the old in force."""
        stamps = self._stamp_files()
        if (stamps, today) != (self._stamps, self._today):
            self._stamps, self._today = stamps, today
            try:
                self._load()
            except SetupError as error:
                log.error("%s The earlier prices stay in force.", error)
            self.model.cache_clear()

    def names(self) -> list[str]:
        listed = (listing.id for listing in self.catalog.listings)
        return sorted({name.partition("+")[0] for name in self._entries} | set(listed))

    def _load(self) -> None:
        self._entries, self.catalog = read_prices(self._path), load_catalog(self._data_dir)
        self._patterns = [(re.compile(row.pattern), row) for row in self.catalog.listings]

    def _stamp_files(self) -> list[tuple[int, int, int] | None]:
        return [_stamp(self._path), _stamp(self._data_dir / CATALOG_FILE)]

    def _look_up(self, name: str) -> Model:
        spellings = list(_spellings(name.lower()))
        listing = next(filter(None, map(self._listing, spellings)), None)
        entries: dict[str, Entry] = {}
        for spelling in reversed(spellings):
            for key, entry in self._entries.items():
                base, _, variant = key.partition("+")
                if spelling in (base, key):
                    entries["" if spelling == key else variant] = entry

        # The operator's price replaces the listed variants too: they are multiples of another.
        own = entries.get("")
        tariffs = listing.tariffs(self._today) if listing and not own else {}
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
            source="price file" if own else "catalog" if listing else "",
        )

    def _listing(self, name: str) -> Listing | None:
        return next((row for pattern, row in self._patterns if pattern.search(name)), None)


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
