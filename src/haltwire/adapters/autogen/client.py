"""A model's client whose every call is held, masked, limited and settled."""

import os
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from autogen_core.models import (
    AssistantMessage,
    ChatCompletionClient,
    CreateResult,
    FunctionExecutionResultMessage,
    LLMMessage,
    ModelInfo,
    RequestUsage,
    SystemMessage,
    UserMessage,
)
from autogen_core.tools import Tool

from haltwire.adapters.autogen.events import counting, watch
from haltwire.adapters.autogen.streams import closable
from haltwire.adapters.extras import needs_details
from haltwire.adapters.lineage import comes_from
from haltwire.adapters.reading import Reading, edited
from haltwire.adapters.settings import Settings, lowered
from haltwire.sdk.current import RunHandle
from haltwire.sdk.gate import Used, gate_of

_ANTHROPIC_LIMIT = 4096
"""What AutoGen sends to Anthropic unless it is told another."""


class GovernedClient(ChatCompletionClient):
    def __init__(self, client: ChatCompletionClient, *, run: RunHandle | None = None) -> None:
        if isinstance(client, GovernedClient):
            run, client = run or client._run, client._client
        self._client: ChatCompletionClient = client
        self._run: RunHandle | None = run
        self._is_openai = comes_from(client, "autogen_ext.models.openai")
        if not (self._is_openai or comes_from(client, "autogen_ext.models.anthropic")):
            raise TypeError(
                f"The cost of a call by {type(client).__name__} cannot be limited. Use AutoGen's "
                "client for OpenAI, with any `base_url`, or its client for Anthropic."
            )
        # `dump_component` leaves out `max_completion_tokens` and others that bear on the cost.
        needs_details("autogen", client, "_raw_config")
        config = vars(client)["_raw_config"]
        self._config = config if self._is_openai else {"max_tokens": _ANTHROPIC_LIMIT, **config}
        variable = "OPENAI_BASE_URL" if self._is_openai else "ANTHROPIC_BASE_URL"
        self._address = str(config.get("base_url") or os.environ.get(variable, ""))
        watch()

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        request = _Request(self, messages, options)
        async with request.call as call:
            messages, options = request.governed()
            with counting(call):
                result = await call.wait(self._client.create(messages, **options))
            call.used = call.used or _used(result)
        return result

    async def create_stream(
        self, messages: Sequence[LLMMessage], **options: Any
    ) -> AsyncGenerator[str | CreateResult, None]:
        request = _Request(self, messages, options)
        async with request.call as call:
            messages, options = request.governed()
            if self._is_openai:
                options.pop("include_usage", None)
                options["extra_create_args"]["stream_options"] = {"include_usage": True}
            token = options.pop("cancellation_token", None)
            start = partial(self._client.create_stream, messages, **options)
            async with aclosing(closable(start, token)) as pieces:
                async for piece in call.stream(pieces):
                    if isinstance(piece, CreateResult):
                        call.used = _used(piece)
                        call.end()
                        yield piece
                        return
                    call.saw(piece)
                    yield piece

    async def close(self) -> None:
        await self._client.close()

    def actual_usage(self) -> RequestUsage:
        return self._client.actual_usage()

    def total_usage(self) -> RequestUsage:
        return self._client.total_usage()

    def count_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._client.count_tokens(messages, **options)

    def remaining_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._client.remaining_tokens(messages, **options)

    @property
    def capabilities(self) -> Any:
        return self._client.capabilities

    @property
    def model_info(self) -> ModelInfo:
        return self._client.model_info


class _Request:
    def __init__(
        self, client: GovernedClient, messages: Sequence[LLMMessage], options: Mapping[str, Any]
    ) -> None:
        watch()
        self._messages, self._options = messages, options
        self._named = named = {**client._config, **options.get("extra_create_args", {})}
        settings, reading = Settings(named), Reading()
        for message in messages:
            _copied(message, reading)
        reading.extra += [t.schema if isinstance(t, Tool) else t for t in options.get("tools", ())]
        reading.shapes(options.get("json_output"), named.get("response_format"))
        self._hold = settings.hold(named["model"], reading)
        self.call = gate_of(client._run).model_call(
            self._hold, client._address, settings.unbounded, settings.retries()
        )

    def governed(self) -> tuple[Sequence[LLMMessage], dict[str, Any]]:
        messages, limit = self._messages, self.call.limit
        if self.call.is_edited:
            reading = Reading(self.call.texts)
            messages = [_copied(message, reading) for message in messages]
        more = dict(self._options.get("extra_create_args", {}))
        if limit and limit != self._hold.limit:
            more |= lowered(self._named, limit) or {"max_completion_tokens": limit}
        return messages, {**self._options, "extra_create_args": more}


def _copied(message: LLMMessage, reading: Reading) -> LLMMessage:
    content: object
    match message:
        case SystemMessage():
            content = reading.said(message.content, "system")
        case UserMessage(content=str(text)):
            content = reading.said(text)
        case UserMessage():
            reading.images += sum(not isinstance(part, str) for part in message.content)
            content = [reading.said(p) if isinstance(p, str) else p for p in message.content]
        case AssistantMessage(content=str(text)):
            content = reading.said(text, "assistant")
        case AssistantMessage(content=list(calls)):
            content = calls
            for call in calls:
                reading.called(call.id, call.name, call.arguments)
        case FunctionExecutionResultMessage():
            content = [
                edited(r, "content", reading.returned(r.content, r.call_id, r.name))
                for r in message.content
            ]
    reading.extra += filter(None, (getattr(message, name, None) for name in ("source", "thought")))
    return edited(message, "content", content)


def _used(result: CreateResult) -> Used | None:
    """AutoGen writes zeros where a provider gave no counts."""
    sent, written = result.usage.prompt_tokens, result.usage.completion_tokens
    return Used(input_tokens=sent, output_tokens=written or 0) if sent else None
