"""The OpenAI Agents SDK. A model is `openai:NAME`, `openai-chat:NAME` or a bare name.

Each job is one run of one turn. Nothing is traced, and OpenAI is asked to store nothing.
"""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, cast

import httpx2
from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelBehaviorError,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RawResponsesStreamEvent,
    RunConfig,
    Runner,
    StreamEvent,
    TResponseInputItem,
)
from msgspec import DecodeError, json
from openai import APIError, APIStatusError, AsyncOpenAI
from openai.types.responses import (
    ResponseCompletedEvent,
    ResponseIncompleteEvent,
    ResponseOutputItem,
)

from haltwire.slack.backends.protocol import (
    MAX_OUTPUT_TOKENS,
    SILENCE_TIMEOUT_S,
    CutOff,
    Job,
    ModelError,
    arguments_in,
)
from haltwire.slack.transcript import Call, Entry, Prompt, Reply, Result

Item = dict[str, Any]


class OpenAIAgents:
    def __init__(self, folder: Path) -> None:
        self._http = httpx2.AsyncClient(trust_env=False, timeout=SILENCE_TIMEOUT_S)

    async def carry_on(self, job: Job) -> None:
        try:
            output = await self._ask(job)
        except APIStatusError as error:
            raise ModelError(error.status_code, str(error.body)) from error
        except (APIError, ModelBehaviorError) as error:
            raise ModelError(502, str(error)) from error
        await job.answer(_reply(output))

    async def close(self) -> None:
        await self._http.aclose()

    async def _ask(self, job: Job) -> Sequence[ResponseOutputItem]:
        agent: Agent[None] = Agent(
            "haltwire",
            instructions=job.instructions,
            tools=[
                FunctionTool(t.name, t.description, t.schema, _nothing, strict_json_schema=False)
                for t in job.tools
            ],
            model=self._model(job),
            model_settings=ModelSettings(max_tokens=MAX_OUTPUT_TOKENS, store=False),
        )
        items = [item for entry in job.transcript for item in _items(entry)]
        config = RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model")
        # Streamed, because a plain call that is stopped is charged in full.
        run = Runner.run_streamed(
            agent, cast(list[TResponseInputItem], items), max_turns=1, run_config=config
        )
        async with aclosing(cast(AsyncGenerator[StreamEvent], run.stream_events())) as events:
            async for event in events:
                match event:
                    case RawResponsesStreamEvent(
                        data=ResponseCompletedEvent() | ResponseIncompleteEvent() as ending
                    ):
                        run.cancel()
                        return ending.response.output
        raise CutOff

    def _model(self, job: Job) -> Model:
        client = AsyncOpenAI(base_url=f"{job.url}/v1", api_key=job.token, http_client=self._http)
        if job.model.startswith("openai-chat:"):
            return OpenAIChatCompletionsModel(job.model.partition(":")[2], client)
        return OpenAIResponsesModel(job.model.removeprefix("openai:"), client)


async def _nothing(context: object, arguments: str) -> str:
    """The core runs the tools, once the run is over."""
    return ""


def _reply(output: Sequence[ResponseOutputItem]) -> Reply:
    text = "\n\n".join(
        part.text if part.type == "output_text" else part.refusal
        for item in output
        if item.type == "message"
        for part in item.content
    )
    calls = [
        Call(item.call_id, item.name, arguments_in(item.arguments))
        for item in output
        if item.type == "function_call"
    ]
    items = [item.to_dict(mode="json", exclude_none=True) for item in output]
    has_more = any(item.get("encrypted_content") or item.get("phase") for item in items)
    # OpenAI takes no reasoning back that led to nothing.
    is_kept = has_more and output[-1].type != "reasoning"
    return Reply(text, calls, json.encode(items).decode() if is_kept else "")


def _items(entry: Entry) -> list[Item]:
    match entry:
        case Prompt():
            return [{"role": "user", "content": entry.text}]
        case Result():
            return [
                {"type": "function_call_output", "call_id": entry.call_id, "output": entry.text}
            ]
    with suppress(DecodeError):
        return json.decode(entry.native, type=list[Item])
    said: list[Item] = [{"role": "assistant", "content": entry.text}] if entry.text else []
    return said + [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.tool,
            "arguments": json.encode(call.arguments).decode(),
        }
        for call in entry.calls
    ]
