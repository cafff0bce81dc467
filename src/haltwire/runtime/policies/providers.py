"""What the types of the file's `providers` cannot say."""

import re
from urllib.parse import urlsplit

from haltwire.runtime.environment import PREFIXES
from haltwire.runtime.policies.compiling import BadField
from haltwire.runtime.provider_settings import HOMES
from haltwire.runtime.values import base_url
from haltwire.wire.policies import Provider

_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|")
_OUR_SECRETS = ("API_TOKEN", "OPERATOR_TOKEN", "DATABASE_URL")
_TAKEN = (
    *("OPENAI_API_KEY", "ANTHROPIC_API_KEY"),
    *(prefix + name for prefix in PREFIXES for name in _OUR_SECRETS),
)


def check_providers(providers: list[Provider]) -> None:
    """Raises `BadField`."""
    names: set[str] = set()
    for index, provider in enumerate(providers):
        if flaw := _flaw(provider, names):
            raise BadField(f"providers[{index}].{flaw[0]}", f"it {flaw[1]}")
        names.add(provider.name.lower())


def _flaw(provider: Provider, names: set[str]) -> tuple[str, str] | None:
    name, variable = provider.name.lower(), provider.api_key_env
    if name in HOMES:
        return "name", f"is built in. Set HALTWIRE_{name.upper()}_BASE_URL, or choose another name"
    if name in names:
        return "name", "is that of an earlier provider. Choose another"
    try:
        address = urlsplit(base_url(provider.base_url))
    except ValueError as error:
        return "baseUrl", f"{error}. A query goes under `query`"
    if "{" in address.netloc or not re.fullmatch("[!-~]+", provider.base_url):
        return "baseUrl", "must be ASCII with no spaces, and have `{model}` only in its path"
    if address.path.endswith(("/chat/completions", "/messages")):
        return "baseUrl", "ends in a route, which haltwire adds itself. Remove that part"
    if not _VARIABLE.fullmatch(variable):  # It is not quoted, since it may be the key itself.
        return "apiKeyEnv", "must be the name of a variable, in capitals, and never the key"
    if variable in _TAKEN:
        return "apiKeyEnv", f"names {variable}, which is not this provider's. Give it its own"
    if provider.free and provider.prices:
        return "prices", "cannot go with `free: true`. Remove one of them"
    return None
