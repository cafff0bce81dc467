"""What every request passes first: the checks that keep web pages out."""

import logging
from collections.abc import Mapping
from functools import lru_cache

from aiohttp import web
from aiohttp.typedefs import Handler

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
SLACK_BUTTONS = "/v1/integrations/slack/interactions"
"""This route trusts only a signature, so a tunnel may reach it by any name."""


def guarded(app: Handler, shortcuts: Mapping[str, Handler], *, on_loopback: bool) -> Handler:
    """Also the one place where a refusal or a fault becomes a response.

    `shortcuts` are the handlers of plain POSTs by their paths, which are spared the app's router.
    """

    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            _check_site(request, on_loopback)
            is_plain = request.method == "POST" and "Expect" not in request.headers
            handler = shortcuts.get(request.rel_url.raw_path, app) if is_plain else app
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
        except web.HTTPExpectationFailed:
            refused = Refused("bad_request", "`Expect` can only be 100-continue. Leave it out.")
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

    return handle


def client_name(request: web.Request) -> str:
    return (request.headers.get("Originator") or request.headers.get("User-Agent", "")).lower()


def named_run(request: web.Request) -> str:
    if named := next(filter(None, map(request.headers.get, RUN_HEADERS)), ""):
        return named
    return request.match_info.get("run", "") if request.path.startswith("/r/") else ""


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
    if on_loopback and not _names_loopback(host) and request.rel_url.raw_path != SLACK_BUTTONS:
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
