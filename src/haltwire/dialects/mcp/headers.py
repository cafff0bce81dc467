"""The protocol's HTTP headers, some of which repeat parts of a request."""

from base64 import b64decode, b64encode
from collections.abc import Mapping

from haltwire.dialects.mcp.messages import CALL, HEADER_MISMATCH, Invalid, Message

PARAMETER = "mcp-param-"
_PASSED_ON = (
    "accept",
    "mcp-protocol-version",
    "mcp-method",
    "mcp-name",
    "traceparent",
    "tracestate",
)


def passed_on(given: Mapping[str, str], message: Message) -> dict[str, str]:
    """Those that a server gets, with their names in lower case. Raises `Invalid`."""
    headers = {
        name: value
        for written, value in given.items()
        if (name := written.lower()) in _PASSED_ON or name.startswith(PARAMETER)
    }
    _check_routing(headers, message)
    return headers


def _check_routing(headers: dict[str, str], message: Message) -> None:
    """A server that goes by these headers must not run another call than the one judged."""
    named = {"mcp-method": message.method}
    if message.method == CALL:
        named["mcp-name"] = str(message.param("name"))
    for name, value in named.items():
        if name in headers and from_header(headers[name]) != value:
            problem = f"The header {name.title()} differs from the body. Make them agree."
            raise Invalid(problem, HEADER_MISMATCH)


def from_header(value: str) -> str:
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return b64decode(value[9:-2]).decode()
    except ValueError:
        return value


def to_header(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() == from_header(text):
        return text
    return f"=?base64?{b64encode(text.encode()).decode()}?="
