"""The providers that the operator's file adds."""

from urllib.parse import urlencode, urlsplit

from haltwire.kernel.errors import SetupError
from haltwire.runtime.provider_settings import KEY_HEADERS, Provider, provider_key
from haltwire.runtime.settings import Settings
from haltwire.wire import policies as wire


def all_providers(settings: Settings, file: wire.PolicyFile) -> dict[str, Provider]:
    """The file's, in its order, then the built-in ones. Raises `SetupError`."""
    providers = {entry.name.lower(): _provider(entry, settings) for entry in file.providers}
    providers |= settings.providers
    if settings.default_provider not in ("", *providers):
        raise SetupError(
            f"HALTWIRE_DEFAULT_PROVIDER must be one of {', '.join(providers)}, not "
            f"{settings.default_provider!r}. Add `providers` to {settings.policy_file}."
        )
    return providers


def _provider(entry: wire.Provider, settings: Settings) -> Provider:
    address = entry.base_url.rstrip("/")
    # OpenAI's clients are given the version in the address, and Anthropic's add it themselves.
    is_whole = entry.format == "openai" and bool(urlsplit(address).path)
    return Provider(
        name=entry.name.lower(),
        format=entry.format,
        base_url=address if is_whole else address.removesuffix("/v1"),
        api_path="" if is_whole else "/v1",
        query=urlencode(entry.query),
        api_key=provider_key(settings.file_keys, entry.api_key_env),
        key_name=entry.api_key_env,
        key_header=entry.api_key_header or KEY_HEADERS[entry.format],
        is_trusted=settings.policy_file_is_trusted,
        needs_key=bool(entry.api_key_env),
        limit_field=entry.limit_field or "",
        models=tuple(glob.lower() for glob in entry.models),
        price_lists=tuple(name.lower() for name in entry.prices),
        is_free=entry.free,
    )
