"""A browser with no script: it keeps one cookie, and sends a page's forms."""

import html
import json
import re
from contextlib import asynccontextmanager

from yarl import URL


class Tab:
    def __init__(self, client, cookie=""):
        self.client = client.using("")
        self.cookie = cookie
        self.csrf = ""

    @classmethod
    async def of(cls, client):
        """Signed in as the key that the client holds."""
        tab = cls(client)
        await tab.get(await link_for(client))
        await tab.get("/admin/approvals")
        return tab

    async def send(self, method, path, headers=None, **options):
        headers = {"Cookie": self.cookie, **(headers or {})}
        url = URL(self.client.url + path, encoded=True)
        async with self.client.session.request(
            method, url, headers=headers, allow_redirects=False, **options
        ) as reply:
            reply.html = await reply.text()
        reply.words = words_of(reply.html)
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        if found := re.search(r'data-csrf="(\w+)"', reply.html):
            self.csrf = found[1]
        return reply

    async def get(self, path):
        return await self.send("GET", path)

    async def press(self, action, on="/admin/approvals", **fields):
        return await self.send("POST", on, data={"csrf": self.csrf, "action": action, **fields})

    async def is_signed_in(self):
        return (await self.get("/admin/approvals")).status == 200

    @asynccontextmanager
    async def watching(self, page):
        """Gives the words of each update, until the stream ends."""
        options = {"params": {"page": page}, "headers": {"Cookie": self.cookie}}
        async with self.client.session.get(f"{self.client.url}/admin/events", **options) as stream:
            assert stream.status == 200
            yield (
                words_of(json.loads(line[5:]))
                async for line in stream.content
                if line.startswith(b"data:")
            )


async def link_for(client):
    return (await client.post("/v1/console/links")).json["path"]


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
