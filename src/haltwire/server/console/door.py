"""Serve the console: the session, then the role, then the page or the form that was sent to it."""

from collections.abc import Mapping
from urllib.parse import parse_qsl

from aiohttp import web
from yarl import URL

from haltwire.kernel.callers import Role
from haltwire.kernel.errors import Refused
from haltwire.runtime.governor import Governor
from haltwire.runtime.sessions import LINK_PATH, Session, Sessions
from haltwire.server.api.routing import Visit
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.console import ROOT, browser
from haltwire.server.console.actions import ACTIONS
from haltwire.server.console.live import Live
from haltwire.server.console.pages import PAGES, gather
from haltwire.server.console.rendering import Renderer
from haltwire.server.errors import STATUS
from haltwire.threads import in_thread

SIGN_IN = f"{ROOT}/sign-in"
EVENTS = f"{ROOT}/events"
STATIC = f"{ROOT}/static/"
MAX_BODIES_BYTES = 16 * MIB

Form = Mapping[str, str]


class Console:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._sessions = Sessions(governor.access, governor.store)
        self._bodies = Bodies(MIB, MAX_BODIES_BYTES)
        self._renderer = Renderer()
        self.live = Live(self._sessions, self._renderer)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if request.method not in ("GET", "HEAD", "POST"):
            raise web.HTTPMethodNotAllowed(request.method, ("GET", "HEAD", "POST"))
        try:
            if request.path.startswith(STATIC):
                return self._renderer.asset(request.path.removeprefix(STATIC))
            if request.path in (SIGN_IN, LINK_PATH):
                return await self._sign_in(request)
            return await self._serve_session(request)
        except Refused as refused:
            template = "sign_in" if refused.code == "unauthorized" else "problem"
            return await self._page(template, refused, next=_destination(request))

    async def _sign_in(self, request: web.Request) -> web.Response:
        link, destination = request.query.get("code", ""), _destination(request)
        if request.method == "POST":
            try:
                typed = (await self._form(request)).get("key", "")
                token = await self._sessions.begin_by_key(typed.strip())
            except Refused as refused:
                return await self._page("sign_in", refused, next=destination)
        elif request.path == SIGN_IN:
            return await self._page("sign_in", next=destination)
        elif request.method == "HEAD":  # Looking at a link does not use it up.
            await self._sessions.check_link(link)
            return browser.html("")
        else:
            token = await self._sessions.begin_by_link(link)
        return browser.with_cookie(browser.redirect(destination), request, token)

    async def _serve_session(self, request: web.Request) -> web.StreamResponse:
        found = await self._sessions.find(tokens := browser.tokens_in(request))
        if not (token := next(filter(found.__contains__, tokens), "")):
            if request.method == "POST" or request.path == EVENTS:
                raise Refused("unauthorized", "You are signed out, so nothing was changed.")
            return browser.redirect(str(URL(SIGN_IN).with_query(next=_destination(request))))
        session, visit = found[token], Visit(self._governor, request, 200)
        visit.visitor = session.visitor
        if request.path == EVENTS:
            return await self.live.stream(visit, token, _page_named(request.query.get("page", "")))
        if request.path != ROOT and request.path.endswith("/"):
            return browser.redirect(_destination(request))
        if request.path == ROOT and visit.caller.role is Role.APPROVER:
            return browser.redirect(f"{ROOT}/approvals")
        form: Form = {}
        refusal = None
        if request.method == "POST":
            try:
                form = await self._form(request)
                if form.get("action") == "sign-out":
                    return await self._sign_out(request, form, token, list(found))
                return await self._act(visit, form, token, session)
            except Refused as refused:
                if refused.code == "unauthorized":
                    raise
                refusal = refused
        shown = await gather(visit, request.rel_url)
        done = ACTIONS.get(request.query.get("done", ""))
        return await self._page(
            shown.template,
            refusal or shown.refusal,
            **shown.context,
            typed=form,
            notice=done.outcome if done and not refusal else "",
            csrf=browser.form_token(token),
            is_bound=bool(session.proof_digest),
        )

    async def _act(self, visit: Visit, form: Form, token: str, session: Session) -> web.Response:
        browser.check_form(form, token, session)
        name = form.get("action", "")
        if name == "bind" and form.get("proof"):
            await self._sessions.bind(token, form["proof"])
            return web.Response(status=204, headers=browser.HEADERS)
        if name not in ACTIONS:
            raise Refused("bad_request", "The form names nothing to do. Use one of its buttons.")
        await ACTIONS[name].perform(visit, form)
        return browser.redirect(str(URL(_destination(visit.request)).update_query(done=name)))

    async def _sign_out(
        self, request: web.Request, form: Form, token: str, tokens: list[str]
    ) -> web.Response:
        browser.check_token(form, token)
        await self._sessions.end(tokens)
        return browser.with_cookie(browser.redirect(SIGN_IN), request, "")

    async def _form(self, request: web.Request) -> Form:
        self._bodies.release(len(body := await self._bodies.read(request)))
        try:
            return dict(parse_qsl(body.decode(), errors="strict", max_num_fields=32))
        except ValueError:
            raise Refused("bad_request", "The form cannot be read. Reload the page.") from None

    async def _page(
        self, template: str, refusal: Refused | None = None, /, **context: object
    ) -> web.Response:
        context["alert"] = refusal.message if refusal else ""
        text = await in_thread(self._renderer.page, template, context)
        return browser.html(text, STATUS[refusal.code] if refusal else 200)


def _destination(request: web.Request) -> str:
    """Where to go after signing in or acting: always a page of ours."""
    is_signing_in = request.path in (SIGN_IN, LINK_PATH)
    return str(_page_named(request.query.get("next", "") if is_signing_in else request.raw_path))


def _page_named(address: str) -> URL:
    path, _, query = address.partition("?")
    if (path := path.rstrip("/")) not in PAGES:
        return URL(ROOT)
    return URL(path).with_query([pair for pair in parse_qsl(query) if pair[0] != "done"])
