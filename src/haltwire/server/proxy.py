"""The model routes."""

from collections.abc import Awaitable
from contextlib import aclosing
from functools import partial

from aiohttp import web

from haltwire.dialects import DIALECTS
from haltwire.dialects.call import Call
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.verdicts import Door
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.flight import Flight
from haltwire.runtime.governor import Governor
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.guarding.guard import Guard
from haltwire.runtime.guarding.screening import screened_for_counting
from haltwire.runtime.recording.cue import Cue, tape_of
from haltwire.runtime.recording.replies import Reel, cue_for
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.free import count_tokens, list_models
from haltwire.server.guard import named_run
from haltwire.server.relay import Relay
from haltwire.server.replaying import from_hold, from_tape
from haltwire.server.streams import is_connected

MAX_BODY_BYTES = 64 * MIB
MAX_BODIES_BYTES = 1024 * MIB
CROWDED_BYTES = 64 * MIB
"""With this much in flight, a call gives up its request as soon as that has been sent."""


class Proxy:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._bodies = Bodies(MAX_BODY_BYTES, MAX_BODIES_BYTES)
        self.calls = {dialect.path: partial(self._call, dialect) for dialect in DIALECTS}

    def add_routes(self, router: web.UrlDispatcher) -> None:
        for prefix in ("", "/r/{run:[^/]+}"):
            router.add_get(f"{prefix}/v1/responses", _refuse_websocket)
            router.add_get(f"{prefix}/v1/models", partial(list_models, self._governor))
            router.add_get(f"{prefix}/v1/models/{{model:.+}}", partial(list_models, self._governor))
            for dialect in DIALECTS:
                router.add_post(prefix + dialect.path, self.calls[dialect.path])
                if dialect.count_path:
                    router.add_post(prefix + dialect.count_path, partial(self._count, dialect))

    async def _call(self, dialect: type[Call], request: web.Request) -> web.StreamResponse:
        governor, headers = self._governor, request.headers
        governor.check_capacity()
        visitor = await governor.access.identify(headers, AGENTS, from_memory=True)
        size_bytes = len(body := await self._bodies.read(request))
        try:
            call = dialect(body)
            del body  # The call may let go of it.
            answers: dict[str, str] = {}
            while True:
                try:
                    return await self._serve(request, visitor, call, answers)
                except Stale:
                    visitor = await governor.access.identify(headers, AGENTS)
        finally:
            self._bodies.release(size_bytes)

    async def _serve(
        self, request: web.Request, visitor: Visitor, call: Call, answers: dict[str, str]
    ) -> web.StreamResponse:
        governor = self._governor
        run_id = await governor.run_meant(visitor.caller, named_run(request))
        tape_id = await tape_of(governor, visitor, run_id)
        cue = await cue_for(governor, run_id, tape_id, call) if tape_id else None
        if visitor.registry.bears_on_models:
            case = governor.referee.case(visitor, run_id, Door.PROXY)
            rules = await case.rules()
            if any(bundle.bears_on_models for bundle in rules.bundles):
                identify = partial(governor.access.identify, request.headers, AGENTS)
                guard = Guard(
                    case, rules, call, Asker(identify, partial(_is_gone, request), answers)
                )
                return await self._serve_guarded(request, visitor, call, run_id, guard, cue)
        if cue:
            if (replayed := await from_tape(request, visitor, call, cue, None)) is not None:
                return replayed
            return await self._relay(request, visitor, call, run_id, None, cue)
        flight = await self._admit(request, visitor, call, run_id)
        flight.travels_light = self._bodies.held_bytes > CROWDED_BYTES
        return await Relay(governor, flight, request, None).run()

    async def _serve_guarded(
        self,
        request: web.Request,
        visitor: Visitor,
        call: Call,
        run_id: str,
        guard: Guard,
        cue: Cue | None,
    ) -> web.StreamResponse:
        self._governor.guarded += 1
        try:
            if cue and (given := await from_tape(request, visitor, call, cue, guard)) is not None:
                return given
            if guard.gate_type and (transcript := await guard.held_reply()):
                return await from_hold(request, call, guard, guard.gate_type(), transcript, cue)
            return await self._relay(request, visitor, await guard.screened(), run_id, guard, cue)
        finally:
            self._governor.guarded -= 1

    async def _relay(
        self,
        request: web.Request,
        visitor: Visitor,
        call: Call,
        run_id: str,
        guard: Guard | None,
        cue: Cue | None,
    ) -> web.StreamResponse:
        flight = await self._admit(request, visitor, call, run_id)
        if cue is None:
            return await Relay(self._governor, flight, request, guard).run()
        async with aclosing(Reel(cue, call)) as reel:
            return await Relay(self._governor, flight, request, guard, reel).run()

    def _admit(
        self, request: web.Request, visitor: Visitor, call: Call, run_id: str
    ) -> Awaitable[Flight]:
        query, is_gone = request.rel_url.raw_query_string, partial(_is_gone, request)
        return self._governor.admit(call, visitor, run_id, request.headers, query, is_gone)

    async def _count(self, dialect: type[Call], request: web.Request) -> web.Response:
        governor = self._governor
        visitor = await governor.access.identify(request.headers, AGENTS)
        run_id = await governor.run_meant(visitor.caller, named_run(request))
        body = await self._bodies.read(request)
        try:
            case = governor.referee.case(visitor, run_id, Door.PROXY)
            sent = await screened_for_counting(case, dialect, body)
            return await count_tokens(governor, request, visitor, dialect, sent)
        finally:
            self._bodies.release(len(body))


def _is_gone(request: web.Request) -> bool:
    return not is_connected(request)


async def _refuse_websocket(request: web.Request) -> web.Response:
    # Codex tries a WebSocket first, and this status sends it to HTTP at once.
    raise Refused("upgrade_not_supported", "haltwire meters HTTP only. Use POST /v1/responses.")
