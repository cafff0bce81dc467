"""Which provider serves a model, under what name and at whose prices."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from haltwire.dialects.translation import Target
from haltwire.kernel.errors import Refused
from haltwire.runtime.policies.loading import configured_file
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.prices.limits import AWS_PROFILE
from haltwire.runtime.prices.sellers import MAKERS, Seller, seller_of
from haltwire.runtime.provider_settings import Provider
from haltwire.runtime.providers.configured import all_providers
from haltwire.runtime.settings import Settings
from haltwire.wire.policies import PolicyFile

_AWS_VENDOR = (
    r"(ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot(ai)?|nvidia"
    r"|openai|qwen|writer|xai|zai)\."
)
# Other clouds also write VENDOR.MODEL, so that form alone is not enough.
_BEDROCKS_OWN = re.compile(
    rf"arn:aws[a-z-]*:bedrock:.+|({AWS_PROFILE}{_AWS_VENDOR}|amazon\.|anthropic\.claude-)[^/]+"
    rf"|{_AWS_VENDOR}[^/]+:\d"
)


class Destination(NamedTuple):
    provider: Provider
    model: str
    """As the provider names it."""
    seller: Seller | None

    def target(self, prices: PriceBook) -> Target:
        provider, most = self.provider, prices.model(self.model, self.seller).max_output_tokens
        return Target(provider.name, provider.format, self.model, provider.limit_field, most)


class Directory:
    """One reading of the settings and the file. Raises `SetupError`."""

    def __init__(self, settings: Settings, file: PolicyFile | None = None) -> None:
        self.providers = all_providers(settings, file or configured_file(settings))
        self._default = settings.default_provider
        self._sellers = {n: seller_of(p, settings.data_dir) for n, p in self.providers.items()}
        self._destination = lru_cache(maxsize=1024)(self._find_destination)

    def find(self, model: str, format: str, prices: PriceBook) -> Destination:
        """`format` is the client's."""
        return self._destination(model, format, prices.model(model, None).provider)

    def home_of(self, model: str, prices: PriceBook) -> Destination | None:
        return self._home(model, prices.model(model, None).provider)

    def at(self, name: str, model: str) -> Destination:
        return Destination(self.providers[name], model, self._sellers[name])

    def for_listing(self, format: str) -> Provider:
        """Whose models a client is shown."""
        default = self.providers[self._default or format]
        return default if default.format == format else self.providers[format]

    def _find_destination(self, model: str, format: str, maker: str) -> Destination:
        home = self._home(model, maker)
        if home and self.providers[format].is_gateway:
            return self._claim(model) or self.at(format, model)
        return home or self.at(self._default or format, model)

    def _home(self, model: str, maker: str) -> Destination | None:
        if claim := self._claim(model):
            return claim
        if _BEDROCKS_OWN.fullmatch(model):
            return self.at("bedrock", model)
        return self.at(maker, model) if maker else None

    def _claim(self, model: str) -> Destination | None:
        prefix, slash, rest = model.partition("/")
        # To a router, openai/ and anthropic/ are part of a model's name.
        if slash and prefix.lower() in self.providers.keys() - MAKERS:
            if not rest:
                raise Refused("bad_request", f"{model!r} names no model. Add one after the slash.")
            return self.at(prefix.lower(), rest)
        for name, provider in self.providers.items():
            if any(fnmatchcase(model.lower(), glob) for glob in provider.models):
                return self.at(name, model)
        return None
