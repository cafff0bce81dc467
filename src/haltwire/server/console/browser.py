"""What a browser is given and must give back: its cookie, its form token and its proof.

Cookies are shared between the ports of a host, so any server on this machine, an agent's too, may
be sent ours. A browser that runs our script therefore also keeps a *proof* in its local storage,
which is the port's own. Once a session has a proof, nothing can be changed without it.
"""

import hmac
from collections.abc import Mapping
from typing import TypeVar

from aiohttp import web

from haltwire.kernel.errors import Refused
from haltwire.kernel.passes import SESSION_S
from haltwire.runtime.sessions import Session
from haltwire.runtime.tokens import digest_of
from haltwire.server.console import ROOT

Response = TypeVar("Response", bound=web.StreamResponse)

COOKIE = "haltwire_console"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={**HEADERS, "Location": location})


def html(text: str, status: int = 200) -> web.Response:
    return web.Response(text=text, status=status, headers=HEADERS, content_type="text/html")


def tokens_in(request: web.Request) -> list[str]:
    """This port's first. Another daemon's is good too, if it shares the ledger and the key."""
    names = sorted(request.cookies, key=lambda name: name != _cookie_name(request))
    return [request.cookies[name] for name in names if name.startswith(COOKIE)]


def with_cookie(response: Response, request: web.Request, token: str) -> Response:
    """An empty token takes the cookie away."""
    schemes = request.headers.get("X-Forwarded-Proto", ""), request.headers.get("Origin", "")
    response.set_cookie(
        _cookie_name(request),
        token,
        max_age=SESSION_S if token else 0,
        path=ROOT,
        secure=any(scheme.startswith("https") for scheme in schemes),
        httponly=True,
        samesite="Lax",
    )
    return response


def form_token(token: str) -> str:
    return hmac.digest(token.encode(), b"form", "sha256").hex()


def check_token(form: Mapping[str, str], token: str) -> None:
    if not hmac.compare_digest(form.get("csrf", "").encode(), form_token(token).encode()):
        problem = "That form is not from this session, so nothing was changed."
        raise Refused("forbidden", f"{problem} Check it, and send it again.")


def check_form(form: Mapping[str, str], token: str, session: Session) -> None:
    check_token(form, token)
    if session.proof_digest not in ("", digest_of(form.get("proof", ""))):
        problem = "This session was begun in another browser or at another address"
        raise Refused("unauthorized", f"{problem}, so nothing was changed. Sign in again.")


def _cookie_name(request: web.Request) -> str:
    """Named for the port, so that signing in to a demo does not sign anyone out of a daemon."""
    port = request.headers.get("Host", "").rpartition(":")[2]
    return f"{COOKIE}_{port}" if port.isascii() and port.isdecimal() else COOKIE
