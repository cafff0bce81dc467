"""Published prices, from the genai-prices package, kept as a small file in the data directory.

Importing that package costs some 35 MB and half a second. So a child process converts its data
once for each version of it, and the daemon reads only the result.
"""

import subprocess
import sys
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path

from msgspec import DecodeError, Struct, json

from haltwire import __version__
from haltwire.kernel.errors import SetupError
from haltwire.kernel.pricing import Tariff
from haltwire.runtime.files import write_whole

MAKERS = ("openai", "anthropic")
BUILT_IN_LISTS = (*MAKERS, "aws")
CATALOG_FILE = "catalog.json"
"""The built-in providers' prices."""
OTHERS_FILE = "catalog-others.json"
"""Everyone else's, which are several times as many, and are read only if a provider needs them."""


class Listing(Struct):
    provider: str
    id: str
    pattern: str
    """Found, as a regular expression, in each name of this model."""
    context_tokens: int | None
    prices: list[tuple[date, dict[str, Tariff]]]
    """From each day on, the tariff of each variant; "" is the standard one."""

    def tariffs(self, today: date) -> dict[str, Tariff]:
        started = (tariffs for since, tariffs in reversed(self.prices) if since <= today)
        return next(started, self.prices[0][1])


class PriceList(Struct):
    id: str
    address: str
    """Matches, as a regular expression, the start of its provider's base URL."""
    resells: list[str]
    """The lists whose prices it charges for models that are not in its own."""


class Catalog(Struct):
    made_by: str
    listings: list[Listing]
    lists: list[PriceList] = []


def maker() -> str:
    return f"haltwire {__version__}, genai-prices {version('genai-prices')}"


def stored_catalog(data_dir: Path, file: str = CATALOG_FILE) -> Catalog | None:
    """None if it is missing, damaged or another version's."""
    with suppress(OSError, DecodeError):
        catalog = json.decode((data_dir / file).read_bytes(), type=Catalog)
        if catalog.made_by == maker():
            return catalog
    return None


def load_catalog(data_dir: Path, file: str = CATALOG_FILE) -> Catalog:
    if catalog := stored_catalog(data_dir, file):
        return catalog
    command = [sys.executable, "-P", "-m", "haltwire.runtime.prices.convert", file]
    child = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SetupError(f"The prices in genai-prices cannot be read ({cause}). Reinstall it.")
    write_whole(data_dir / file, child.stdout)
    return json.decode(child.stdout, type=Catalog)
