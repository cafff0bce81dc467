"""An LLM whose every call is held, masked, limited and settled."""

import gc
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from crewai import BaseLLM
from crewai.types.usage_metrics import UsageMetrics

from haltwire.adapters.crewai import hooks
from haltwire.adapters.extras import needs_details
from haltwire.adapters.governing import checked_already
from haltwire.adapters.reading import Reading, Role
from haltwire.adapters.settings import Settings, lowered
from haltwire.adapters.subclassing import Governed, twin
from haltwire.sdk.errors import Blocked, HaltwireError
from haltwire.sdk.gate import Used
from haltwire.sdk.sending import sending

Messages = str | list[dict[str, Any]]

_OPTIONS = (
    "tools",
    "callbacks",
    "available_functions",
    "from_task",
    "from_agent",
    "response_model",
)
_ROLES: Mapping[str, Role] = {"system": "system", "assistant": "assistant"}
_DETAILS = ("_track_token_usage_internal", "_emit_stream_chunk_event", "_effective_stream")
_PLANNING = "create_reasoning_plan"
"""CrewAI's own function, by which a model hands in a plan."""


class GovernedLlm(Governed):
    """Each call is made on a twin, which has the lowered limit and knows its request."""

    haltwire_request: ClassVar["_Request | None"] = None

    def call(self, messages: Messages, *args: Any, **kwargs: Any) -> Any:
        with hooks.aborting():
            request = _Request(self, messages, dict(zip(_OPTIONS, args, strict=False), **kwargs))
            with request.call as call:
                try:
                    return call.block(partial(request.send, self.plain.call))
                except _Cut as cut:
                    stop = cut.stop.with_traceback(None)
                gc.collect()  # CrewAI drops the provider's stream, which then hangs up.
                raise stop

    async def acall(self, messages: Messages, *args: Any, **kwargs: Any) -> Any:
        with hooks.aborting():
            request = _Request(self, messages, dict(zip(_OPTIONS, args, strict=False), **kwargs))
            request.is_awaited = True
            async with request.call as call:
                return await call.wait(request.send(self.plain.acall))

    def get_input_tokens_count(self: Any, *args: Any, **kwargs: Any) -> Any:
        """By CrewAI's estimate. To have a provider count them would send the texts unmasked."""
        return BaseLLM.get_input_tokens_count(self, *args, **kwargs)

    def __copy__(self: Any) -> Any:
        return twin(self, type(self))

    # A custom LLM reports to CrewAI through these two. Its events about usage come too late.

    def _track_token_usage_internal(self, usage_data: dict[str, Any]) -> None:
        self.plain._track_token_usage_internal(self, usage_data)
        if self.haltwire_request:
            self.haltwire_request.count(usage_data)

    def _emit_stream_chunk_event(self, chunk: str, *args: Any, **kwargs: Any) -> None:
        if self.haltwire_request:
            self.haltwire_request.saw(chunk)
        self.plain._emit_stream_chunk_event(self, chunk, *args, **kwargs)


class _Cut(BaseException):
    """It passes every `except Exception` between a stream and its caller."""

    def __init__(self, stop: HaltwireError) -> None:
        self.stop = stop


class _Request:
    is_awaited = False

    def __init__(self, llm: Any, messages: Messages, options: dict[str, Any]) -> None:
        needs_details("crewai", llm.plain, *_DETAILS)
        hooks.install()  # Each time, since a program may clear CrewAI's hooks.
        self._llm, self._messages, self._options = llm, messages, options
        self._usage = UsageMetrics()
        named = {name: value for name, value in vars(llm).items() if value} | llm.additional_params
        if thinking := named.get("thinking"):
            named["thinking"] = dict(thinking)
        named["max_retries"] = vars(llm).get("max_retries")  # Its 0 means something.
        settings, reading = Settings(named), Reading()
        _copied(messages, reading)
        reading.extra += filter(None, (options.get("tools"), named.get("instructions")))
        reading.shapes(options.get("response_model"), named.get("response_format"))
        reading.opaque |= bool(named.get("auto_chain") or named.get("auto_chain_reasoning"))
        self._hold = settings.hold(llm.model, reading)
        address = llm.base_url or named.get("api_base")
        address = address or os.environ.get(f"{llm.provider.upper()}_BASE_URL")
        hosted = [*named.get("builtin_tools", ()), *settings.unbounded]
        self.call = llm.governing.gate.model_call(self._hold, address, hosted, settings.retries())

    def send(self, method: Callable[..., Any]) -> Any:
        llm, call, options = self._llm, self.call, dict(self._options)
        more = dict(llm.additional_params)
        # CrewAI keeps these two for the call by the model's identity, which a twin does not share.
        changes = {"stop": llm.stop_sequences, "stream": llm._effective_stream()}
        if call.limit != self._hold.limit:
            changes |= lowered(vars(llm), call.limit) if self._hold.limit else self._new_limit()
            more |= lowered(more, call.limit)
        if call.headers and llm.llm_type == "openai":
            more["extra_headers"] = {**more.get("extra_headers", {}), **call.headers}
        if functions := options.get("available_functions"):
            options["available_functions"] = {
                name: function if name == _PLANNING else partial(self._use, name, function)
                for name, function in functions.items()
            }
        messages = self._messages
        messages = _copied(messages, Reading(call.texts)) if call.is_edited else messages
        sender = twin(llm, type(llm), additional_params=more, haltwire_request=self, **changes)
        return method(sender, messages, **options)

    def count(self, usage: dict[str, Any]) -> None:
        if (counts := UsageMetrics.from_provider_dict(usage)) and counts.prompt_tokens:
            (total := self._usage).add_usage_metrics(counts)
            self.call.used = Used(
                input_tokens=total.prompt_tokens,
                output_tokens=total.completion_tokens,
                cache_read_tokens=total.cached_prompt_tokens,
                cache_write_tokens=total.cache_creation_tokens,
            )

    def saw(self, text: str) -> None:
        try:
            self.call.saw(text)
        except HaltwireError as stop:
            if not self.is_awaited:  # One that is awaited is cancelled, which closes it too.
                raise _Cut(stop) from None

    def _new_limit(self) -> dict[str, int]:
        if self._llm.provider == "openai":
            return {"max_completion_tokens": self.call.limit}
        has_own_name = "max_output_tokens" in vars(self._llm)
        return {"max_output_tokens" if has_own_name else "max_tokens": self.call.limit}

    def _use(self, name: str, function: Callable[..., Any], /, **arguments: Any) -> Any:
        """An LLM that is given functions calls them itself, past the hooks."""
        try:
            permit = self._llm.governing.check(name, arguments, function).wait()
        except Blocked as blocked:
            return str(blocked)
        with permit, checked_already(name, function), sending(None):
            permit.result = function(**arguments)
        return permit.result


def _copied(messages: Messages, reading: Reading) -> Messages:
    if isinstance(messages, str):
        return reading.said(messages)
    return [_message(message, reading) for message in messages]


def _message(message: dict[str, Any], reading: Reading) -> dict[str, Any]:
    reading.opaque |= bool(message.get("files"))
    if parts := message.get("raw_tool_call_parts"):
        reading.extra.append(parts)
    if message.get("role") == "tool":
        read = reading.result_of(message.get("tool_call_id"), message.get("name", ""))
    else:
        read = reading.speech_of(_ROLES.get(message.get("role", ""), "user"))
    for call in message.get("tool_calls") or ():
        reading.called(call.get("id"), call["function"]["name"], call["function"]["arguments"])
    return {**message, "content": reading.content(message.get("content"), read)}
