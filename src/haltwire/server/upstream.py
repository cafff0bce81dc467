"""Put into words what is wrong with a provider's reply that cannot be used."""

from aiohttp import ClientConnectorError

from haltwire.kernel.errors import Refused
from haltwire.runtime.outbound import Answer
from haltwire.runtime.providers.routes import Route, address_setting


def check_reply(route: Route, reply: Answer) -> None:
    """Refuse what no model's API sends. A client would follow a redirect around the meter."""
    is_redirect = 300 <= reply.status < 400 and "Location" in reply.headers
    if is_redirect or (reply.status < 300 and reply.content_type == "text/html"):
        raise Refused(
            "provider_error",
            f"{route.provider.base_url} answered with a {'redirect' if is_redirect else 'web page'}"
            f". Set {address_setting(route.provider)} to the address of its API.",
        )


def provider_error(route: Route, error: Exception) -> Refused:
    # The text of most of aiohttp's errors can hold a proxy's password, so only the kind is told.
    cause = error.strerror if isinstance(error, ClientConnectorError) else None
    return Refused(
        "provider_error",
        f"The connection to {route.provider.name} at {route.provider.base_url} failed "
        f"({cause or type(error).__name__}). Check that it is up, and try again.",
    )
