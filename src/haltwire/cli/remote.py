"""Approvals over HTTP, for an approver who has a key and no access to the ledger."""

import urllib.request
from http.client import HTTPException
from typing import TypeVar
from urllib.parse import quote, urlencode, urlsplit

from msgspec import Struct, json

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import is_loopback
from haltwire.wire.approvals import Approval, Decision
from haltwire.wire.runs import Run

Shape = TypeVar("Shape")

TIMEOUT_S = 10
KEY_NAMES = ("KEY", "OPERATOR_TOKEN", "API_TOKEN")


class _Refusal(Struct):
    code: str
    message: str


class RemoteDesk:
    def __init__(self, url: str, env: Environment) -> None:
        self._url = url
        self._advice = "Set HALTWIRE_KEY to a key with the approver role."
        if env.only_in_file("URL"):  # The file may be a stranger's.
            env = env.file_alone()
            self._advice += " HALTWIRE_URL comes from .env, so the key must be there too."
        self._key = next(filter(None, (env.get(name, values.secret, "") for name in KEY_NAMES)), "")
        # With no handler for redirects, the key goes to this address alone.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if not is_loopback(urlsplit(url).hostname or ""):
            self._opener.add_handler(urllib.request.ProxyHandler())

    def search(self, status: str = "", id_prefix: str = "") -> list[Approval]:
        query = urlencode({"status": status, "idPrefix": id_prefix})
        return self._request(list[Approval], f"/v1/approvals?{query}")

    def decide(self, run_id: str, decision: Decision) -> None:
        self._request(Run, f"/v1/runs/{quote(run_id, safe='')}/approve", json.encode(decision))

    def _request(self, shape: type[Shape], path: str, body: bytes | None = None) -> Shape:
        headers = {"X-Haltwire-Key": self._key, "Content-Type": "application/json"}
        request = urllib.request.Request(self._url + path, body, headers)
        try:
            with self._opener.open(request, timeout=TIMEOUT_S) as reply:
                status, answer = reply.status, reply.read()
        except (OSError, HTTPException, ValueError) as error:
            raise self._unreachable(str(getattr(error, "reason", error))) from None
        try:
            if status == 200:
                return json.decode(answer, type=shape)
            refusal = json.decode(answer, type=_Refusal)
        except UNREADABLE:
            raise self._unreachable(f"its answer, with status {status}, is another's") from None
        advice = f" {self._advice}" if status in (401, 403) else ""
        raise Refused(refusal.code, refusal.message + advice)

    def _unreachable(self, cause: str) -> SetupError:
        return SetupError(
            f"No haltwire answers at {self._url} ({cause}). Check HALTWIRE_URL, or unset it to "
            "work on this machine's ledger."
        )
