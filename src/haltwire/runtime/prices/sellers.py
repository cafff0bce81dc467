"""Whose prices apply to a provider. One model costs different amounts in different places."""

import re
from pathlib import Path

from msgspec import Struct

from haltwire.kernel.errors import SetupError
from haltwire.runtime.prices.catalog import BUILT_IN_LISTS, MAKERS, OTHERS_FILE, load_catalog
from haltwire.runtime.provider_settings import Provider

__all__ = ["MAKERS", "Seller", "seller_of"]


class Seller(Struct, frozen=True):
    prefix: str
    """Before a model's name in the price file, it marks a price as this provider's."""
    lists: tuple[str, ...] = ()
    """The catalog's price lists that apply, closest first."""
    is_free: bool = False


def seller_of(provider: Provider, data_dir: Path) -> Seller | None:
    """None for a provider that charges what the models' makers do. Raises `SetupError`."""
    is_maker, named = provider.name in MAKERS, provider.price_lists
    prefix = "" if is_maker else f"{provider.name}/"
    # Every published list is for an HTTPS address, so a local server is spared the catalog.
    is_public = provider.base_url.startswith("https://") and not provider.is_at_home
    if provider.is_free or (set(named) <= set(BUILT_IN_LISTS) if named else not is_public):
        return None if is_maker else Seller(prefix, named, provider.is_free)
    lists = {each.id: each for each in load_catalog(data_dir, OTHERS_FILE).lists}
    if unknown := [name for name in named if name not in lists]:
        raise SetupError(
            f"The `prices` of {provider.name} name {unknown[0]!r}, which is no price list. "
            f"Choose from {', '.join(lists)}."
        )
    found = [id for id, each in lists.items() if re.match(each.address, provider.base_url)]
    chosen = named or tuple(found[:1])
    if is_maker and set(chosen) <= set(MAKERS):
        return None
    return Seller(prefix, (*chosen, *(other for id in chosen for other in lists[id].resells)))
