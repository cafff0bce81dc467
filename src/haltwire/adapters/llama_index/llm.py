"""An LLM whose eight ways of calling a model are each held, masked, limited and settled."""

import asyncio
import gc
from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.tools import BaseTool

from haltwire.adapters.governing import Governing
from haltwire.adapters.lineage import comes_from
from haltwire.adapters.llama_index.messages import Counts, Prompt, Reply, copied
from haltwire.adapters.llama_index.tools import checked
from haltwire.adapters.llama_index.watch import watch
from haltwire.adapters.reading import Reading
from haltwire.adapters.settings import Settings, lowered
from haltwire.adapters.subclassing import Governed, governed, twin
from haltwire.sdk.errors import unsent

_ANTHROPIC = "llama_index.llms.anthropic"
_OPENAI = "llama_index.llms.openai"
_OPENAI_CHAT = f"{_OPENAI}.base"
_BILLED = ("tools", "functions", "response_format", "text", "instructions", "system")


def govern_llm(llm: LLM, governing: Governing) -> LLM:
    watch()
    if isinstance(llm, StructuredLLM):
        llm.llm = govern_llm(llm.llm, governing)
        return llm
    return governed(llm, _Llm if comes_from(llm, _OPENAI_CHAT) else _OtherLlm, governing)


class _Request:
    """One call. It is made on a twin of the plain class, so a method may call another freely."""

    def __init__(self, llm: Any, method: str, prompt: Prompt, kwargs: dict[str, Any]) -> None:
        self._llm, self._method, self._prompt, self._kwargs = llm, method, prompt, kwargs
        self._more = getattr(llm, "additional_kwargs", None) or {}
        self._counts = Counts()
        named = vars(llm) | self._more | kwargs
        named["thinking"] = named.get("thinking_dict") or named.get("thinking")
        settings, reading = Settings(named), Reading()
        copied(prompt, reading)
        reading.extra += filter(None, map(named.get, _BILLED))
        reading.opaque |= bool(named.get("track_previous_responses"))
        lists = named.get("built_in_tools"), named.get("tools"), vars(llm).get("tools")
        tools = [tool for each in lists for tool in each or ()]
        kinds = [tool.get("type", "function") for tool in tools if isinstance(tool, dict)]
        hosted = [kind for kind in kinds if kind not in ("function", "custom")]
        self._hold = settings.hold(named.get("model") or llm.metadata.model_name, reading)
        address = named.get("api_base") or named.get("base_url")
        self.call = llm.governing.gate.model_call(
            self._hold, address, hosted + settings.unbounded, settings.retries()
        )

    def send(self) -> Any:
        llm, call, kwargs, changes = self._llm, self.call, dict(self._kwargs), {}
        if call.limit != self._hold.limit:
            changes = self._limited(call.limit)
            kwargs |= lowered(kwargs, call.limit)
        if call.headers and (comes_from(llm, _OPENAI) or comes_from(llm, _ANTHROPIC)):
            kwargs["extra_headers"] = {**kwargs.get("extra_headers", {}), **call.headers}
        if "stream" in self._method and comes_from(llm, _OPENAI_CHAT):
            kwargs.setdefault("stream_options", {"include_usage": True})
        if comes_from(llm, _OPENAI):
            # LlamaIndex would retry, unseen, on top of its client. That keeps its own retries,
            # or has none if LlamaIndex comes to make it in another way.
            options = getattr(llm, "_get_credential_kwargs", None)
            changes |= {"max_retries": 0, "_get_credential_kwargs": options}
        prompt = copied(self._prompt, Reading(call.texts)) if call.is_edited else self._prompt
        return getattr(twin(llm, llm.plain, **changes), self._method)(prompt, **kwargs)

    def whole(self, reply: Reply) -> Reply:
        self._counts.read(reply)
        self.call.used = self._counts.used
        return reply

    def stream(self) -> Generator[Reply, None, None]:
        with self.call:
            pieces = self.call.block(self.send)
            try:
                while piece := self.call.block(partial(next, pieces, None)):
                    yield self._saw(piece)
            except BaseException:
                pieces.close()
                gc.collect()  # LlamaIndex drops the provider's stream, which then hangs up.
                raise
            self.call.used = self._counts.used

    async def astream(self) -> AsyncGenerator[Reply, None]:
        async with self.call:
            pieces = await self.call.wait(self.send())
            try:
                async for piece in self.call.stream(pieces):
                    yield self._saw(piece)
            except BaseException:
                await _hang_up(pieces)
                raise
            self.call.used = self._counts.used

    def _saw(self, piece: Reply) -> Reply:
        self._counts.read(piece)
        self.call.saw((piece.delta or "") + (piece.additional_kwargs.get("thinking_delta") or ""))
        return piece

    def _limited(self, limit: int) -> dict[str, Any]:
        fields = vars(self._llm)
        changes = lowered(fields, limit)
        if within := lowered(self._more, limit):
            changes["additional_kwargs"] = self._more | within
        if self._hold.limit:
            return changes
        for name in ("max_tokens", "max_output_tokens"):
            if name in fields:
                return {name: limit}
        self.call.withdraw()
        raise unsent(
            f"{type(self._llm).__name__} has no `max_tokens` by which to limit its cost. Reach "
            "this model through `OpenAILike` or through the run's proxy."
        )


async def _hang_up(pieces: AsyncGenerator[Reply, None]) -> None:
    """Closing these leaves the provider's stream open. A cancel while they wait for it does not."""
    with suppress(Exception):
        async with asyncio.timeout(0):
            async for _ in pieces:
                pass


class _Llm(Governed):
    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Reply:
        return _answer(_Request(self, "chat", messages, kwargs))

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Reply:
        return await _await_answer(_Request(self, "achat", messages, kwargs))

    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return _Request(self, "stream_chat", messages, kwargs).stream()

    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return _Request(self, "astream_chat", messages, kwargs).astream()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Reply:
        return _answer(_Request(self, "complete", prompt, kwargs | {"formatted": formatted}))

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Reply:
        kwargs["formatted"] = formatted
        return await _await_answer(_Request(self, "acomplete", prompt, kwargs))

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        kwargs["formatted"] = formatted
        return _Request(self, "stream_complete", prompt, kwargs).stream()

    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        kwargs["formatted"] = formatted
        return _Request(self, "astream_complete", prompt, kwargs).astream()

    def predict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return self.plain.predict_and_call(self, checked(tools, self.governing), *args, **kwargs)

    async def apredict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        tools = checked(tools, self.governing)
        return await self.plain.apredict_and_call(self, tools, *args, **kwargs)


class _OtherLlm(_Llm):
    """Some classes ask for structured output by a way of their own. LlamaIndex's uses `chat`."""

    structured_predict = LLM.structured_predict
    astructured_predict = LLM.astructured_predict
    stream_structured_predict = LLM.stream_structured_predict
    astream_structured_predict = LLM.astream_structured_predict


def _answer(request: _Request) -> Reply:
    with request.call:
        return request.whole(request.call.block(request.send))


async def _await_answer(request: _Request) -> Reply:
    async with request.call:
        return request.whole(await request.call.wait(request.send()))
