"""Pydantic AI. A model is `anthropic:NAME`, `openai:NAME`, `openai-chat:NAME` or a bare name."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
import pydantic_ai
from pydantic import ValidationError
from pydantic_ai import Agent, ModelHTTPError, RunContext, Tool, UsageLimits
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from haltwire.slack.backends.protocol import (
    MAX_OUTPUT_TOKENS,
    SILENCE_TIMEOUT_S,
    CutOff,
    Job,
    ModelError,
)
from haltwire.slack.transcript import Call, Entry, Prompt, Reply, Result


class PydanticAI:
    def __init__(self, folder: Path) -> None:
        pydantic_ai.BANNER_ENABLED = False  # With the banner goes its check for a newer release.
        self._http = httpx2.AsyncClient(trust_env=False, timeout=SILENCE_TIMEOUT_S)

    async def carry_on(self, job: Job) -> None:
        results: dict[str, str] = {}

        async def result_of(context: RunContext[None], /, **_: Any) -> str:
            return results[context.tool_call_id or ""]

        tools = [
            Tool.from_schema(result_of, tool.name, tool.description, tool.schema, takes_ctx=True)
            for tool in job.tools
        ]
        agent = Agent(self._model(job), instructions=job.instructions, tools=tools)
        try:
            async with agent.iter(
                message_history=[_message(entry) for entry in job.transcript],
                model_settings={"max_tokens": MAX_OUTPUT_TOKENS, "cache": True},
                usage_limits=UsageLimits(request_limit=None),
            ) as run:
                async for node in run:
                    if Agent.is_model_request_node(node):
                        # Streamed, because haltwire lets a plain call finish after a hang-up.
                        async with node.stream(run.ctx) as events:
                            async for _ in events:
                                pass
                    elif Agent.is_call_tools_node(node):
                        if node.model_response.finish_reason is None:
                            raise CutOff
                        if (answer := await job.answer(_reply(node.model_response))) is None:
                            return
                        results.update(answer)
        except ModelHTTPError as error:
            raise ModelError(error.status_code, str(error.body)) from error

    async def close(self) -> None:
        await self._http.aclose()

    def _model(self, job: Job) -> Model:
        api, _, name = job.model.partition(":")
        if api not in ("anthropic", "openai", "openai-chat"):
            api, name = "anthropic" if job.model.startswith("claude") else "openai", job.model
        if api == "anthropic":
            anthropic = AnthropicProvider(
                base_url=job.url, api_key=job.token, http_client=self._http
            )
            return AnthropicModel(name, provider=anthropic)

        openai = OpenAIProvider(f"{job.url}/v1", job.token, http_client=self._http)
        return (OpenAIResponsesModel if api == "openai" else OpenAIChatModel)(name, provider=openai)


def _reply(response: ModelResponse) -> Reply:
    calls = [Call(c.tool_call_id, c.tool_name, c.args_as_dict()) for c in response.tool_calls]
    is_plain = all(isinstance(part, TextPart | ToolCallPart) for part in response.parts)
    native = "" if is_plain else ModelMessagesTypeAdapter.dump_json([response]).decode()
    return Reply(response.text or "", calls, native)


def _message(entry: Entry) -> ModelMessage:
    match entry:
        case Prompt():
            return ModelRequest([UserPromptPart(entry.text)])
        case Result():
            return ModelRequest([ToolReturnPart(entry.tool, entry.text, entry.call_id)])
    if entry.native:
        with suppress(ValidationError):
            return ModelMessagesTypeAdapter.validate_json(entry.native)[0]
    parts: list[ModelResponsePart] = [TextPart(entry.text)] if entry.text else []
    return ModelResponse([*parts, *(ToolCallPart(c.tool, c.arguments, c.id) for c in entry.calls)])
