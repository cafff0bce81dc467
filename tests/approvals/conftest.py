import asyncio
import json
from typing import NamedTuple

import pytest
from aiohttp import web

from haltwire.kernel.notices import Topic
from haltwire.store import outbox
from tests.support.client import until


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """A webhook's receiver, or Slack's API. It gives the queued `replies`, and then says yes."""

    def __init__(self):
        self.posts = []
        self.replies = []
        self.answering = asyncio.Event()
        self.answering.set()

    async def serve(self, request):
        self.posts.append(Post(request.raw_path, dict(request.headers), await request.read()))
        fine = web.json_response({"ok": True, "channel": "C1", "ts": f"1.{len(self.posts)}"})
        await self.answering.wait()
        return self.replies.pop(0) if self.replies else fine

    async def post(self, number):
        await until(lambda: len(self.posts) >= number)
        return self.posts[number - 1]


@pytest.fixture
async def receivers():
    started = []

    async def start():
        receiver, app = Receiver(), web.Application()
        app.router.add_route("*", "/{path:.*}", receiver.serve)
        await (runner := web.AppRunner(app, access_log=None)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        started.append((receiver, runner))
        return receiver

    yield start
    for receiver, runner in started:
        receiver.answering.set()
        await runner.cleanup()


@pytest.fixture
async def receiver(receivers):
    return await receivers()


@pytest.fixture
def sent():
    """Wait until the one channel of a kind has nothing left to deliver."""

    def is_done(db, kind, topics):
        found = db.execute("SELECT channel FROM deliveries WHERE channel LIKE ?", [f"{kind}%"])
        return found and not outbox.undelivered(db, found[0][0], topics, 1)

    def sent(haltwire, kind, topics=(Topic.APPROVAL_PENDING,)):
        return until(lambda: haltwire.governor.store.read(is_done, kind, topics))

    return sent
