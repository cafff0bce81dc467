"""Anthropic messages: the request."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, json

from haltwire.dialects.call import MAX_LIMIT, Call, Name, Request
from haltwire.dialects.decoding import fields_of
from haltwire.dialects.hosted import DEFAULT_USES, FETCH_TOKENS, SEARCH_TOKENS, Hosted
from haltwire.dialects.messages_meter import MessagesMeter, variant_of
from haltwire.dialects.meter import Meter
from haltwire.dialects.prompt import NO_VALUE, Part
from haltwire.kernel.admission import power_of_two_within

MIN_THINKING_TOKENS = 1024
TOOL_TOKENS = 1024
"""The hidden prompt that any tool, or a required output format, adds."""
BUILT_IN_TOOL_TOKENS = 2048
TOOLSET_TOKENS = 16_384

_CLIENT_TOOLS = ("bash_", "browser_", "computer_", "memory_", "text_editor_", "wait_")
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}

Amount = Annotated[int, Meta(ge=0, le=MAX_LIMIT)]


class _Message(Struct, gc=False):
    content: list[Part] | str | None = None


class _Tool(Struct, gc=False):
    type: str | None = None
    max_uses: Amount | None = None
    cache_control: Any = None

    @property
    def hosted_tokens(self) -> int:
        kind = self.type or ""
        if kind.startswith("web_search_"):
            return SEARCH_TOKENS
        return FETCH_TOKENS if kind.startswith("web_fetch_") else 0


class _Edit(Struct, gc=False):
    type: str = ""


class _ContextManagement(Struct, gc=False):
    edits: list[_Edit] | None = None


class _Request(Request, kw_only=True):
    messages: list[_Message]
    max_tokens: Amount | None = None
    system: Raw = NO_VALUE
    tools: list[_Tool] | None = None
    thinking: dict[str, Any] | None = None
    cache_control: Any = None
    output_config: dict[str, Raw] | None = None
    output_format: Raw = NO_VALUE
    context_management: _ContextManagement | None = None
    speed: Name | None = None
    inference_geo: Name | None = None
    thread: dict[str, Any] | None = None
    resumption: dict[str, Any] | None = None
    container: Any = None
    mcp_servers: Any = None
    fallbacks: Any = None


_REQUEST = json.Decoder(_Request, strict=False)


class Messages(Call):
    path = "/v1/messages"
    format = "anthropic"
    conversation_field = "messages"
    limit_fields = ("max_tokens", "n_predict")
    count_path = "/v1/messages/count_tokens"
    count_fields = (
        *("model", "messages", "system", "tools", "tool_choice", "thinking", "output_config"),
        *("output_format", "cache_control", "context_management", "resumption", "thread"),
    )

    def _read(self, body: bytes) -> _Request:
        request = _REQUEST.decode(body)
        prompt = self.prompt
        prompt.descend(request.system)
        prompt.walk(
            part for m in request.messages if isinstance(m.content, list) for part in m.content
        )
        if request.cache_control:
            prompt.mark_cache(request.cache_control)
        if request.thread:
            prompt.mark_cache(None)
            self.keeps_replies = True
            self.continues = str(request.thread.get("previous_message_id") or "")
        if request.resumption and request.resumption.get("token"):
            prompt.refer()
        edits = request.context_management.edits if request.context_management else None
        if any(edit.type.startswith("compact") for edit in edits or ()):
            self.passes = self.copies = 2
        for field in ("container", "mcp_servers", "fallbacks"):
            if getattr(request, field):
                self.unbounded = f"`{field}`"

        self._asked = request.speed, request.inference_geo
        self.variant = variant_of(*self._asked)
        if request.inference_geo is None:
            self.account_may_pick = variant_of(request.speed, "us")
        self._thinking = request.thinking or {}
        if isinstance(self._thinking.get("budget_tokens"), int):
            self.floor = MIN_THINKING_TOKENS + 1
        if request.tools or request.output_format or "format" in (request.output_config or ()):
            self.tool_tokens = TOOL_TOKENS
        self._tools = request.tools or []
        for tool in self._tools:
            if tool.cache_control:
                prompt.mark_cache(tool.cache_control)
            if tool.type and tool.type != "custom":
                self._read_built_in(tool, tool.type)
        return request

    def _read_built_in(self, tool: _Tool, kind: str) -> None:
        self.tool_tokens += TOOLSET_TOKENS if "toolset" in kind else BUILT_IN_TOOL_TOKENS
        if tool.hosted_tokens:
            hosted = self.hosted = self.hosted or Hosted(uses=1)
            hosted.uses = max(hosted.uses, tool.max_uses or DEFAULT_USES)
            hosted.result_tokens += tool.hosted_tokens
            hosted.web_searches += kind.startswith("web_search_")
            hosted.rounds += 1
        elif not kind.startswith(_CLIENT_TOOLS):
            self.unbounded = f"the hosted tool {kind[:64]!r}"

    def _changes(self, limit: int, uses: int) -> dict[str, object]:
        changes: dict[str, object] = {}
        budget = self._thinking.get("budget_tokens")
        if limit and isinstance(budget, int) and budget >= limit:
            # A new thinking budget empties the prompt cache, so it moves in rare steps.
            budget = max(power_of_two_within(limit - 1), MIN_THINKING_TOKENS)
            changes["thinking"] = {**self._thinking, "budget_tokens": budget}
        if uses and (
            over := [
                index
                for index, tool in enumerate(self._tools)
                if tool.hosted_tokens and (tool.max_uses is None or tool.max_uses > uses)
            ]
        ):
            tools: list[Any] = json.decode(fields_of(self.body)["tools"], type=list[Raw])
            for index in over:
                tools[index] = json.decode(tools[index], type=dict[str, Raw]) | {"max_uses": uses}
            changes["tools"] = tools
        return changes

    @staticmethod
    def error(status: int, code: str, message: str) -> dict[str, Any]:
        kind = _ERROR_TYPES.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def stream_error(self, status: int, code: str, message: str) -> bytes:
        return b"event: error\n" + super().stream_error(status, code, message)

    def meter(self) -> Meter:
        return MessagesMeter(*self._asked)
