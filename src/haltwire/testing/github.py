"""GitHub on loopback: its API for apps and pull requests, and real git over HTTP.

```python
async with GitHubDouble(folder) as github:
    remote = await github.add_repository("acme/shop", source_repository)
    ...  # Use `github.url` as the API's address, with `github.token` or `github.app_key`.
    assert github.pulls[0].draft
```
"""

import asyncio
import json
import os
import secrets
import socket
import time
from base64 import b64decode, urlsafe_b64decode
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Self

from aiohttp import web
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

_INSTALLATION_ID = 7
_LEVELS = {None: 0, "read": 1, "write": 2}


@dataclass
class Pull:
    repository: str
    number: int
    head: str
    base: str
    title: str
    body: str = ""
    draft: bool = False
    state: str = "open"


@dataclass(frozen=True)
class Grant:
    """What a token may do. Without `repositories`, it may do it to all of them."""

    permissions: dict[str, str]
    repositories: list[str] | None = None


class GitHubDouble:
    """Every repository is private. Serves on the running loop while entered."""

    url: str
    app_id = "1234"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.token = f"ghp_{secrets.token_hex(18)}"
        """A personal token, good for everything."""
        self.grants = {self.token: Grant({"contents": "write", "pull_requests": "write"})}
        """By token, in the order of issue."""
        self.pulls: list[Pull] = []

    @cached_property
    def _key(self) -> rsa.RSAPrivateKey:
        return rsa.generate_private_key(65537, 2048)

    @property
    def app_key(self) -> str:
        """The private key of an app that is installed on every repository."""
        form = serialization.PrivateFormat.TraditionalOpenSSL
        pem = self._key.private_bytes(
            serialization.Encoding.PEM, form, serialization.NoEncryption()
        )
        return pem.decode()

    async def __aenter__(self) -> Self:
        app, repository = web.Application(client_max_size=2**28), "/repos/{owner}/{name}"
        app.router.add_get(f"{repository}/installation", self._installation)
        app.router.add_post(f"/app/installations/{_INSTALLATION_ID}/access_tokens", self._issue)
        app.router.add_get(f"{repository}/pulls", self._list_pulls)
        app.router.add_post(f"{repository}/pulls", self._open_pull)
        app.router.add_patch(repository + r"/pulls/{number:\d+}", self._update_pull)
        app.router.add_route("*", "/{owner}/{name}.git/{rest:.*}", self._serve_git)
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def add_repository(self, name: str, source: Path) -> str:
        """Host a copy of a local repository as `owner/name`. Returns the URL to give git."""
        await _git("clone", "--quiet", "--bare", "--", str(source), str(self.path_of(name)))
        if not self.path_of(name).is_dir():
            raise ValueError(f"{source} is not a git repository.")
        return f"{self.url}/{name}.git"

    def path_of(self, name: str) -> Path:
        return self._folder / f"{name}.git"

    async def commit_of(self, name: str, branch: str) -> str | None:
        arguments = ("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}")
        return (await _git(*arguments, GIT_DIR=str(self.path_of(name)))).decode().strip() or None

    async def _installation(self, request: web.Request) -> web.Response:
        self._check_app(request)
        self._repository(request)
        return web.json_response({"id": _INSTALLATION_ID})

    async def _issue(self, request: web.Request) -> web.Response:
        self._check_app(request)
        asked, token = await request.json(), f"ghs_{secrets.token_hex(18)}"
        permissions = asked.get("permissions", self.grants[self.token].permissions)
        self.grants[token] = Grant(permissions, asked.get("repositories"))
        return web.json_response({"token": token, "permissions": permissions}, status=201)

    async def _list_pulls(self, request: web.Request) -> web.Response:
        name, owner = self._admit(request, "pull_requests", "read"), request.match_info["owner"]
        found = []
        for pull in self.pulls:
            facts = {"head": f"{owner}:{pull.head}", "base": pull.base, "state": pull.state}
            wanted = {**facts, "state": "open", **request.query}
            if pull.repository == name and facts.items() <= wanted.items():
                found.append(_view(pull))
        return web.json_response(found)

    async def _open_pull(self, request: web.Request) -> web.Response:
        name = self._admit(request, "pull_requests", "write")
        pull = Pull(name, len(self.pulls) + 1, **await request.json())
        head, base = await self.commit_of(name, pull.head), await self.commit_of(name, pull.base)
        if not (pull.title and head and base and head != base):
            raise _failure(web.HTTPUnprocessableEntity, "Validation Failed")
        taken = {(p.repository, p.head, p.base) for p in self.pulls if p.state == "open"}
        if (name, pull.head, pull.base) in taken:
            raise _failure(web.HTTPUnprocessableEntity, "A pull request already exists")
        self.pulls.append(pull)
        return web.json_response(_view(pull), status=201)

    async def _update_pull(self, request: web.Request) -> web.Response:
        name, changes = self._admit(request, "pull_requests", "write"), await request.json()
        for pull in self.pulls:
            if (pull.repository, pull.number) == (name, int(request.match_info["number"])):
                pull.title = changes.get("title", pull.title)
                pull.body = changes.get("body", pull.body)
                return web.json_response(_view(pull))
        raise _failure(web.HTTPNotFound, "Not Found")

    async def _serve_git(self, request: web.Request) -> web.Response:
        self._admit(request, "contents", "write" if "receive-pack" in request.path_qs else "read")
        output = await _git(
            "http-backend",
            stdin=await request.read(),
            GIT_PROJECT_ROOT=str(self._folder),
            GIT_HTTP_EXPORT_ALL="1",
            GIT_PROTOCOL=request.headers.get("Git-Protocol", ""),
            REMOTE_USER="token",
            REQUEST_METHOD=request.method,
            PATH_INFO=request.path,
            QUERY_STRING=request.query_string,
            CONTENT_TYPE=request.content_type,
        )
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return web.Response(
            body=body, status=int(headers.pop("Status", "200")[:3]), headers=headers
        )

    def _repository(self, request: web.Request) -> str:
        name = "{owner}/{name}".format_map(request.match_info)
        if not self.path_of(name).is_dir():
            raise _failure(web.HTTPNotFound, "Not Found")
        return name

    def _admit(self, request: web.Request, permission: str, level: str) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        grant = self.grants.get(
            b64decode(token).decode().split(":")[-1] if scheme == "Basic" else token
        )
        if not grant:
            raise _failure(web.HTTPUnauthorized, "Bad credentials")
        if grant.repositories is not None and request.match_info["name"] not in grant.repositories:
            raise _failure(web.HTTPNotFound, "Not Found")
        if _LEVELS[grant.permissions.get(permission)] < _LEVELS[level]:
            raise _failure(web.HTTPForbidden, "Resource not accessible by integration")
        return self._repository(request)

    def _check_app(self, request: web.Request) -> None:
        jwt = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            _, claims, signature = (urlsafe_b64decode(f"{part}==") for part in jwt.split("."))
            signed = jwt.rpartition(".")[0].encode()
            self._key.public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
        except (ValueError, InvalidSignature):
            raise _failure(web.HTTPUnauthorized, "A JSON web token could not be decoded") from None
        said, now = json.loads(claims), time.time()
        if str(said["iss"]) != self.app_id or not said["iat"] <= now < said["exp"] <= now + 600:
            raise _failure(web.HTTPUnauthorized, "The JSON web token's claims are not valid")


def _view(pull: Pull) -> dict[str, object]:
    url = f"https://github.com/{pull.repository}/pull/{pull.number}"
    return {"number": pull.number, "html_url": url, "state": pull.state, "draft": pull.draft}


def _failure(kind: type[web.HTTPError], message: str) -> web.HTTPError:
    return kind(text=json.dumps({"message": message}), content_type="application/json")


async def _git(*arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    environment = {"PATH": os.environ["PATH"], **variables}
    git = await asyncio.create_subprocess_exec(
        "git", *arguments, stdin=PIPE if stdin else DEVNULL, stdout=PIPE, env=environment
    )
    return (await git.communicate(stdin or None))[0]
