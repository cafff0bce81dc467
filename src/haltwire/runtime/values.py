"""Parsers for the kinds of setting that several parts have. Each raises what it expected."""

from collections.abc import Callable
from urllib.parse import SplitResult, urlsplit


def secret(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a character that cannot go in an HTTP header; copy it again")
    return text


def base_url(text: str) -> str:
    url = _web_address(text)
    if url is None or url.username or url.query or url.fragment:
        raise ValueError(
            "must be an address such as https://host/path, with no user, password or query"
        )
    return text.rstrip("/").removesuffix("/v1")


def whole_url(text: str) -> str:
    """One that is used exactly as written, and may hold a secret."""
    if not (_web_address(text) and text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("must be an address such as https://host/path, in ASCII with no spaces")
    return text


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be {' or '.join(choices)}, not {text!r}")
        return text.lower()

    return parse


def _web_address(text: str) -> SplitResult | None:
    try:
        url = urlsplit(text)
        return url if url.port != 0 and url.scheme in ("http", "https") and url.hostname else None
    except ValueError:
        return None
