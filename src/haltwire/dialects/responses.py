"""OpenAI Responses."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, json

from haltwire.dialects.call import MAX_LIMIT, Limit
from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.hosted import DEFAULT_USES, SEARCH_TOKENS, Hosted
from haltwire.dialects.meter import Count, Meter
from haltwire.dialects.openai import (
    TOOL_TOKENS,
    OpenAICall,
    OpenAIRequest,
    OpenAIUsage,
    variant_of,
)
from haltwire.dialects.prompt import NO_VALUE, Part

BUILT_IN_TOOL_TOKENS = 2048
"""The hidden definition of a tool that is declared by its type alone."""

_DEFINED_TOOLS = frozenset({"function", "custom", "namespace"})
_CLIENT_TOOLS = frozenset(
    {"apply_patch", "clock", "computer", "computer_use_preview", "local_shell"}
)


class _Typed(Struct, gc=False):
    type: str = ""


class _Tool(_Typed):
    execution: str | None = None
    environment: Any = None


class _Reasoning(Struct, gc=False):
    mode: str | None = None


class _Request(OpenAIRequest):
    input: list[Part] | str | None = None
    max_output_tokens: Limit = UNSET
    max_tool_calls: Annotated[int, Meta(ge=0, le=MAX_LIMIT)] | UnsetType | None = UNSET
    tools: list[_Tool] | None = None
    previous_response_id: str | None = None
    conversation: Any = None
    store: Any = None
    prompt: Any = None
    background: bool | None = None
    reasoning: _Reasoning | None = None
    context_management: Any = None


_REQUEST = json.Decoder(_Request, strict=False)
_TOOLS = json.Decoder(list[_Tool] | None)


class Responses(OpenAICall):
    path = "/v1/responses"
    conversation_field = "input"
    limit_fields = ("max_output_tokens", "n_predict")
    count_path = "/v1/responses/input_tokens"
    count_fields = (
        *("model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls"),
        *("previous_response_id", "conversation", "reasoning", "text", "truncation", "prompt"),
    )
    keeps_replies = True
    _use_limit: int | None = None

    def _read(self, body: bytes) -> _Request:
        request = _REQUEST.decode(body)
        self._read_rates(request)
        if isinstance(request.input, list):
            self.prompt.walk(request.input)
        if request.conversation or request.prompt:
            self.prompt.refer()
        self.continues = request.previous_response_id or ""
        if named := request.conversation:
            self.conversation = str(named.get("id") if isinstance(named, dict) else named)
        self.is_stored = request.store is not False
        if request.context_management:
            self.passes = self.copies = 2
        if request.background:
            self.unbounded = "`background`"
        if request.reasoning and request.reasoning.mode not in (None, "standard"):
            self.unbounded = "`reasoning.mode`"
        if isinstance(request.max_tool_calls, int):
            self._use_limit = request.max_tool_calls
        for tools in (request.tools, *map(_TOOLS.decode, self.prompt.inline_tools)):
            for tool in tools or ():
                self.tool_tokens = self.tool_tokens or TOOL_TOKENS
                if tool.type not in _DEFINED_TOOLS:
                    self._read_built_in(tool)
        return request

    def _read_built_in(self, tool: _Tool) -> None:
        self.tool_tokens += BUILT_IN_TOOL_TOKENS
        local = not isinstance(tool.environment, dict) or tool.environment.get("type") == "local"
        if tool.type in _CLIENT_TOOLS or tool.execution == "client":
            return
        if tool.type.startswith("web_search") or tool.type in ("file_search", "tool_search"):
            # The use limit counts calls to all hosted tools together.
            self.hosted = self.hosted or Hosted(self._use_limit or DEFAULT_USES, SEARCH_TOKENS)
            self.hosted.web_searches |= tool.type.startswith("web_search")
            self.hosted.file_searches |= tool.type == "file_search"
        elif not (tool.type == "shell" and local):
            self.unbounded = f"the hosted tool {tool.type[:64]!r}"

    def _changes(self, limit: int, uses: int) -> dict[str, object]:
        if uses and (self._use_limit is None or uses < self._use_limit):
            return {"max_tool_calls": uses}
        return {}

    def stream_error(self, status: int, code: str, message: str) -> bytes:
        # The official SDK raises only on a top-level `error`, and Codex stops retrying and shows
        # the text only under the code `invalid_prompt`.
        shown = "invalid_prompt" if status == 402 else "server_error"
        response = {"status": "failed", "output": [], "error": {"code": shown, "message": message}}
        event = {"type": "response.failed", "response": response}
        return b"event: response.failed\ndata: %b\n\n" % json.encode(
            event | self.error(status, shown if status == 402 else code, message)
        )

    def meter(self) -> Meter:
        return _Meter()


class _Searches(Struct, gc=False):
    num_requests: Count = None


class _ToolUsage(Struct, gc=False):
    web_search: _Searches | None = None


class _Incomplete(Struct, gc=False):
    reason: str | None = None


class _Response(Struct, gc=False):
    id: str | int | None = None
    model: str | None = None
    service_tier: str | None = None
    incomplete_details: _Incomplete | None = None
    output: list[_Typed] | None = None
    usage: OpenAIUsage | None = None
    tool_usage: _ToolUsage | None = None


class _Event(_Typed):
    delta: Raw = NO_VALUE
    response: _Response | None = None


_RESPONSE = json.Decoder(_Response, strict=False)
_EVENT = json.Decoder(_Event, strict=False)
_LAST_EVENTS = frozenset({"response.completed", "response.incomplete", "response.failed", "error"})


class _Meter(Meter):
    def _reply(self, body: bytes) -> None:
        self._take(decode_reply(_RESPONSE, body))

    def _event(self, data: bytes) -> None:
        event = decode_reply(_EVENT, data)
        if event.response:
            self._take(event.response)
        elif event.type != "error":
            self.began = True
            self.output_bytes += len(event.delta)
        if event.type in _LAST_EVENTS:
            self.ended = True
            self.exact = self.usage is not None
            self.failed = event.type in ("response.failed", "error")
        elif event.type.endswith("search_call.in_progress"):
            self.hosted_uses += 1

    def _take(self, response: _Response) -> None:
        self.model = response.model or self.model
        self.response_id = str(response.id or self.response_id)
        if response.service_tier not in (None, "auto"):
            self.variant = variant_of(response.service_tier)
        if details := response.incomplete_details:
            self.finish_reason = details.reason or ""
            self.at_limit = details.reason == "max_output_tokens"
        if response.usage:
            items = [item.type for item in response.output or ()]
            searches = items.count("web_search_call")
            if response.tool_usage and response.tool_usage.web_search:
                searches = response.tool_usage.web_search.num_requests or 0
            self._report(response.usage.units(searches, items.count("file_search_call")))
