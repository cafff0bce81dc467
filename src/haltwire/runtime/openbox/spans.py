"""A hook's span as a rule sees it, with each host, path and operation in one spelling.

Clients send queries, headers and bodies with credentials in them. None of those is taken.
"""

import posixpath
from contextlib import suppress
from ipaddress import IPv6Address
from socket import inet_aton, inet_ntoa
from urllib.parse import unquote, urlsplit

from haltwire.kernel.errors import Refused
from haltwire.kernel.verdicts import Io
from haltwire.runtime.openbox.statements import operations_in
from haltwire.wire.openbox import Span

MAX_OPERATIONS = 20
WITHOUT_SQL = ("redis", "mongodb")


def io_in(span: Span) -> list[Io]:
    """One for each thing that it does. Raises `Refused` if that cannot be told."""
    match span.hook_type:
        case "http_request":
            return _requests(_given(span.http_url, "http_url"), span.http_method or "")
        case "db_query":
            return _queries(span)
        case "file_operation":
            path = _plain_path(_given(span.file_path, "file_path"))
            operation = _given(span.file_operation, "file_operation").lower()
            return [Io(kind="file", path=path, operation=operation)]
        case "function_call":
            name = _given(span.function, "function")
            return [Io(kind="function", path=span.module or "", operation=name)]
    raise Refused("bad_request", f"haltwire cannot judge a hook of type {span.hook_type[:64]!r}.")


def _requests(url: str, method: str) -> list[Io]:
    try:
        parts = urlsplit(url)
        host = _plain_host(unquote(parts.hostname or ""))
        # Libraries disagree on where a backslash ends the host.
        if "\\" in parts.netloc or (not host and parts.scheme in ("", "http", "https")):
            raise ValueError
    except ValueError:
        raise Refused("bad_request", "The host in `http_url` cannot be read. Correct it.") from None
    # Some servers decode a path before they work out its dots, and some after.
    path = parts.path or "/"
    paths = dict.fromkeys((_url_path(unquote(path)), unquote(_url_path(path))))
    return [Io(kind="http", host=host, path=each, operation=method.upper()) for each in paths]


def _queries(span: Span) -> list[Io]:
    system, statement = (span.db_system or "").lower(), span.db_statement or ""
    if statement and system not in WITHOUT_SQL:
        operations = operations_in(statement, system) or [""]
    else:
        operations = [_given(span.db_operation, "db_operation").upper()]
    if len(operations) > MAX_OPERATIONS:
        problem = f"The statement has over {MAX_OPERATIONS} kinds of operation. Split it up."
        raise Refused("bad_request", problem)
    host = _plain_host(span.server_address or "")
    return [Io(kind="db", host=host, operation=each, statement=statement) for each in operations]


def _plain_host(host: str) -> str:
    """An address has many spellings, such as one number for all four. Nothing is looked up."""
    with suppress(UnicodeError):  # No library can reach such a name.
        host = host if host.isascii() else host.encode("idna").decode()
    host = host.lower().rstrip(".")
    with suppress(OSError, ValueError):
        if ":" not in host:
            return inet_ntoa(inet_aton(host))
        address = IPv6Address(host)
        return str(address.ipv4_mapped or address)
    return host


def _url_path(path: str) -> str:
    plain = _plain_path(path)
    return f"{plain.rstrip('/')}/" if path.endswith(("/", "/.", "/..")) else plain


def _plain_path(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}" if path.startswith("/") else path)


def _given(value: str | None, field: str) -> str:
    if not value:
        raise Refused("bad_request", f"The span has no `{field}`, so it cannot be judged.")
    return value
