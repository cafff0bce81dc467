"""An administrator's browser on its way through OAuth. It visits the app and nothing else."""

import html
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

import aiohttp

from haltwire.testing.slack.gateway import CLIENT_ID


@dataclass(frozen=True)
class Page:
    status: int
    text: str


@dataclass
class Consent:
    """The moment after Allow or Cancel. A test may tamper with it, or finish it twice."""

    app_url: str
    query: dict[str, str]
    cookie: str
    scopes: list[str]

    async def finish(self) -> Page:
        url, headers = f"{self.app_url}/slack/oauth_redirect", {"Cookie": self.cookie}
        async with aiohttp.request(
            "GET", url, params=self.query, headers=headers, allow_redirects=False
        ) as response:
            return Page(response.status, await response.text())


async def begin(app_url: str, answer: dict[str, str]) -> Consent:
    url = f"{app_url}/slack/install"
    async with aiohttp.request("GET", url, allow_redirects=False) as response:
        links = re.findall(r'href="([^"]*client_id=[^"]*)"', await response.text())
        link = response.headers.get("Location") or html.unescape("".join(links[:1]))
        cookie = response.headers.get("Set-Cookie", "").partition(";")[0]
    asked = dict(parse_qsl(urlsplit(link).query))
    if asked.get("client_id") != CLIENT_ID:
        raise ValueError(f"{url} answered {response.status}, with no link to install this app.")
    return Consent(app_url, {**answer, "state": asked["state"]}, cookie, asked["scope"].split(","))
