"""Bolt's side: translate, store, acknowledge. A failure to store withholds the acknowledgement."""

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from haltwire.slack.core import Core
from haltwire.slack.inbound.arrivals import Command, translate
from haltwire.slack.inbound.intake import Intake
from haltwire.slack.web.calls import Json

NO_SESSION = "There is no session in this channel. Mention me with a task to start one."


def register(core: Core, intake: Intake, app: AsyncApp) -> None:
    # Middleware, since Bolt acknowledges an event before its listeners have run.
    async def take(body: Json, context: AsyncBoltContext) -> BoltResponse:
        team, bot = context.team_id or "", context.bot_user_id or ""
        if arrival := translate(body, team, bot, core.clock()):
            if isinstance(arrival, Command) and not core.sessions.at(arrival.place):
                return BoltResponse(status=200, body={"text": NO_SESSION})
            intake.accept(arrival, body.get("event_id", ""))
        return BoltResponse(status=200)

    app.use(take)
