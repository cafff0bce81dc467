"""What every request passes first: the checks that keep web pages out."""

import logging
from functools import lru_cache

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.messages import Messages
from haltwire.kernel.errors import Refused, Stale
from haltwire.server.errors import error_response
from haltwire.wire.addresses import is_local

log = logging.getLogger(__name__)

IS_CONTROL = web.RequestKey("is_control", bool)
RUN_HEADERS = ("X-Haltwire-Run-Id", "X-RiskKernel-Run-Id")
CONSOLE = "/admin"
SIGNED = "signed"
"""The name of the route that trusts only a signature, so that a tunnel may reach it by any name."""


def guard(*, on_loopback: bool) -> Middleware:
    """Also the one place where a refusal or a fault becomes a response."""

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _check_site(request, on_loopback)
            return await handler(request)
        except Refused as error:
            refused = error
        except Stale:
            refused = Refused("overloaded", "Keys or policies changed just now. Try again.")
        except web.HTTPNotFound:
            refused = Refused(
                "not_found",
                f"haltwire does not serve {request.method} {request.path[:200]}, and relays "
                "nothing that it cannot meter. Check the base URL: OpenAI's clients need /v1 at "
                "its end, and Anthropic's do not.",
            )
        except web.HTTPMethodNotAllowed as error:
            allowed = ", ".join(sorted(error.allowed_methods))
            response = error_response(Refused("method_not_allowed", f"Use {allowed} here."))
            response.headers["Allow"] = allowed
            return response
        except Exception:
            if request.writer.output_size:
                raise
            log.exception("%s %r failed", request.method, request.path)
            refused = Refused("internal_error", "haltwire met a fault of its own; see its log.")
        return error_response(refused, _dialect(request), client_name(request))

    return middleware


def client_name(request: web.Request) -> str:
    return (request.headers.get("Originator") or request.headers.get("User-Agent", "")).lower()


def named_run(request: web.Request) -> str:
    named = filter(None, map(request.headers.get, RUN_HEADERS))
    return next(named, request.match_info.get("run", ""))


def speaks_anthropic(request: web.Request) -> bool:
    return "/v1/messages" in request.path or "Anthropic-Version" in request.headers


def _dialect(request: web.Request) -> type[Call] | None:
    """Whose shape of error a client of this route reads, besides the flat one."""
    if request.get(IS_CONTROL):
        return None
    return Messages if speaks_anthropic(request) else Chat


def _check_site(request: web.Request, on_loopback: bool) -> None:
    """A web page must not spend money, whether across sites or by rebinding its name to us."""
    host = request.headers.get("Host", "localhost")
    if on_loopback and not _names_loopback(host) and request.match_info.route.name != SIGNED:
        raise Refused(
            "forbidden",
            "haltwire listens on loopback, and the Host header names another machine. Call it as "
            "localhost or 127.0.0.1.",
        )
    origin = request.headers.get("Origin")
    if origin is None or origin.partition("://")[2].lower() == host.lower():
        return
    # Where a reverse proxy has changed Host, the browser still knows, and no page can set this.
    # Only the console has forms, and it asks for a session besides. The other doors may not.
    is_own_page = request.headers.get("Sec-Fetch-Site") == "same-origin"
    if not (is_own_page and f"{request.path}/".startswith(f"{CONSOLE}/")):
        problem = "haltwire takes no requests from web pages: this one has a foreign Origin."
        raise Refused("forbidden", problem)


@lru_cache(maxsize=16)
def _names_loopback(host: str) -> bool:
    try:
        return is_local(f"//{host}")
    except ValueError:
        return False
