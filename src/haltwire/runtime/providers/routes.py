"""The address, headers and credential of one call, and the headers that come back."""

from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct
from multidict import CIMultiDict, MultiMapping

from haltwire.kernel.errors import Refused
from haltwire.runtime.access import PROVIDER_CREDENTIALS, Credentials, Visitor
from haltwire.runtime.outbound import Answer
from haltwire.runtime.provider_settings import HOMES, Provider

# These describe one connection or one encoding of the body, and each leg has its own.
_PER_LEG = frozenset(
    {
        *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "te"),
        *("trailer", "transfer-encoding", "upgrade", "content-length", "content-encoding"),
    }
)
_NOT_SENT = _PER_LEG | {
    *("host", "accept-encoding", "expect", "cookie", "origin", "forwarded", "x-forwarded-for"),
    *("x-haltwire-key", "x-haltwire-run-id", "x-haltwire-hold", "x-riskkernel-run-id"),
    *(name.lower() for name in PROVIDER_CREDENTIALS),
}
_NOT_RELAYED = _PER_LEG | {
    *("set-cookie", "alt-svc", "strict-transport-security", "access-control-allow-origin")
}
_CLAUDE_LOGIN = "Bearer sk-ant-oat"
_ACCOUNT_HEADERS = ("OpenAI-Organization", "OpenAI-Project", "Anthropic-Workspace-Id")
# Any other header could hold a credential that was meant for the client's usual provider.
_SENT_TO_ANY = ("User-Agent", "Traceparent", "Tracestate", "HTTP-Referer", "X-Title")
_SENT_IN_FORMAT = (*_SENT_TO_ANY, "Accept", "Anthropic-Version", "Anthropic-Beta", "OpenAI-Beta")
_FORMAT_HEADERS: Mapping[str, Mapping[str, str]] = {
    "anthropic": {"Anthropic-Version": "2023-06-01"}
}
_RELAYED_IN_ANY_FORMAT = (
    *("Retry-After", "Retry-After-Ms", "X-Should-Retry", "Request-Id", "X-Request-Id"),
)


class Route(Struct, gc=False):
    provider: Provider
    api_url: str
    """What stands for the `/v1` of a dialect's paths."""
    headers: CIMultiDict[str]
    query: str
    account: int
    """Tells apart the provider accounts that callers use, whose default tiers may differ."""
    on_subscription: bool = False

    def url(self, path: str) -> str:
        address = self.api_url + path.removeprefix("/v1")
        return f"{address}?{self.query}" if self.query else address


def route_to(
    provider: Provider,
    model: str,
    format: str,
    visitor: Visitor,
    headers: MultiMapping[str],
    query: str,
) -> Route:
    """`format`, `headers` and `query` are the client's. Raises `Refused` for want of a key."""
    credentials: tuple[tuple[str, str], ...] = ()
    if provider.name == format:  # The provider that the client believes it is calling.
        sent = _without(headers, _NOT_SENT)
        if provider.takes_callers_key and not provider.api_key:
            sent.extend(credentials := visitor.credentials)
    else:
        sent, query = _fresh_headers(provider, format, headers), provider.query
    sent["Accept-Encoding"] = "gzip"
    if key := provider.api_key:
        is_bearer = provider.key_header.lower() == "authorization"
        sent[provider.key_header] = f"Bearer {key}" if is_bearer else key
    elif provider.needs_key and not credentials:
        raise Refused(
            "missing_provider_key",
            f"haltwire has no key for {provider.name}. Set {provider.key_name} "
            f"{provider.key_place}, and start it again.",
        )
    account = hash((provider.name, credentials, *map(sent.get, _ACCOUNT_HEADERS)))
    return Route(
        provider,
        _api_url(provider, model),
        sent,
        query,
        account,
        _is_subscription(provider, credentials),
    )


def relayed_headers(reply: Answer) -> CIMultiDict[str]:
    return _without(reply.headers, _NOT_RELAYED)


def translated_headers(reply: Answer, *, is_stream: bool) -> CIMultiDict[str]:
    headers = _picked(reply.headers, _RELAYED_IN_ANY_FORMAT)
    headers["Content-Type"] = "text/event-stream" if is_stream else "application/json"
    return headers


def address_setting(provider: Provider) -> str:
    """Where the operator would correct a provider's address."""
    if provider.name in HOMES:
        return f"HALTWIRE_{provider.name.upper()}_BASE_URL"
    return f"the `baseUrl` of {provider.name}"


def _is_subscription(provider: Provider, credentials: Credentials) -> bool:
    """Whether a login is all that can pay. Any other server might ignore it, and bill a key."""
    match credentials:
        case [("Authorization", value)] if provider.name == "anthropic" and provider.is_at_home:
            return value.startswith(_CLAUDE_LOGIN)
    return False


def _fresh_headers(provider: Provider, format: str, given: MultiMapping[str]) -> CIMultiDict[str]:
    sent = CIMultiDict(_FORMAT_HEADERS.get(provider.format, {}))
    sent.update(_picked(given, _SENT_IN_FORMAT if provider.format == format else _SENT_TO_ANY))
    sent["Content-Type"] = "application/json"
    return sent


def _picked(headers: MultiMapping[str], names: tuple[str, ...]) -> CIMultiDict[str]:
    return CIMultiDict([(name, value) for name in names for value in headers.getall(name, ())])


def _without(headers: MultiMapping[str], lower_names: frozenset[str]) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    for name in lower_names.intersection(map(str.lower, headers)):
        del kept[name]
    return kept


def _api_url(provider: Provider, model: str) -> str:
    address = provider.base_url + provider.api_path
    if "{model}" not in address:
        return address
    if not model.strip(".") or ("/" in model and not provider.aws):  # An ARN holds slashes.
        problem = f"{provider.name} takes the model in its address, and {model!r} cannot go there."
        raise Refused("bad_request", f"{problem} Name a model or a deployment.")
    return address.replace("{model}", quote(model, safe=""))
