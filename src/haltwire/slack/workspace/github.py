"""GitHub as a code host, with a GitHub App's key or a plain token."""

import asyncio
import json
import time
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.repositories import Address
from haltwire.slack.workspace.results import PullRequest

T = TypeVar("T")

_TIMEOUT_S = 30
_MAX_TITLE_CHARACTERS = 256
_MAX_BODY_CHARACTERS = 65_536


class _Installation(msgspec.Struct):
    id: int


class _Token(msgspec.Struct):
    token: str


class _Pull(msgspec.Struct):
    number: int
    html_url: str


class GitHubApp:
    """Raises `ValueError` if the key is not one that GitHub issues."""

    def __init__(self, app_id: str, private_key_pem: str) -> None:
        try:
            key = load_pem_private_key(private_key_pem.encode(), password=None)
        except (ValueError, TypeError):
            key = None
        if not isinstance(key, RSAPrivateKey):
            raise ValueError("The GitHub App's key must be the .pem file that GitHub generated.")
        self._app_id, self._key = app_id, key

    def assertion(self) -> str:
        """A JWT that proves to be the app. It is backdated, in case GitHub's clock is behind."""
        now = int(time.time())
        parts = (
            {"alg": "RS256", "typ": "JWT"},
            {"iss": self._app_id, "iat": now - 60, "exp": now + 480},
        )
        signed = b".".join(_unpadded(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + _unpadded(self._key.sign(signed, PKCS1v15(), SHA256()))).decode()


class GitHub:
    """With an app, each step gets a new token: for one repository, and only what that step does."""

    def __init__(
        self, credential: str | GitHubApp, *, host: str = "github.com", api_url: str | None = None
    ) -> None:
        self._credential = credential.strip() if isinstance(credential, str) else credential
        self._host = host.lower()
        usual = "https://api.github.com" if self._host == "github.com" else f"https://{host}/api/v3"
        self._api_url = (api_url or usual).rstrip("/")
        # Not aiohttp's `trust_env`, which would also put a login from .netrc in the token's place.
        scheme, place = _origin(self._api_url)
        self._proxy = (
            getproxies().get(scheme) if scheme == "https" and not proxy_bypass(place) else None
        )

    def serves(self, address: Address) -> bool:
        return address.host == self._host

    async def authorization(self, address: Address, remote: str, *, write: bool) -> str | None:
        ours = (f"https://{self._host}", self._api_url)
        if _origin(remote) not in map(_origin, ours):
            return None
        token = await self._token(address, {"contents": "write" if write else "read"})
        return "Basic " + b64encode(f"x-access-token:{token}".encode()).decode()

    async def propose(
        self, address: Address, *, branch: str, base: str, title: str, body: str
    ) -> PullRequest:
        token = await self._token(address, {"contents": "read", "pull_requests": "write"})
        pulls = f"/repos/{address.name}/pulls"
        words = {"title": title[:_MAX_TITLE_CHARACTERS], "body": body[:_MAX_BODY_CHARACTERS]}
        query = {"head": f"{address.name.split('/')[0]}:{branch}", "base": base, "state": "open"}
        if found := await self._call(token, "GET", pulls, list[_Pull], query=query):
            pull = await self._call(token, "PATCH", f"{pulls}/{found[0].number}", _Pull, words)
            return PullRequest(pull.html_url, pull.number, "updated")
        draft = {**words, "head": branch, "base": base, "draft": True}
        pull = await self._call(token, "POST", pulls, _Pull, draft)
        return PullRequest(pull.html_url, pull.number, "opened")

    async def _token(self, address: Address, permissions: Mapping[str, str]) -> str:
        if isinstance(self._credential, str):
            return self._credential
        jwt = await asyncio.to_thread(self._credential.assertion)
        found = await self._call(jwt, "GET", f"/repos/{address.name}/installation", _Installation)
        scope = {"repositories": [address.name.split("/")[-1]], "permissions": permissions}
        path = f"/app/installations/{found.id}/access_tokens"
        return (await self._call(jwt, "POST", path, _Token, scope)).token

    async def _call(
        self,
        token: str,
        method: str,
        path: str,
        shape: type[T],
        body: object = None,
        query: Mapping[str, str] | None = None,
    ) -> T:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "haltwire",
        }
        timeout, url = aiohttp.ClientTimeout(total=_TIMEOUT_S), self._api_url + path
        try:
            async with (
                aiohttp.ClientSession(
                    headers=headers, timeout=timeout, proxy=self._proxy
                ) as session,
                session.request(
                    method, url, params=query, json=body, allow_redirects=False
                ) as reply,
            ):
                content = await reply.read()
            if reply.status >= 300:
                raise WorkspaceError(_explain(reply.status, f"{method} {path}", content))
            return msgspec.json.decode(content, type=shape)
        except (aiohttp.ClientError, TimeoutError, ValueError, msgspec.DecodeError) as error:
            # Only the kind of error is named, since aiohttp's text can hold the request's headers.
            raise WorkspaceError(
                f"GitHub gave no usable answer ({type(error).__name__}). Try again shortly."
            ) from None


def _explain(status: int, request: str, content: bytes) -> str:
    remedy = ""
    if status in (401, 403, 404):
        remedy = " An operator must check that the app or token has access to this repository."
    return (
        f"GitHub answered {status} to {request}: {content[:500].decode(errors='replace')}{remedy}"
    )


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc.rpartition("@")[2].removesuffix(":443")


def _unpadded(data: bytes) -> bytes:
    return urlsafe_b64encode(data).rstrip(b"=")
