"""What is known of a provider, and how the built-in ones are set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from haltwire.kernel.errors import SetupError
from haltwire.runtime import values
from haltwire.runtime.environment import Environment

HOMES = {
    "openai": "https://api.openai.com",
    "anthropic": "https://api.anthropic.com",
    "ollama": "http://localhost:11434",
    "bedrock": "https://bedrock-runtime.{region}.amazonaws.com",
}
"""The built-in providers."""
KEY_HEADERS = {"openai": "Authorization", "anthropic": "X-Api-Key"}
"""By format."""
REGION = re.compile(r"[a-z]+(-[a-z]+)+-\d+")

_AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


@dataclass(frozen=True)
class Aws:
    """Whatever is empty here is left for botocore to find."""

    region: str
    profile: str
    keys: tuple[str, ...] = field(repr=False)
    """The id, the secret and the session token."""


@dataclass(frozen=True)
class Provider:
    name: str
    format: str
    base_url: str
    api_path: str = "/v1"
    query: str = ""
    api_key: str = field(default="", repr=False)
    key_name: str = ""
    """The variable that holds its key."""
    key_header: str = ""
    needs_key: bool = False
    is_trusted: bool = True
    """False if its address came from a `.env`, which may be a stranger's."""
    limit_field: str = ""
    models: tuple[str, ...] = ()
    price_lists: tuple[str, ...] = ()
    is_free: bool = False
    aws: Aws | None = None
    is_gateway: bool = False
    """A client chose its address, and so means every model to go there, whoever makes it."""

    @property
    def has_key(self) -> bool:
        return bool(self.api_key or (self.aws and self.aws.keys))

    @property
    def takes_callers_key(self) -> bool:
        return self.is_trusted and self.name == self.format

    @property
    def is_usable(self) -> bool:
        """By a caller that brings no key."""
        return bool(self.api_key) or not self.needs_key

    @property
    def is_at_home(self) -> bool:
        return self.base_url == HOMES.get(self.name)

    @property
    def key_place(self) -> str:
        return "in its environment" if self.is_trusted else "in .env, where its address comes from"


def provider_key(variables: Mapping[str, str], name: str) -> str:
    try:
        return values.secret(variables.get(name, ""))
    except ValueError as error:
        raise SetupError(f"{name} {error}.") from None


def built_in(env: Environment, name: str) -> Provider:
    setting, key_name = f"{name.upper()}_BASE_URL", f"{name.upper()}_API_KEY"
    base_url = env.get(setting, values.base_url, HOMES[name])
    if name == "ollama":
        return Provider(name, "openai", base_url, limit_field="max_tokens", is_free=True)
    if name == "bedrock":
        return Provider(
            name,
            name,
            base_url,
            api_path="/model/{model}",
            key_name=" and ".join(_AWS_KEYS),
            is_trusted=not env.only_in_file(setting),
            price_lists=("aws",),
            aws=_aws(env, setting),
        )
    fields = values.one_of("max_completion_tokens", "max_tokens")
    return Provider(
        name,
        name,
        base_url,
        api_key=provider_key(env.keys_for(setting), key_name),
        key_name=key_name,
        key_header=KEY_HEADERS[name],
        needs_key=base_url == HOMES[name],
        is_trusted=not env.only_in_file(setting),
        limit_field=env.get("OPENAI_LIMIT_FIELD", fields, "") if name == "openai" else "",
    )


def _aws(env: Environment, setting: str) -> Aws:
    """Nothing is refused for being absent, since most who set these never call Bedrock."""
    allowed, is_trusted = env.keys_for(setting), not env.only_in_file(setting)
    names = ("AWS_REGION", "AWS_DEFAULT_REGION")
    regions = (source[n] for source in (env.process, env.file) for n in names if n in source)
    keys: tuple[str, ...] = ()
    if all(name in allowed for name in _AWS_KEYS):
        # A session token is good only with the secret that it was issued with.
        beside = env.process if is_trusted and _AWS_KEYS[1] in env.process else env.file
        keys = tuple(provider_key(allowed, name) for name in _AWS_KEYS)
        keys += (provider_key(beside, "AWS_SESSION_TOKEN"),)
    return Aws(next(regions, ""), allowed.get("AWS_PROFILE", ""), keys)
