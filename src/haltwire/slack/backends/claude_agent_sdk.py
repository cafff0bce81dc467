"""The Claude Agent SDK. A model is `anthropic:NAME` or a bare name.

Each job is one model call by a CLI of its own, which resumes a session file written from the
transcript. So no CLI is alive while a tool runs or a person thinks, and none has a tool to run.
"""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    Message,
    ResultMessage,
    StreamEvent,
    create_sdk_mcp_server,
    tool,
)
from msgspec import DecodeError, json

from haltwire.slack.backends.claude_process import ClaudeProcess
from haltwire.slack.backends.protocol import (
    MAX_OUTPUT_TOKENS,
    SILENCE_TIMEOUT_S,
    CutOff,
    Job,
    ModelError,
    arguments_in,
)
from haltwire.slack.transcript import Call, Entry, Prompt, Reply, Result

Block = dict[str, Any]

FLAGS = (
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--await-initialize",
    "--max-turns=1",
    # No tool, setting, memory, command or server but ours, and ours it may not run.
    "--bare",
    "--tools=",
    "--setting-sources=",
    "--disable-slash-commands",
    "--strict-mcp-config",
    '--mcp-config={"mcpServers": {"haltwire": {"type": "sdk", "name": "haltwire"}}}',
    "--permission-mode=dontAsk",
    "--no-session-persistence",
)
SWITCHES = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_RESUME_INTERRUPTED_TURN": "1",
    "CLAUDE_AGENT_SDK_MCP_NO_PREFIX": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # It talks to haltwire alone, whatever the machine's managed settings say.
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # It makes the call that it is asked for, and is as patient as the vendors' own clients.
    "DISABLE_COMPACT": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_OUTPUT_TOKENS),
    "MAX_THINKING_TOKENS": str(MAX_OUTPUT_TOKENS // 4),  # Or an older model may use them all.
    "API_TIMEOUT_MS": str(SILENCE_TIMEOUT_S * 1000),
}


class ClaudeAgentSDK:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    async def carry_on(self, job: Job) -> None:
        tools = [tool(t.name, t.description, t.schema)(_nothing) for t in job.tools]
        servers = {"haltwire": create_sdk_mcp_server("haltwire", tools=tools)}
        options = ClaudeAgentOptions(mcp_servers={**servers}, verbatim_prompts=True)
        with TemporaryDirectory(
            prefix="claude-", dir=self._folder, ignore_cleanup_errors=True
        ) as home:
            process = _process(job, Path(home))
            client = ClaudeSDKClient(options, process)
            try:
                await client.connect()
                blocks = await _first_reply(client.receive_response())
            finally:
                process.kill()  # At once: it follows up on a reply that is empty or cut short.
                await client.disconnect()
                await process.close()  # The client has not, if it never connected.
        await job.answer(_reply(blocks))

    async def close(self) -> None:
        pass


async def _nothing(arguments: object) -> Block:
    """The core runs the tools, once the CLI is gone."""
    return {"content": []}


def _process(job: Job, home: Path) -> ClaudeProcess:
    model = job.model.removeprefix("anthropic:")
    session, instructions = home / "session.jsonl", home / "instructions.txt"
    session.write_bytes(_session(job.transcript, model))
    instructions.write_bytes(job.instructions.encode())
    flags = f"--model={model}", f"--resume={session}", f"--system-prompt-file={instructions}"
    variables = {
        **SWITCHES,
        **dict.fromkeys(("HOME", "TMPDIR", "CLAUDE_CONFIG_DIR"), str(home)),
        "PATH": os.defpath,
        "ANTHROPIC_BASE_URL": job.url,
        "ANTHROPIC_API_KEY": job.token,
    }
    return ClaudeProcess(home, (*FLAGS, *flags), variables)


def _session(transcript: Sequence[Entry], model: str) -> bytes:
    """A session that was interrupted just before its next model call."""
    messages: list[Block] = []
    for is_reply, entries in groupby(transcript, lambda entry: isinstance(entry, Reply)):
        author = {"role": "assistant", "id": str(uuid4()), "model": model}
        content = [block for entry in entries for block in _blocks(entry)]
        messages.append({**(author if is_reply else {"role": "user"}), "content": content})
    # The CLI takes the last message for its prompt, in which it looks for commands and `@path`,
    # and makes one up after a tool's result. With an empty one, the transcript is sent as it is.
    messages.append({"role": "user", "content": []})
    common = {"sessionId": str(uuid4()), "timestamp": datetime.now(UTC)}
    ids = [uuid4() for _ in messages]
    return json.Encoder().encode_lines(
        {**common, "type": message["role"], "uuid": id, "parentUuid": parent, "message": message}
        for message, id, parent in zip(messages, ids, [None, *ids], strict=False)
    )


def _blocks(entry: Entry) -> list[Block]:
    match entry:
        case Prompt():
            return [{"type": "text", "text": entry.text}]
        case Result():
            return [{"type": "tool_result", "tool_use_id": entry.call_id, "content": entry.text}]
    with suppress(DecodeError):
        return json.decode(entry.native, type=list[Block])
    said: list[Block] = [{"type": "text", "text": entry.text}] if entry.text.strip() else []
    return said + [
        {"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments}
        for call in entry.calls
    ]


async def _first_reply(messages: AsyncIterator[Message]) -> list[Block]:
    """From the model's own events, since the SDK's messages leave out redacted thinking."""
    blocks: dict[int, Block] = {}
    is_whole = False
    async for message in messages:
        match message:
            case ResultMessage():
                why = message.result or " ".join(message.errors or ())
                raise ModelError(message.api_error_status or 502, why)
            case StreamEvent(event={"type": "message_start"}):
                blocks, is_whole = {}, False
            case StreamEvent(event={"index": int(index), "content_block": dict(block)}):
                blocks[index] = block
            case StreamEvent(event={"index": int(index), "delta": dict(delta)}):
                for field in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    blocks[index][field] = blocks[index].get(field, "") + delta[field]
            case StreamEvent(event={"type": "message_delta", "delta": {"stop_reason": str()}}):
                is_whole = True  # The CLI closes a broken stream too, but with no reason.
            case StreamEvent(event={"type": "message_stop"}) if is_whole:
                return list(blocks.values())
            case StreamEvent(event={"type": "message_stop"}) if blocks:
                break  # Or it would ask for the rest, as a reply of its own.
    raise CutOff


def _reply(blocks: list[Block]) -> Reply:
    for block in blocks:
        if "partial_json" in block:
            block["input"] = arguments_in(block.pop("partial_json"))
    text = "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
    has_more = any(block["type"] not in ("text", "tool_use") for block in blocks)
    # Anthropic takes no thinking back that led to nothing.
    is_kept = has_more and (calls or text.strip())
    return Reply(text, calls, json.encode(blocks).decode() if is_kept else "")
