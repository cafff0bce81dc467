"""The Bolt app, with what must surround anyone's listeners: who is served, and who has left."""

import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult

from haltwire.slack.transport.api import Api
from haltwire.slack.transport.installs import Installs

Register = Callable[[AsyncApp], object]

log = logging.getLogger(__name__)


def make_app(api: Api, installs: Installs, register: Register) -> AsyncApp:
    async def authorize(context: AsyncBoltContext) -> AuthorizeResult | None:
        """From memory, where Bolt's own would call Slack before each acknowledgement."""
        context.client.proxy = app.client.proxy
        if (install := installs.find(context.team_id, context.enterprise_id)) is None:
            return None
        return AuthorizeResult(
            enterprise_id=context.enterprise_id,
            team_id=context.team_id,
            bot_token=install.token,
            bot_id=install.bot_id,
            bot_user_id=install.bot_user_id,
        )

    async def housekeep(
        body: dict[str, Any], context: AsyncBoltContext, next_: Callable[[], Awaitable[None]]
    ) -> BoltResponse | None:
        event = body.get("event", {})
        install = installs.find(context.team_id, context.enterprise_id)
        if body.get("type") == "app_rate_limited":
            log.warning("Slack is dropping events of %s: over 30,000 an hour.", context.team_id)
            return BoltResponse(status=200)
        if event.get("type") in ("app_uninstalled", "tokens_revoked"):
            is_ours = event["type"] == "app_uninstalled" or event.get("tokens", {}).get("bot")
            # A retry can arrive after the app has been installed again.
            if not is_ours or (install and body["event_time"] < install.installed_at):
                return BoltResponse(status=200)
            if install is None or install.id == (context.team_id or context.enterprise_id):
                installs.remove(context.team_id or context.enterprise_id or "")
        elif install:
            installs.note_team(install, context.team_id or body.get("team_id"))
        await next_()
        return None

    async def acknowledge(ack: AsyncAck) -> None:
        await ack()

    app = AsyncApp(
        name=api.logger.name,  # Bolt sets the level of the logger that has the app's name.
        client=api.client(),
        authorize=authorize,  # type: ignore[arg-type]  # Bolt takes None, though untyped for it.
        logger=api.logger,
        request_verification_enabled=False,  # The HTTP door does it, before a body is parsed.
        user_facing_authorize_error_message="This app does not serve this workspace.",
    )
    app.use(housekeep)
    register(app)
    # What no listener wants must still be acknowledged, or Slack sends it again.
    for listen in (app.event, app.action, app.command):
        listen(re.compile(""))(acknowledge)
    return app
