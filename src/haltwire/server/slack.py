"""Slack's callback for a click on Approve or Deny. Its signature stands in for a key."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qs

from aiohttp import web
from msgspec import Struct, json

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.approvals import Decide, Lapse
from haltwire.kernel.errors import Refused
from haltwire.kernel.slack_signing import is_signed
from haltwire.runtime.governor import Governor
from haltwire.runtime.notify.blocks import APPROVE, DENY
from haltwire.runtime.notify.channel import Undelivered
from haltwire.runtime.notify.notifier import finish_or_cancel
from haltwire.runtime.notify.slack import Slack
from haltwire.runtime.notify.wording import standing
from haltwire.runtime.views import show_approval
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.guard import IS_CONTROL, SLACK_BUTTONS
from haltwire.store.connection import StoreDown
from haltwire.store.tables import APPROVALS
from haltwire.wire.fields import Text

log = logging.getLogger(__name__)

MAX_BODIES_BYTES = 16 * MIB


class _Named(Struct, frozen=True):
    id: Text = ""
    name: Text = ""
    username: Text = ""


class _Message(Struct, frozen=True):
    ts: Text = ""


class _Action(Struct):
    action_id: str = ""
    value: Text = ""


class _Click(Struct):
    """Its `response_url` is left unread: nothing is sent to an address that a request names."""

    type: str
    user: _Named = _Named()
    channel: _Named = _Named()
    message: _Message = _Message()
    actions: list[_Action] = []


class SlackButtons:
    def __init__(self, governor: Governor) -> None:
        self._settings = governor.settings.channels.slack
        self._store = governor.store
        self._slack = Slack(self._settings)
        self._bodies = Bodies(MIB, MAX_BODIES_BYTES)
        self._tasks: set[asyncio.Task[None]] = set()

    def mount(self, app: web.Application) -> None:
        if self._settings.is_on:
            app.router.add_post(SLACK_BUTTONS, self._serve)
            app.on_cleanup.append(lambda _: finish_or_cancel(self._tasks))

    async def _serve(self, request: web.Request) -> web.Response:
        request[IS_CONTROL] = True
        self._bodies.release(len(body := await self._bodies.read(request)))
        if not is_signed(self._settings.signing_secret, request.headers, body, time.time()):
            problem = "The signature or its time is wrong. Check the signing secret and the clock."
            return web.Response(status=401, text=problem)
        try:
            click = json.decode(parse_qs(body.decode())["payload"][0], type=_Click)
        except (KeyError, ValueError, *UNREADABLE):
            return web.Response(status=400, text="The form's `payload` is not Slack's JSON.")
        is_click = click.type == "block_actions" and click.actions
        if is_click and click.actions[0].action_id in (APPROVE, DENY):
            # Slack waits 3 s for its answer, which a busy ledger or its own API could outlast.
            self._tasks.add(task := asyncio.create_task(self._follow_up(click)))
            task.add_done_callback(self._tasks.discard)
        return web.Response()

    async def _follow_up(self, click: _Click) -> None:
        try:
            objection = await self._decide(click)
        except StoreDown:
            objection = "haltwire cannot use its ledger just now. Click again shortly."
        if objection:
            with _logging_failure():
                await self._slack.whisper(click.channel.id, click.user.id, objection)

    async def _decide(self, click: _Click) -> str:
        """Why the click decided nothing, if so."""
        user, action = click.user, click.actions[0]
        if user.id not in self._settings.approvers:
            log.warning("Slack user %a clicked a button, and is not a listed approver.", user.id)
            return f"You ({user.id}) are not listed as an approver, so nothing has changed."
        if (approval := await self._store.read(APPROVALS.get, action.value)) is None:
            return "This haltwire has no such approval."
        by, approve = f"slack:{user.username or user.name or user.id}", action.action_id == APPROVE
        command = Decide(approval.run_id, approval.id, approve, by, "via Slack", user.id)
        try:
            await self._store.submit(command)
        except Refused as refused:
            if refused.code != "already_resolved":
                raise
            approval = await self._store.submit(Lapse(approval.run_id, approval.id))
            with _logging_failure():
                await self._slack.update(click.channel.id, click.message.ts, approval)
            return f"This was decided already. {standing(show_approval(approval))}"
        return ""  # The decision's own notice updates the message.


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except Undelivered as failure:
        log.warning("The answer to a click did not reach Slack: %s.", failure)
