"""Installing the app in a workspace, through an administrator's browser."""

import logging
import secrets
from collections.abc import Callable, Sequence
from urllib.parse import urljoin

from aiohttp import web
from msgspec import structs
from slack_sdk.oauth import AuthorizeUrlGenerator

from haltwire.kernel.errors import SetupError
from haltwire.slack.manifest import INSTALL_PATH
from haltwire.slack.transport.api import Api
from haltwire.slack.transport.installs import Installs

COOKIE = "__Host-haltwire-slack-state"
STATE_S = 600
MOST_STATES = 10_000
"""Anyone can ask for one. Past this many, the oldest goes."""

log = logging.getLogger(__name__)


class OAuth:
    def __init__(
        self, api: Api, installs: Installs, scopes: Sequence[str], clock: Callable[[], float]
    ) -> None:
        self._api = api
        self._installs = installs
        self._clock = clock
        self._expiries: dict[str, float] = {}
        self._links = AuthorizeUrlGenerator(
            client_id=api.credentials.client_id,
            scopes=scopes,
            authorization_url=urljoin(api.credentials.api_url, "/oauth/v2/authorize"),
        )

    async def begin(self, request: web.Request) -> web.Response:
        state = secrets.token_urlsafe(32)
        self._expiries[state] = self._clock() + STATE_S
        if len(self._expiries) > MOST_STATES:
            del self._expiries[next(iter(self._expiries))]
        response = _page(302, "On to Slack.")
        response.headers["Location"] = self._links.generate(state)
        response.set_cookie(
            COOKIE, state, max_age=STATE_S, secure=True, httponly=True, samesite="Lax"
        )
        return response

    async def finish(self, request: web.Request) -> web.Response:
        again = f"Start again at {INSTALL_PATH}."
        state = request.query.get("state", "")
        if request.cookies.get(COOKIE) != state or self._expiries.pop(state, 0) < self._clock():
            return _page(400, f"This link is used, too old, or from another browser. {again}")
        if not (code := request.query.get("code")):
            return _page(400, f"The install was cancelled. {again}")
        credentials = self._api.credentials
        try:
            with self._api.explaining("the code or SLACK_CLIENT_SECRET"):
                granted = await self._api.client().oauth_v2_access(
                    client_id=credentials.client_id,
                    client_secret=credentials.client_secret,
                    code=code,
                )
            install, _ = await self._api.identify(granted["access_token"], "the new token")
        except SetupError as error:
            log.warning("An install failed. %s", error)
            return _page(502, f"Slack did not confirm the install; the log says why. {again}")
        if not self._installs.admits(install):
            log.warning("Refused an install in %s, which is not listed.", install.id)
            return _page(403, f"Not installed: the app's operator has not listed {install.id}.")
        self._installs.add(structs.replace(install, installed_at=int(self._clock())))
        return _page(200, "Installed. Invite the app to a channel, and mention it with a task.")


def _page(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text, headers={"Cache-Control": "no-store"})
