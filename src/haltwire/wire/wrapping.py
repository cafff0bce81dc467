"""What `haltwire mcp` and a daemon say to each other, on a WebSocket.

The command decides nothing. It passes on each line of its client and of its server, and writes to
them only what the daemon sends back. A frame is one byte that tells its kind, and then its content.
"""

from enum import Enum
from typing import Annotated

from msgspec import Meta, Struct

from haltwire.wire.fields import Text

PATH = "/v1/mcp/stdio"


class Wrapped(Struct, rename="camel", forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=256, pattern=r"^[ -~]+:[0-9a-f]{8}$(?!\n)")]
    """Its form keeps it from passing for a server in the daemon's file."""
    run_id: Text
    """Empty for a new run, which ends with the server."""
    parent_id: Text
    """The run that a new one goes under, if any."""
    policy: Text
    read_only: list[Text]
    trusts_hints: bool


class Frame(bytes, Enum):
    CLIENT = b"c"
    """A line from or to the client. An empty one says that the client's input has ended."""
    SERVER = b"s"
    """The same for the server."""
    TOO_LONG = b"l"
    """The server's last line was, and nothing more of it follows."""
    OPEN = b"o"
    """The command's first, with a `Wrapped`."""
    NEXT = b"n"
    """The daemon is ready for a line of the client's. The first lets the server start."""
    STOP = b"x"
    """Stop the server, with this many seconds of patience."""
    WARN = b"w"
    """Text for stderr."""
    END = b"e"
    """The daemon's last: empty, or with the refusal that ends it all."""
