"""The control routes: runs and their ledgers, and the probes."""

from typing import TypeVar
from uuid import uuid4

import msgspec
from aiohttp import web
from msgspec import json

from haltwire import __version__
from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.kernel.accounts import Budget, Run
from haltwire.kernel.commands import OpenRun, RenewLease
from haltwire.kernel.errors import Refused
from haltwire.kernel.money import usd
from haltwire.runtime.governor import Governor
from haltwire.runtime.runs import is_run_id
from haltwire.runtime.views import LEDGER_KINDS, show_entry, show_run
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.errors import json_response
from haltwire.server.guard import CALLER
from haltwire.store import queries
from haltwire.wire import runs as wire

Body = TypeVar("Body")

MAX_BODY_BYTES = MIB
MAX_BODIES_BYTES = 64 * MIB

_OBJECT = json.Decoder(dict[str, object])
_SPELLINGS = {"policyref": "policyRef"}


class Api:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._store = governor.store
        self._bodies = Bodies(MAX_BODY_BYTES, MAX_BODIES_BYTES)

    def add_routes(self, router: web.UrlDispatcher) -> None:
        router.add_get("/healthz", _health)
        router.add_get("/readyz", self._ready)
        router.add_get("/version", _version)
        router.add_post("/v1/runs", self._create_run)
        router.add_get("/v1/runs/{id}", self._get_run)
        router.add_get("/v1/runs/{id}/ledger", self._get_ledger)
        router.add_post("/v1/runs/{id}/cancel", self._cancel_run)

    async def _ready(self, request: web.Request) -> web.Response:
        """Ready means that a call would be admitted, so the probe commits a real write."""
        self._governor.check_capacity()
        await self._store.submit(RenewLease(self._governor.holder))
        return json_response({"status": "ok"})

    async def _create_run(self, request: web.Request) -> web.Response:
        self._governor.check_capacity()
        new = await self._read(request, wire.NewRun)
        if new.policy_ref:
            problem = f"No policy is named {new.policy_ref!r}. Give the run a `budget` instead."
            raise Refused("unknown_policy", problem)
        budget = self._governor.settings.default_budget
        if asked := new.budget:
            budget = Budget(usd(asked.dollars), asked.tokens, asked.loops, asked.seconds)
        metadata_json = json.encode(new.metadata).decode()
        command = OpenRun(str(uuid4()), request[CALLER].key, budget, new.name, metadata_json)
        return json_response(show_run(await self._store.submit(command), self._store.clock()), 201)

    async def _get_run(self, request: web.Request) -> web.Response:
        return json_response(show_run(await self._find(request), self._store.clock()))

    async def _get_ledger(self, request: web.Request) -> web.StreamResponse:
        """One array of any length, sent a page at a time."""
        run = await self._find(request)
        page = await self._store.read(queries.event_page, run, 0)
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        await response.write(b"[")
        comma = b""
        while page:
            if entries := [show_entry(event) for event in page if event.kind in LEDGER_KINDS]:
                await response.write(comma + json.encode(entries)[1:-1])
                comma = b","
            page = await self._store.read(queries.event_page, run, page[-1].seq)
        await response.write(b"]")
        return response

    async def _cancel_run(self, request: web.Request) -> web.Response:
        try:
            reason = (await self._read(request, wire.Cancellation)).reason
        except Refused:
            reason = ""  # A kill switch works whatever it is pressed with.
        run_id = _run_id(request)
        run = await self._governor.cancel(run_id, request[CALLER].key, reason)
        if run is None:
            raise _no_such_run(run_id)
        return json_response(show_run(run, self._store.clock()))

    async def _read(self, request: web.Request, shape: type[Body]) -> Body:
        body = await self._bodies.read(request)
        self._bodies.release(body)
        return _parse(body, shape)

    async def _find(self, request: web.Request) -> Run:
        run_id = _run_id(request)
        await self._store.caught_up()
        run = await self._store.read(queries.run, run_id)
        if run is None:
            raise _no_such_run(run_id)
        return run


async def _health(request: web.Request) -> web.Response:
    return json_response({"status": "ok"})


async def _version(request: web.Request) -> web.Response:
    return json_response({"version": __version__, "commit": "", "date": ""})


def _run_id(request: web.Request) -> str:
    if not is_run_id(run_id := request.match_info["id"]):
        raise _no_such_run(run_id)
    return run_id


def _no_such_run(run_id: str) -> Refused:
    return Refused("not_found", f"There is no run {run_id[:256]!r}. Check the id.")


def _parse(body: bytes, shape: type[Body]) -> Body:
    """Field names match in any letter case, and null is the same as leaving a field out."""
    try:
        fields = _tidy(_OBJECT.decode(body))
        if isinstance(budget := fields.get("budget"), dict):
            fields["budget"] = _tidy(budget)
        return msgspec.convert(fields, shape)
    except UNREADABLE as error:
        raise unreadable(error) from None


def _tidy(fields: dict[str, object]) -> dict[str, object]:
    return {_SPELLINGS.get(k.lower(), k.lower()): v for k, v in fields.items() if v is not None}
