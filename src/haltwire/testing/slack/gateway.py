"""The double's HTTP side: tokens, scopes, rate limits and faults, before any method runs."""

import base64
import json
import math
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

from haltwire.testing.slack.api import chat, lookups, sessions, tabs
from haltwire.testing.slack.api.asking import Asking, Refusal, require
from haltwire.testing.slack.courier import APP_ID
from haltwire.testing.slack.faults import Fault, Faults, Stall
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.records import Call
from haltwire.testing.slack.things import Channel, Message, User, Workspace
from haltwire.testing.slack.world import World

APP_TOKEN = "xapp-made-up"
CLIENT_ID = "1000.2000"
CLIENT_SECRET = "made-up-client-secret"

_METHODS = {**chat.METHODS, **lookups.METHODS, **sessions.METHODS, **tabs.METHODS}
_CALLS_A_MINUTE = {1: 1, 2: 20, 3: 50, 4: 100}
_STRUCTURED = ("blocks", "chunks", "code_channel", "commands", "document_content", "files")


@dataclass
class _Responder:
    channel: Channel
    user: User
    message: Message | None
    expires_at: float
    uses_left: int = 5


class Gateway:
    def __init__(self, world: World, faults: Faults) -> None:
        self._world = world
        self._faults = faults
        self._recent: defaultdict[object, list[float]] = defaultdict(list)
        self._responders: dict[str, _Responder] = {}

    def app(self) -> web.Application:
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/api/{method}", self._call)
        app.router.add_get("/socket", self._world.courier.serve_socket)
        app.router.add_route("*", "/files/{id}", self._file)
        app.router.add_post("/respond/{id}", self._respond)
        return app

    def response_url(self, channel: Channel, user: User, message: Message | None = None) -> str:
        key = self._world.new_id("R")
        self._responders[key] = _Responder(channel, user, message, self._world.clock.now() + 1800)
        return f"{self._world.url}/respond/{key}"

    async def _call(self, request: web.Request) -> web.Response:
        arguments = await _arguments(request)
        credential = _credential(request) or arguments.get("token", "")
        arguments.pop("token", None)
        workspace = self._workspace_of(credential)
        call = Call(request.match_info["method"], arguments, workspace.id if workspace else None)
        self._world.calls.append(call)
        fault = self._over_limit(call) or self._faults.take(call)
        await _hang(fault.stall, is_applied=False)
        ask = Asking(self._world, workspace or self._world.workspace, arguments)
        try:
            call.response = fault.body or {"ok": True, **self._answer(call, ask, credential)}
        except Refusal as refusal:
            call.response = refusal.body
        self._world.clock.wake()
        response = web.json_response(call.response, status=fault.status)
        if workspace:
            response.headers["X-OAuth-Scopes"] = ",".join(sorted(workspace.scopes))
        if fault.retry_after_s is not None:
            response.headers["Retry-After"] = str(fault.retry_after_s)
        try:
            await self._world.courier.arrival(ask.sent_first)
            await _hang(fault.stall, is_applied=True)
            if fault.is_response_lost and request.transport:
                request.transport.abort()
            elif ask.afterwards:
                await response.prepare(request)
                await response.write_eof()
        finally:
            for step in ask.afterwards:
                step()
        return response

    def _answer(self, call: Call, ask: Asking, credential: str) -> Json:
        if call.method == "apps.connections.open":
            require(call.team_id is None, "not_allowed_token_type")
            require(credential == APP_TOKEN, "invalid_auth")
            address, expiry = self._world.url.replace("http", "ws", 1), self._world.clock.now() + 30
            return {"url": f"{address}/socket?until={expiry}"}
        if call.method == "oauth.v2.access":
            return self._exchange(ask, credential)
        require(call.method in _METHODS, "unknown_method")
        require(credential, "not_authed")
        require(call.team_id, "invalid_auth")
        require(ask.workspace.is_installed, "account_inactive")
        method = _METHODS[call.method]
        if method.scope:
            ask.need_scope(method.scope)
        return method.answer(ask) or {}

    def _exchange(self, ask: Asking, credential: str) -> Json:
        client_id, _, secret = credential.partition(":")
        require(ask.get("client_id", client_id) == CLIENT_ID, "invalid_client_id")
        require(ask.get("client_secret", secret) == CLIENT_SECRET, "bad_client_secret")
        if (workspace := self._world.oauth_codes.pop(ask["code"], None)) is None:
            raise Refusal("invalid_code")
        workspace.is_installed = True
        return {
            "access_token": workspace.bot_token,
            "token_type": "bot",
            "scope": ",".join(sorted(workspace.scopes)),
            "bot_user_id": workspace.bot_user_id,
            "app_id": APP_ID,
            "team": {"id": workspace.id, "name": workspace.name},
            "enterprise": workspace.enterprise_id and {"id": workspace.enterprise_id},
            "is_enterprise_install": workspace.enterprise_id is not None,
            "authed_user": {"id": "UINSTALLER"},
        }

    def _workspace_of(self, token: str) -> Workspace | None:
        return next((w for w in self._world.workspaces.values() if w.bot_token == token), None)

    def _over_limit(self, call: Call) -> Fault | None:
        switches, now = self._world.switches, self._world.clock.now()
        if not switches.rate_limits or call.method not in _METHODS:
            return None
        tier = _METHODS[call.method].tier
        if switches.unlisted_app and call.method.endswith((".history", ".replies")):
            tier = 1
        most, window_s = (_CALLS_A_MINUTE[tier], 60) if tier else (1, 1)
        recent = self._recent[call.team_id, call.method, tier or call.arguments.get("channel")]
        recent[:] = [moment for moment in recent if moment > now - window_s]
        if len(recent) < most:
            recent.append(now)
            return None
        wait_s = math.ceil(recent[0] + window_s - now)
        return Fault(body={"ok": False, "error": "ratelimited"}, status=429, retry_after_s=wait_s)

    async def _file(self, request: web.Request) -> web.Response:
        if (file := self._world.files.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        if request.method == "POST":
            file.content = await request.read()
            return web.Response(text=f"OK - {len(file.content)}")
        reader = self._workspace_of(_credential(request))
        if not (reader and reader.id == file.team_id and "files:read" in reader.scopes):
            raise web.HTTPForbidden
        return web.Response(body=file.content, content_type=file.mimetype)

    async def _respond(self, request: web.Request) -> web.Response:
        world, responder = self._world, self._responders.get(request.match_info["id"])
        if responder is None or responder.expires_at < world.clock.now():
            raise web.HTTPNotFound(text="expired_url")
        if responder.uses_left == 0:
            raise web.HTTPNotFound(text="used_url")
        responder.uses_left -= 1
        ask = Asking(world, world.workspaces[responder.channel.team_id], await request.json())
        try:
            content = chat.content(ask)
        except Refusal as refusal:
            raise web.HTTPBadRequest(text=refusal.body["error"]) from None
        # After a click, Slack replaces the clicked message unless it is told not to.
        if responder.message and ask.get("replace_original", True):
            world.revise(responder.message, **content)
        else:
            only_for = None if ask.get("response_type") == "in_channel" else responder.user.id
            world.post(world.draft(responder.channel, ask.bot, only_for=only_for, **content))
        return web.Response(text="ok")


async def _arguments(request: web.Request) -> Json:
    """From the query, a form or JSON, whichever the caller chose."""
    is_json = request.content_type == "application/json" and request.can_read_body
    arguments: Json = {**request.query, **await (request.json() if is_json else request.post())}
    for name in (*_STRUCTURED, "metadata", "view"):
        if isinstance(arguments.get(name), str):
            arguments[name] = json.loads(arguments[name])
    return arguments


def _credential(request: web.Request) -> str:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    return base64.b64decode(value).decode() if scheme == "Basic" else value


async def _hang(stall: Stall | None, is_applied: bool) -> None:
    if stall and stall.is_applied_first == is_applied:
        stall.arrived.set()
        await stall.released.wait()
