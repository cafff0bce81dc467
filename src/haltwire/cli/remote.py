"""The API over HTTP, for a command that has a key and no access to the ledger."""

import urllib.request
from contextlib import suppress
from http.client import HTTPException
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import json, to_builtins

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.wire.addresses import is_local
from haltwire.wire.gate import Refusal
from haltwire.wire.keys import KEY_SETTINGS, ConsoleLink

Shape = TypeVar("Shape")

TIMEOUT_S = 10


def key_in(env: Environment) -> str:
    return next(filter(None, (env.get(name, values.secret, "") for name in KEY_SETTINGS)), "")


class Remote:
    def __init__(self, url: str, key: str, advice: str) -> None:
        """`advice` is what to do if the key is refused."""
        self.url = url
        self.key = key
        self._advice = advice
        # With no handler for redirects, the key goes to this address alone.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if not is_local(url):
            self._opener.add_handler(urllib.request.ProxyHandler())

    def request(
        self, shape: type[Shape], path: str, body: object = None, method: str | None = None
    ) -> Shape:
        headers = {"X-Haltwire-Key": self.key, "Content-Type": "application/json"}
        data = None if body is None else json.encode(body)
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with self._opener.open(request, timeout=TIMEOUT_S) as reply:
                status, answer = reply.status, reply.read()
        except (OSError, HTTPException, ValueError) as error:
            raise self.unreachable(str(getattr(error, "reason", error))) from None
        if status in (200, 201):
            with suppress(*UNREADABLE):
                return json.decode(answer, type=shape)
        raise self.refusal(status, answer)

    def refusal(self, status: int, answer: bytes) -> Refused | SetupError:
        try:
            refusal = json.decode(answer, type=Refusal)
        except UNREADABLE:
            return self.unreachable(f"its answer, with status {status}, is another's")
        advice = f" {self._advice}" if status in (401, 403) else ""
        return Refused(refusal.code, refusal.message + advice)

    def search(self, shape: type[Shape], path: str, query: object) -> Shape:
        """A field of `query` that is empty is left out."""
        given = {name: value for name, value in to_builtins(query).items() if value}
        return self.request(shape, f"{path}?{urlencode(given, errors='replace')}")

    def console_link(self) -> str:
        link = self.request(ConsoleLink, "/v1/console/links", {})
        return f"{self.url}/{link.path.lstrip('/')}"  # Whatever it answers, the host stays.

    def unreachable(self, cause: str) -> SetupError:
        return SetupError(
            f"No haltwire answers at {self.url} ({cause}). Check HALTWIRE_URL, or unset it to "
            "work on this machine's ledger."
        )


def daemon_at(url: str, env: Environment, role: str) -> Remote:
    advice = f"Set HALTWIRE_KEY to a key with the {role} role, or unset HALTWIRE_URL."
    if env.only_in_file("URL"):  # The file may be a stranger's.
        env = env.file_alone()
        advice += " HALTWIRE_URL comes from .env, so the key must be there too."
    return Remote(url, key_in(env), advice)
