"""What OpenAI's formats share: how usage, tiers, caching and errors are written."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from haltwire.dialects.call import Call, Name, Request
from haltwire.dialects.meter import Count
from haltwire.kernel.pricing import Usage

TOOL_TOKENS = 256
"""The preamble that declaring any tool adds."""


class OpenAIRequest(Request):
    service_tier: Name | UnsetType | None = UNSET
    prompt_cache_options: Any = None


class OpenAICall(Call):
    format = "openai"

    @staticmethod
    def error(status: int, code: str, message: str) -> dict[str, Any]:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        kind = "budget_error" if status == 402 else kind
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def _read_rates(self, request: OpenAIRequest) -> None:
        self.prompt.mark_cache(request.prompt_cache_options)  # Writes need no marker here.
        tier = request.service_tier or "auto"
        self.variant = variant_of(tier)
        if tier == "auto":
            self.account_may_pick, self.pin = "priority", {"service_tier": "default"}


def variant_of(service_tier: str | None) -> str:
    standard = service_tier in (None, "auto", "default", "standard", "on_demand")
    return "" if standard else str(service_tier)


class _WriteDetails(Struct, gc=False):
    ttl_12h_tokens: Count = None


class _Details(Struct, gc=False):
    cached_tokens: Count = None
    cache_write_tokens: Count = None
    cache_write_tokens_details: _WriteDetails | None = None
    audio_tokens: Count = None


class OpenAIUsage(Struct, gc=False):
    """Chat says prompt and completion where Responses says input and output."""

    prompt_tokens: Count = None
    input_tokens: Count = None
    completion_tokens: Count = None
    output_tokens: Count = None
    total_tokens: Count = None
    prompt_tokens_details: _Details | None = None
    input_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None

    def units(self, web_searches: int = 0, file_searches: int = 0) -> Usage:
        """Here the input count includes cached tokens, and the output count reasoning."""
        prompt = self.prompt_tokens or self.input_tokens or 0
        output = self.completion_tokens or self.output_tokens or 0
        if prompt:  # Gemini leaves thinking out of the output count, but not out of the total.
            output = max(output, (self.total_tokens or 0) - prompt)
        audio = read = written = long = spoken = 0
        if details := self.prompt_tokens_details or self.input_tokens_details:
            audio = min(details.audio_tokens or 0, prompt)
            read = min(details.cached_tokens or 0, prompt - audio)
            written = min(details.cache_write_tokens or 0, prompt - audio - read)
            if by_ttl := details.cache_write_tokens_details:
                long = min(by_ttl.ttl_12h_tokens or 0, written)
        if details := self.completion_tokens_details:
            spoken = min(details.audio_tokens or 0, output)
        return Usage(
            input=prompt - audio - read - written,
            cache_read=read,
            cache_write=written - long,
            cache_write_long=long,
            audio_input=audio,
            output=output - spoken,
            audio_output=spoken,
            web_searches=web_searches,
            file_searches=file_searches,
        )
