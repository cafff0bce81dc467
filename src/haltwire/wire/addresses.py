"""Which addresses are this machine's own. What goes there passes no proxy."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")
