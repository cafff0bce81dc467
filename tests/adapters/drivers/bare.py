"""No framework: a loop over OpenAI's client, on the gate alone."""

import asyncio
import json

import openai

import haltwire
from haltwire.adapters.governing import Governing, checked_already
from haltwire.sdk.gate import Hold, Returned, Said, Used, gate_of

PARAMETERS = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "shell", "parameters": PARAMETERS}}]


async def drive(task):
    messages, parts = [{"role": "user", "content": task.prompt}], [Said(task.prompt)]
    options = {
        "base_url": f"{task.address}/v1",
        "api_key": task.api_key,
        "max_retries": task.retries,
    }
    async with openai.AsyncOpenAI(**options) as client:
        while (reply := await _ask(client, messages, parts, task.stream)).tool_calls:
            calls = [
                {"id": c.id, "type": "function", "function": _named(c)} for c in reply.tool_calls
            ]
            messages.append({"role": "assistant", "content": "", "tool_calls": calls})
            parts.append(Said("", "assistant"))
            asked = [json.loads(call.function.arguments) for call in reply.tool_calls]
            results = await asyncio.gather(*(_use(task, each) for each in asked))
            for call, arguments, result in zip(calls, asked, results, strict=True):
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                parts.append(Returned(result, "shell", arguments))
    return reply.content


def _named(call):
    return {"name": call.function.name, "arguments": call.function.arguments}


async def _use(task, arguments):
    try:
        governing = Governing(side_effects=task.side_effects)
        permit = await governing.check("shell", arguments, task.shell)
        with permit, checked_already("shell", task.shell):
            permit.result = task.shell(**arguments)
        return permit.result
    except haltwire.Blocked as blocked:
        return str(blocked)


async def _ask(client, messages, parts, stream):
    hold = Hold(model="test-chat", parts=parts, extra=TOOLS)
    async with gate_of().model_call(hold, str(client.base_url)) as call:
        request = {
            "model": "test-chat",
            "messages": [m | {"content": t} for m, t in zip(messages, call.texts, strict=True)],
            "tools": TOOLS,
            "max_completion_tokens": call.limit or openai.omit,
        }
        if stream:
            usage = {"include_usage": True}
            async with client.chat.completions.stream(**request, stream_options=usage) as events:
                async for event in call.stream(events):
                    call.saw(event.delta if event.type == "content.delta" else "")
                reply = events.current_completion_snapshot
        else:
            reply = await call.wait(client.chat.completions.create(**request))
        counts = reply.usage
        call.used = Used(input_tokens=counts.prompt_tokens, output_tokens=counts.completion_tokens)
    return reply.choices[0].message
