"""The sockets that a daemon listens on."""

import errno
import socket
import sys
from contextlib import suppress

from haltwire.kernel.errors import SetupError

BACKLOG = 4096


def listen(host: str, port: int, workers: int = 1) -> list[socket.socket]:
    """One socket for each worker, all on one port."""
    first = _bind(host, port, shared=False)  # Unshared, so that a port in use is noticed.
    if workers == 1 or sys.platform != "linux":
        return [first] * workers
    # Linux spreads connections evenly over sockets that share a port, and not over processes
    # that share a socket.
    port = first.getsockname()[1]
    first.close()
    return [_bind(host, port, shared=True) for _ in range(workers)]


def allow_sockets(max_calls: int) -> None:
    if sys.platform != "win32":
        import resource

        # Each call takes two sockets, and the usual soft limit is 1,024 or less.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = max(soft, 4 * max_calls)
        with suppress(ValueError, OSError):
            limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bind(host: str, port: int, *, shared: bool) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG, reuse_port=shared)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} on {host} is in use. Stop what uses it, or choose another"
            raise SetupError(f"{problem} with --port.") from None
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SetupError(
            f"haltwire cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from None
