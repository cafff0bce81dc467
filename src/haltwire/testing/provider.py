"""A model provider on loopback that says what it is told to, and keeps its own bill."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from decimal import Decimal
from typing import Self

from aiohttp import web

from haltwire.testing import converse, formats
from haltwire.testing.formats import Answer
from haltwire.testing.script import PRICES, Prices, RawReply, Received, Reply

Turn = Reply | RawReply
Script = Turn | Sequence[Turn] | Callable[[Received], Turn]

_FORMATS = {
    "/v1/chat/completions": (formats.chat, formats.chat_events),
    "/v1/responses": (formats.responses, formats.responses_events),
    "/v1/messages": (formats.messages, formats.messages_events),
    "/v1/embeddings": (formats.embeddings, None),
    "/converse": (converse.converse, converse.converse_events),
    "/converse-stream": (converse.converse, converse.converse_events),
}
_COUNT_PATHS = ("/v1/messages/count_tokens", "/v1/responses/input_tokens")
_OK = Reply()


class ScriptedProvider:
    """Speaks OpenAI's, Anthropic's and Bedrock's formats, from a thread of its own while entered.

    `script` is one reply for all calls, a list that is played round and round, or a function of
    the request. Like a real provider it never passes an output limit, bills a plain call in full
    on arrival, and bills a stream for the tokens that it got to write.
    """

    url: str

    def __init__(self, script: Script = _OK, prices: Prices = PRICES) -> None:
        self.script = script
        self.prices = prices
        self.count_status = 200
        """The status that token counts are answered with."""
        self.calls: list[Received] = []
        """The model calls, in order of arrival."""
        self.free_requests: list[Received] = []
        """Token counts, model lists and anything else."""

    @property
    def bill(self) -> Decimal:
        return sum((call.dollars for call in self.calls), Decimal(0))

    def __enter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._stop: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener)])
        self._thread.daemon = True
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set_result(None)
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        await asyncio.wrap_future(self._stop)
        await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        query = request.rel_url.raw_query_string
        received = Received(request.path, query, request.headers, await request.read())
        received.raw_path = request.rel_url.raw_path
        try:
            if received.route not in _FORMATS:
                self.free_requests.append(received)
                return self._answer_free(received)
            self.calls.append(received)
            turn = self.script(received) if callable(self.script) else self.script
            if isinstance(turn, Sequence):
                turn = turn[(len(self.calls) - 1) % len(turn)]
            if isinstance(turn, Reply):
                return await self._answer(request, received, turn)
            if isinstance(turn.body, bytes):
                headers = {"Content-Type": "application/json", **turn.headers}
                return web.Response(status=turn.status, headers=headers, body=turn.body)
            return await _stream(request, turn.body, turn.gap_s, turn)
        finally:
            received.is_open = False

    def _answer_free(self, received: Received) -> web.Response:
        if received.path in _COUNT_PATHS:
            return web.json_response(
                {"input_tokens": received.input_tokens}, status=self.count_status
            )
        models = [{"id": name, "object": "model", "type": "model"} for name in self.prices]
        if received.path == "/v1/models":
            return web.json_response({"object": "list", "data": models, "has_more": False})
        for model in models:
            if received.path == f"/v1/models/{model['id']}":
                return web.json_response(model)
        return web.json_response({"error": {"message": "No such route."}}, status=404)

    async def _answer(
        self, request: web.Request, received: Received, reply: Reply
    ) -> web.StreamResponse:
        write_whole, write_events = _FORMATS[received.route]
        wanted = reply.tokens() if write_events else []
        tokens = wanted[: received.output_limit]
        input_tokens = received.input_tokens if reply.input_tokens is None else reply.input_tokens
        name = f"reply_{len(self.calls)}"
        answer = Answer(received, reply, name, input_tokens, tokens, len(tokens) < len(wanted))

        price = {k: Decimal(str(v)) / 10**6 for k, v in self.prices.get(answer.model, {}).items()}
        per_input, per_output = price.get("inputPerM", 0), price.get("outputPerM", 0)
        received.dollars += (
            (input_tokens - reply.cache_read_tokens - reply.cache_write_tokens) * per_input
            + reply.cache_read_tokens * price.get("cacheReadPerM", per_input)
            + reply.cache_write_tokens * price.get("cacheWritePerM", per_input * Decimal("1.25"))
        )
        is_stream = received.json.get("stream")
        headers = {"X-Amzn-RequestId": name} if received.route != received.path else {}
        if received.route == "/converse-stream":
            is_stream, headers["Content-Type"] = True, converse.STREAM_TYPE
        if not (write_events and is_stream):
            received.dollars += len(tokens) * per_output
            await asyncio.sleep(reply.delay_s)
            if reply.hangs_up and request.transport:
                request.transport.close()
            return web.json_response(write_whole(answer), headers=headers)

        def billed_events() -> Iterable[bytes]:
            written = 0
            for event, count in write_events(answer):
                if written == reply.break_after:
                    return
                written += count
                received.dollars += count * per_output
                yield event

        await asyncio.sleep(reply.delay_s)
        return await _stream(request, billed_events(), reply.gap_s, RawReply(headers=headers))


async def _stream(
    request: web.Request, chunks: Iterable[bytes], gap_s: float, head: RawReply
) -> web.StreamResponse:
    headers = {"Content-Type": "text/event-stream", **head.headers}
    response = web.StreamResponse(status=head.status, headers=headers)
    with suppress(ConnectionError):
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
            await asyncio.sleep(gap_s)
    return response
