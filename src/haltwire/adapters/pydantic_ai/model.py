"""A Pydantic AI model whose every request is held and settled."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, NoReturn, cast

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
)
from pydantic_ai.models import Model, ModelRequestContext, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from haltwire.adapters.pydantic_ai.messages import read_request
from haltwire.adapters.pydantic_ai.watch import watch
from haltwire.adapters.reading import Reading
from haltwire.adapters.settings import Settings, lowered
from haltwire.sdk.current import RunHandle
from haltwire.sdk.errors import HaltwireError
from haltwire.sdk.gate import ModelCall, Used, gate_of

Request = tuple[list[ModelMessage], ModelSettings | None, ModelRequestParameters]

_OUTPUT = ("content", "content_delta", "args", "args_delta")


class GovernedModel(WrapperModel):
    """For a model that is called without an agent. `Haltwire` wraps an agent's own."""

    def __init__(self, wrapped: Model | str, run: RunHandle | None = None) -> None:
        super().__init__(wrapped)
        self._run = run

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        async with self._held(messages, model_settings, model_request_parameters) as (call, sent):
            response = await call.wait(self.wrapped.request(*sent))
            call.used = _used_by(response)
        return response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        held = self._held(messages, model_settings, model_request_parameters)
        async with held as (call, sent), AsyncExitStack() as stack:
            opening = self.wrapped.request_stream(*sent, run_context)
            stream = await call.wait(stack.enter_async_context(opening))
            yield cast(StreamedResponse, _Watched(stream, call))

    async def compact_messages(
        self, request_context: ModelRequestContext, *, instructions: str | None = None
    ) -> ModelResponse:
        asked = request_context
        held = self._held(asked.messages, asked.model_settings, asked.model_request_parameters)
        async with held as (call, (messages, settings, _)):
            sent = replace(asked, messages=messages, model_settings=settings)
            compacting = self.wrapped.compact_messages(sent, instructions=instructions)
            response = await call.wait(compacting)
            call.used = _used_by(response)
        return response

    async def count_tokens(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> RequestUsage:
        if not gate_of(self._run).is_proxied(self.base_url):
            raise HaltwireError(
                "Counting tokens would send the provider a prompt that policy has not seen. Switch "
                "off `count_tokens_before_request`, or have the model's client use the run's proxy."
            )
        return await super().count_tokens(messages, model_settings, model_request_parameters)

    async def batch_create(self, requests: Sequence[object]) -> NoReturn:
        raise HaltwireError("haltwire cannot hold for a batch. Send its requests one by one.")

    @asynccontextmanager
    async def _held(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> AsyncGenerator[tuple[ModelCall, Request]]:
        watch()
        given: dict[str, Any] = {**(self.settings or {}), **(model_settings or {})}
        settings, reading = Settings({"cache": parameters.cache, **given}), Reading()
        read_request(messages, parameters, reading)
        hold = settings.hold(self.model_name, reading)
        hosted = [tool.kind for tool in parameters.native_tools if tool.kind != "tool_search"]
        gate = gate_of(self._run)
        retries = settings.retries(getattr(self.wrapped, "client", None))
        hosted += settings.unbounded
        async with gate.model_call(hold, self.base_url, hosted, retries) as call:
            if call.is_edited:
                messages, parameters = read_request(messages, parameters, Reading(call.texts))
            if call.limit and call.limit != hold.limit:
                given |= {"max_tokens": call.limit, **lowered(given, call.limit)}
            if call.headers:
                given["extra_headers"] = {**given.get("extra_headers", {}), **call.headers}
            yield call, (messages, cast(ModelSettings, given), parameters)


class _Watched:
    """Stands for a stream, and ends it when the run is stopped."""

    def __init__(self, stream: StreamedResponse, call: ModelCall) -> None:
        vars(self).update(_stream=stream, _events=_events_of(stream, call))

    def __aiter__(self) -> AsyncIterator[ModelResponseStreamEvent]:
        return cast(AsyncIterator[ModelResponseStreamEvent], self._events)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._stream, name, value)


async def _events_of(
    stream: StreamedResponse, call: ModelCall
) -> AsyncIterator[ModelResponseStreamEvent]:
    async for event in call.stream(stream):
        if isinstance(event, PartStartEvent | PartDeltaEvent):
            piece = event.part if isinstance(event, PartStartEvent) else event.delta
            call.saw("".join(str(getattr(piece, name, None) or "") for name in _OUTPUT))
        yield event
    # The counts of a stream that broke off are those of its start.
    if stream.finish_reason and not stream.cancelled:
        call.used = _used_by(stream.get())


def _used_by(response: ModelResponse) -> Used | None:
    usage = response.usage
    if usage.unmeasured_requests or not usage.input_tokens:
        return None
    return Used(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        model=response.model_name or "",
        response_id=response.provider_response_id or "",
        service_tier=(response.provider_details or {}).get("service_tier") or "",
    )
