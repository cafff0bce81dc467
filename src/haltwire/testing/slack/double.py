"""The double as a test holds it: start it, point an app at it, and wait for what the app does."""

import asyncio
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from fnmatch import fnmatchcase
from typing import Self

from aiohttp import web

from haltwire.testing.slack import installing
from haltwire.testing.slack.clock import Found
from haltwire.testing.slack.courier import SIGNING_SECRET, Delivery, signature
from haltwire.testing.slack.gateway import APP_TOKEN, CLIENT_ID, CLIENT_SECRET
from haltwire.testing.slack.people import People, root_of
from haltwire.testing.slack.records import Call
from haltwire.testing.slack.things import Channel, Message, View, Workspace


class Slack(People):
    """Serves on loopback, in the running event loop, while it is entered.

    It starts with one `workspace`, the app's `bot`, the users `ada` and `bob`, and `general`.
    Keyword arguments are `manifest`, `clock` (seconds since 1970) and any of `Switches`.
    """

    timeout_s: float = 60
    """How long a wait lasts before it fails, with an account of what happened."""

    signature = staticmethod(signature)

    async def __aenter__(self) -> Self:
        self._stack = AsyncExitStack()
        runner = web.AppRunner(self._gateway.app(), access_log=None, shutdown_timeout=0.01)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        self._stack.callback(self.faults.drop_sockets)
        await self._stack.enter_async_context(self.courier.running())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    def environment(self, *, http: bool = False, oauth: bool = False) -> dict[str, str]:
        """The variables that point an app here: for Socket Mode, HTTP, or HTTP with OAuth."""
        variables = {"SLACK_API_URL": self.api_url}
        if oauth:
            variables |= {"SLACK_CLIENT_ID": CLIENT_ID, "SLACK_CLIENT_SECRET": CLIENT_SECRET}
        else:
            variables["SLACK_BOT_TOKEN"] = self.workspace.bot_token
        if http or oauth:
            return variables | {"SLACK_SIGNING_SECRET": SIGNING_SECRET}
        return variables | {"SLACK_APP_TOKEN": APP_TOKEN}

    def deliver_to(self, app_url: str | None) -> None:
        """Send to `/slack/events` under this address, or with None over sockets again."""
        self.courier.request_url = app_url and f"{app_url}/slack/events"
        self.clock.wake()

    async def consent(
        self, app_url: str, workspace: Workspace | None = None, *, allow: bool = True
    ) -> installing.Consent:
        """Begin an install, and stop short of the return to the app."""
        code = self.new_id("code-")
        if allow:
            self.oauth_codes[code] = workspace or self.workspace
        answer = {"code": code} if allow else {"error": "access_denied"}
        return await installing.begin(app_url, answer)

    async def install(self, app_url: str, workspace: Workspace | None = None) -> installing.Page:
        return await (await self.consent(app_url, workspace)).finish()

    async def uninstall(self, workspace: Workspace | None = None) -> None:
        workspace = workspace or self.workspace
        tokens = {"bot": [workspace.bot_user_id], "oauth": []}
        sent = self.emit(workspace, {"type": "tokens_revoked", "tokens": tokens})
        sent += self.emit(workspace, {"type": "app_uninstalled"})
        workspace.is_installed = False
        await self.courier.arrival(sent)

    @property
    def deliveries(self) -> list[Delivery]:
        return self.courier.deliveries

    @property
    def notified(self) -> list[str]:
        """Everyone whom the app has mentioned, in order."""
        return [notification.who for notification in self.notifications]

    @property
    def code_channels(self) -> list[Channel]:
        return [channel for channel in self.channels.values() if channel.is_code]

    def calls_to(self, method: str) -> list[Call]:
        """`method` may hold a `*`."""
        return [call for call in self.calls if fnmatchcase(call.method, method)]

    def status(self, where: Channel | Message) -> str | None:
        """Of a code channel, or of a message's thread. `processing` lapses after an hour."""
        channel, thread_ts = self.place(where)
        if not ((session := channel.sessions.get(thread_ts)) and session.statuses):
            return None
        is_old = self.clock.now() - session.set_at > 3600
        return "active" if is_old and session.statuses[-1] == "processing" else session.statuses[-1]

    async def until(self, look: Callable[[], Found | None], what: str = "the condition") -> Found:
        """The first true value that `look` returns."""
        try:
            async with asyncio.timeout(self.timeout_s):
                return await self.clock.until(look)
        except TimeoutError:
            account = "\n".join(self._account())
            raise AssertionError(f"Waited {self.timeout_s} s for {what}.\n{account}") from None

    async def connected(self) -> None:
        await self.until(lambda: self.courier.sockets, "the app to open a socket")

    async def delivered(self) -> None:
        """Wait until the app has acknowledged everything."""
        await self.until(lambda: all(d.is_acked for d in self.deliveries), "acknowledgements")

    async def wait_for_message(
        self,
        channel: Channel | None = None,
        containing: str | re.Pattern[str] = "",
        *,
        thread: Message | None = None,
        after: Message | None = None,
        button: str | None = None,
        ephemeral: bool = False,
    ) -> Message:
        """The app's first message that fits, whether it is there already or is yet to come."""
        pattern = re.compile(re.escape(containing)) if isinstance(containing, str) else containing

        def fits(message: Message) -> bool:
            return bool(
                message.bot_id == self.workspaces[self.channels[message.channel_id].team_id].bot_id
                and (thread is None or message.thread_ts == root_of(thread))
                and (after is None or message.ts > after.ts)
                and (button is None or button in message.buttons)
                and (pattern.search(message.text) or pattern.search(message.shown))
            )

        def look() -> Message | None:
            channels = [channel] if channel else self.channels.values()
            lists = (each.ephemerals if ephemeral else each.messages for each in channels)
            return next((message for each in lists for message in each if fits(message)), None)

        return await self.until(look, f"a message with {button or containing!r}")

    async def wait_for_code_channel(self, origin: Message | None = None) -> Channel:
        """The one made from `origin`, or else the first."""
        return await self.until(
            lambda: next((c for c in self.code_channels if origin in (None, c.origin)), None),
            "a code channel",
        )

    async def wait_for_status(self, where: Channel | Message, status: str) -> None:
        await self.until(lambda: self.status(where) == status, f"the status {status}")

    async def wait_for_view(self, channel: Channel, key_or_type: str) -> View:
        return await self.until(lambda: channel.view(key_or_type), f"the tab {key_or_type}")

    async def wait_for_call(self, method: str, count: int = 1) -> Call:
        """The `count`th call of `method`, once it is answered."""

        def look() -> Call | None:
            answered = [call for call in self.calls_to(method) if call.response]
            return answered[count - 1] if len(answered) >= count else None

        return await self.until(look, f"call {count} of {method}")

    def _account(self) -> list[str]:
        lines = []
        for happening in self.happenings[-30:]:
            where = f" in #{happening.channel.name}" if happening.channel else ""
            subject = getattr(happening.subject, "shown", happening.subject)
            lines.append(f"  {happening.user.name} {happening.kind}{where}: {subject!r:.200}")
        refused = [call for call in self.calls if call.error]
        lines += [f"  {call.method} failed: {call.response}" for call in refused[-10:]]
        if missed := sum(not delivery.is_acked for delivery in self.deliveries):
            lines.append(f"  Not acknowledged: {missed}")
        return lines
