"""One model for a whole run, which holds for each call and passes it to the calling agent's own."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, cast

from agents import (
    Agent,
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    Model,
    ModelResponse,
    ModelRetryAdvice,
    ModelRetryAdviceRequest,
    ModelSettings,
    ModelTracing,
    RunConfig,
    Tool,
    TResponseInputItem,
)
from agents.items import TResponseStreamEvent
from agents.run_config import CallModelData, ModelInputData
from openai import AsyncOpenAI

from haltwire.adapters.governing import Governing
from haltwire.adapters.openai_agents.items import read_input, used_by
from haltwire.adapters.openai_agents.watch import watch
from haltwire.adapters.reading import Reading
from haltwire.adapters.settings import Settings, lowered
from haltwire.adapters.strays import address_of
from haltwire.sdk.errors import HaltwireError, unsent
from haltwire.sdk.gate import ModelCall

Input = str | list[TResponseInputItem]

_NO_BOUND = (
    "{!r} has no bound but in the proxy. Give the agent its model by name, and give `govern` "
    "`client=AsyncOpenAI(**run.openai_options())`."
)
_CALLER: ContextVar[Agent[Any]] = ContextVar("haltwire.caller")


class GovernedModel(Model):
    def __init__(
        self,
        config: RunConfig,
        governing: Governing,
        guard: Callable[[list[Tool]], None],
        client: AsyncOpenAI | None,
    ) -> None:
        self.governing = governing
        if isinstance(earlier := config.model, GovernedModel):
            provider, client = config.model_provider, client or earlier._provider_client
            config = replace(earlier._config, model_provider=provider)
        self._provider_client: AsyncOpenAI | None = client
        self._config: RunConfig = config
        self._guard = guard

    async def note_caller(self, data: CallModelData[Any]) -> ModelInputData:
        """The runner calls this before each model call, which is not told whose it is."""
        own_filter = self._config.call_model_input_filter
        filtered = own_filter(data) if own_filter else data.model_data
        result = await filtered if inspect.isawaitable(filtered) else filtered
        _CALLER.set(data.agent)
        return result

    def get_retry_advice(self, request: ModelRetryAdviceRequest) -> ModelRetryAdvice | None:
        if isinstance(request.error, HaltwireError):
            return ModelRetryAdvice(suggested=False, replay_safety="unsafe")
        return self._own_model().get_retry_advice(request)

    async def get_response(
        self,
        system_instructions: str | None,
        input: Input,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        tracing: ModelTracing,
        **stored: Any,
    ) -> ModelResponse:
        model, offered = self._own_model(), (tools, output_schema, handoffs)
        held = self._held(model, system_instructions, input, model_settings, *offered, stored)
        async with held as (call, sent):
            response = await call.wait(model.get_response(*sent, *offered, tracing, **stored))
            call.used = used_by(response.usage, response.response_id)
        return response

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Input,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        tracing: ModelTracing,
        **stored: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        model, offered = self._own_model(), (tools, output_schema, handoffs)
        if model_settings.include_usage is None:
            model_settings = replace(model_settings, include_usage=True)
        held = self._held(model, system_instructions, input, model_settings, *offered, stored)
        async with held as (call, sent):
            events = model.stream_response(*sent, *offered, tracing, **stored)
            async with aclosing(cast(AsyncGenerator[TResponseStreamEvent], events)):
                async for event in call.stream(events):
                    if event.type in ("response.completed", "response.incomplete"):
                        call.used = used_by(event.response.usage, event.response.id)
                    call.saw(str(getattr(event, "delta", "")))
                    yield event

    def _own_model(self) -> Model:
        if (caller := _CALLER.get(None)) is None:
            raise HaltwireError(
                "The `call_model_input_filter` of a governed configuration was replaced. Set it on "
                "the configuration that you pass to `govern`."
            )
        chosen = self._config.model or caller.model
        return (
            chosen if isinstance(chosen, Model) else self._config.model_provider.get_model(chosen)
        )

    @asynccontextmanager
    async def _held(
        self,
        model: Model,
        system: str | None,
        items: Input,
        given: ModelSettings,
        tools: list[Tool],
        schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        stored: dict[str, Any],
    ) -> AsyncGenerator[tuple[ModelCall, tuple[str | None, Input, ModelSettings]]]:
        watch()
        self._guard(tools)
        if self._config.model is None and not isinstance((caller := _CALLER.get()).model, Model):
            # The runner drops the defaults of a named model, as this one has no name.
            given = caller.model_settings.resolve(given)
        # The framework's `timeout` is for the runner, whose retries each come here.
        settings, reading = Settings({**vars(given), "timeout": None, **stored}), Reading()
        read_input(system, items, reading)
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        reading.extra += [(t.name, t.description, t.params_json_schema) for t in functions]
        reading.extra += [(h.tool_name, h.tool_description, h.input_json_schema) for h in handoffs]
        if schema and not schema.is_plain_text():
            reading.extra.append(schema.json_schema())
        hosted = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
        hosted += ["prompt"] * bool(stored.get("prompt")) + settings.unbounded
        hold = settings.hold(str(getattr(model, "model", type(model).__name__)), reading)
        is_named = not isinstance(self._config.model or _CALLER.get().model, Model)
        client = self._provider_client if is_named else None
        # With no address the call is held for, and its headers tell the proxy so if it gets there.
        address = str(getattr(client or model, "base_url", None) or "") or None
        if not address and self.governing.gate.is_metered(hidden := address_of(model)):
            address = hidden  # Or its client's retries would be charged here as well as there.
        if hosted and not address:
            raise unsent(_NO_BOUND.format(hosted[0]))
        retries = None if given.retry and given.retry.max_retries == 0 else settings.retries(client)
        async with self.governing.gate.model_call(hold, address, hosted, retries) as call:
            if call.is_edited:
                system, items = read_input(system, items, Reading(call.texts))
            changes: dict[str, Any] = {}
            if call.limit and call.limit != hold.limit:
                changes = lowered(vars(given), call.limit) or {"max_tokens": call.limit}
            if call.headers:
                changes["extra_headers"] = {**(given.extra_headers or {}), **call.headers}
            yield call, (system, items, replace(given, **changes) if changes else given)
