"""The Slack agent between its doubles: Slack, a scripted model, GitHub and a real haltwire."""

import json
import time
from contextlib import AsyncExitStack

import msgspec

from haltwire import AsyncClient
from haltwire.slack.app import Setup, running
from haltwire.slack.config import Config
from haltwire.slack.transport import read_credentials
from haltwire.testing import Reply
from haltwire.testing.slack import Message, call
from tests.support.backends import BACKENDS
from tests.support.client import until
from tests.support.workspaces import URL

CLONE = call("clone_repo", repo_url=URL)
FOR_EVER = Reply(delay_s=600)


def run(command, **more):
    return call("run_command", command=command, **more)


def mark(word):
    """A command that needs approval, and leaves a trace of each time that it runs."""
    return run(f"sh -c 'echo {word} >> marks'")


class Stage:
    def __init__(self, slack, model, haltwire, folder, remote, backend):
        self.slack = slack
        self.model = model
        self.haltwire = haltwire
        self.folder = folder
        self.backend = backend
        self.repository = {"url": URL, "remote": str(remote)}
        self.config = {}
        self.setup = {}
        self.ahead_s = 0
        self.agent = None
        self._app = AsyncExitStack()

    async def start(self, **config):
        """With the configuration that it last had, and these changes."""
        self.config |= config
        model = {"backend": self.backend, "model": BACKENDS[self.backend]}
        written = {"repositories": [self.repository], **model, **self.config}
        client = AsyncClient(self.haltwire.url, self.haltwire.operator_token)
        await self._app.enter_async_context(client)
        usual = {
            "credentials": read_credentials(self.slack.environment()),
            "client": client,
            "approver": client,
        }
        setup = Setup(
            config=msgspec.convert(written, Config),
            folder=self.folder,
            clock=lambda: time.time() + self.ahead_s,
            **usual | self.setup,
        )
        self.agent = await self._app.enter_async_context(running(setup))
        if not setup.credentials.is_http:
            await self.slack.connected()
        return self

    async def drop(self):
        """End it wherever it is. Like a crash, that writes nothing."""
        await self._app.aclose()
        self.agent = None
        await self.slack.until(lambda: not self.slack.courier.sockets, "its socket to close")

    async def restart(self, **config):
        await self.drop()
        await self.start(**config)

    async def task(self, *steps, text="Fix the total", **how):
        """Ask for work, which the model does in these steps. Gives its code channel."""
        if not self.agent:
            await self.start()
        self.model.agent.extend(steps)
        return await self.slack.wait_for_code_channel(await self.slack.mention(text, **how))

    async def says(self, where, text, **how):
        """The agent's message in a channel, or in a message's thread."""
        place = {"thread": where} if isinstance(where, Message) else {"channel": where}
        return await self.slack.wait_for_message(containing=text, **place, **how)

    async def whispers(self, where, text):
        return await self.says(where, text, ephemeral=True)

    async def card(self, where, text=""):
        return await self.says(where, text, button="Approve once")

    async def approve(self, where, text="", **how):
        card = await self.card(where, text)
        await self.slack.click(card, "Approve once", **how)
        await self.slack.until(lambda: not card.buttons, "the card to close")
        return card

    async def turn(self, where, text, *steps, **how):
        """Write to a session, and wait for the last step, which is its answer."""
        self.model.agent.extend(steps)
        place = {"thread": where} if isinstance(where, Message) else {"channel": where}
        await self.slack.say(text, **place, **how)
        return await self.says(where, steps[-1])

    async def settled(self):
        """Wait until every event is acted on, and every letter and note has gone out."""
        await self.slack.delivered()
        count = "SELECT 1 FROM arrivals UNION SELECT 1 FROM memos UNION SELECT 1 FROM outbox"
        # An edit can be held back for seconds, to keep its message from flickering.
        query = f"{count} WHERE json_extract(body, '$.gap_s') = 0"
        await until(lambda: not self.agent.core.db.execute(query))

    @property
    def heard(self):
        """The conversation in the model's last request, as one text."""
        request = self.model.heard[-1].json
        return "\n".join(strings_in(request.get("messages") or request["input"]))

    @property
    def tree(self):
        return max(self.folder.glob("workspaces/*/clone-*/tree"))

    @property
    def marks(self):
        return path.read_text().split() if (path := self.tree / "marks").exists() else []

    async def runs(self, level="session"):
        runs = (await self.haltwire.operator.get("/v1/runs", limit=1000)).json
        return [run for run in runs if run["metadata"].get("slack_level") == level]

    async def session_run(self):
        (found,) = [run for run in await self.runs() if run["name"] != "Slack router"]
        return found

    async def record(self, kind):
        """The details of the events of one kind, in every run."""
        await self.settled()
        runs = (await self.haltwire.operator.get("/v1/runs", limit=1000)).json
        pages = [await self.haltwire.operator.get(f"/v1/runs/{run['id']}/events") for run in runs]
        events = [event for page in pages for event in json.loads(page.body)]
        return [event["detail"] for event in events if event["kind"] == kind]

    async def notes(self, name):
        notes = await self.record("note")
        return [note["detail"] for note in notes if note["name"] == f"slack.{name}"]

    async def pending(self):
        return (await self.haltwire.operator.get("/v1/approvals", status="pending")).json


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member)


def posts(channel, text):
    return [message for message in channel.replies if text in message.shown]
