"""Put replies through a gate, and show the result to the official clients over loopback."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

import anthropic
import openai

from haltwire.dialects import DIALECTS
from haltwire.dialects.gates import GATES, Allow
from haltwire.testing import RawReply, ScriptedProvider
from tests.support.wires import CHAT, MESSAGES, RESPONSES

STREAM_READERS = ("events", "helper")


def dialect_of(wire):
    return next(dialect for dialect in DIALECTS if dialect.path == wire.path)


def gate_for(wire):
    return GATES[dialect_of(wire)]()


def gated(wire, reply, decide=lambda call: Allow()):
    """The calls that were judged and the bytes sent. `reply` is a body, or a list of chunks."""
    gate, sent = gate_for(wire), b""
    if isinstance(reply, bytes):
        gate.read(reply)
    else:
        sent = b"".join(map(gate.feed, reply))
        gate.finish()
    calls = gate.calls
    return calls, sent + gate.release([decide(call) for call in calls])


def data_in(stream):
    lines = [line[5:].strip() for line in stream.splitlines() if line.startswith(b"data:")]
    return [json.loads(line) for line in lines if line != b"[DONE]"]


def spoiled(value, chance, share):
    """JSON in which about this share of the values is of some other shape."""
    if chance.random() < share:
        return chance.choice([None, 1, True, "x", [], {}, [[1]], {"type": []}, "\ud83d"])
    if isinstance(value, dict):
        return {key: spoiled(each, chance, share) for key, each in value.items()}
    return [spoiled(each, chance, share) for each in value] if isinstance(value, list) else value


@dataclass
class Seen:
    text: str
    calls: list
    ending: str
    output_tokens: int | None


class Stage:
    """One scripted provider, which both writes replies and plays gated ones to the clients."""

    def __init__(self, provider):
        self.provider = provider
        self.gpt = openai.OpenAI(base_url=f"{provider.url}/v1", api_key="none", max_retries=0)
        self.claude = anthropic.Anthropic(base_url=provider.url, api_key="none", max_retries=0)

    def written(self, wire, reply, stream):
        self.provider.script = reply
        body = wire.body(stream=stream, stream_options={"include_usage": True})
        connection = HTTPConnection(self.provider.url.removeprefix("http://"))
        connection.request("POST", wire.path, json.dumps(body))
        content = connection.getresponse().read()
        connection.close()
        return [event + b"\n\n" for event in content.split(b"\n\n")[:-1]] if stream else content

    def result(self, wire, sent, reader):
        """What the client returns: a reply, or with the reader "events" a list of them."""
        self.provider.script = RawReply(sent if reader == "plain" else [sent])
        api = {
            CHAT: self.gpt.chat.completions,
            RESPONSES: self.gpt.responses,
            MESSAGES: self.claude.messages,
        }[wire]
        if reader == "plain":
            return api.create(**wire.body())
        if reader == "events":
            return list(api.create(**wire.body(), stream=True))
        final = {CHAT: "completion", RESPONSES: "response", MESSAGES: "message"}[wire]
        with api.stream(**wire.body()) as stream:
            list(stream)
            return getattr(stream, f"get_final_{final}")()

    def seen(self, wire, sent, reader):
        result = self.result(wire, sent, reader)
        return (_FROM_EVENTS if reader == "events" else _FROM_REPLY)[wire](result)


@contextmanager
def staged():
    with ScriptedProvider() as provider:
        stage = Stage(provider)
        with stage.gpt, stage.claude:
            yield stage


def _chat(reply):
    choice = reply.choices[0]
    calls = [call.function for call in choice.message.tool_calls or ()]
    calls = [(call.name, json.loads(call.arguments)) for call in calls]
    tokens = reply.usage and reply.usage.completion_tokens
    return Seen(choice.message.content or "", calls, choice.finish_reason, tokens)


def _responses(reply):
    items = [item for item in reply.output if item.type == "function_call"]
    calls = [(item.name, json.loads(item.arguments)) for item in items]
    return Seen(reply.output_text, calls, reply.status, reply.usage and reply.usage.output_tokens)


def _messages(reply):
    text = "".join(block.text for block in reply.content if block.type == "text")
    calls = [(block.name, block.input) for block in reply.content if block.type == "tool_use"]
    return Seen(text, calls, reply.stop_reason, reply.usage.output_tokens)


def _parsed(calls):
    return [(name, json.loads(arguments or "{}")) for name, arguments in calls.values()]


def _chat_events(chunks):
    choices, calls = [choice for chunk in chunks for choice in chunk.choices], {}
    for fragment in (each for choice in choices for each in choice.delta.tool_calls or ()):
        call = calls.setdefault(fragment.index, [fragment.function.name, ""])
        call[1] += fragment.function.arguments
    assert list(calls) == list(range(len(calls)))
    text = "".join(choice.delta.content or "" for choice in choices)
    tokens = chunks[-1].usage and chunks[-1].usage.completion_tokens
    return Seen(text, _parsed(calls), choices[-1].finish_reason, tokens)


def _responses_events(events):
    text, calls = "", {}
    for event in events:
        if event.type == "response.output_item.added" and event.item.type == "function_call":
            calls[event.output_index] = [event.item.name, event.item.arguments]
        elif event.type == "response.function_call_arguments.delta":
            calls[event.output_index][1] += event.delta
        elif event.type == "response.output_text.delta":
            text += event.delta
    numbers = [event.sequence_number for event in events if event.type != "keepalive"]
    assert numbers == list(range(len(numbers)))
    last = events[-1].response
    done = [event for event in events if event.type == "response.output_item.done"]
    assert [event.item for event in sorted(done, key=lambda e: e.output_index)] == last.output
    return Seen(text, _parsed(calls), last.status, last.usage and last.usage.output_tokens)


def _messages_events(events):
    text, calls = "", {}
    starts = [event for event in events if event.type == "content_block_start"]
    assert [start.index for start in starts] == list(range(len(starts)))
    for event in events:
        if event in starts and event.content_block.type == "tool_use":
            calls[event.index] = [event.content_block.name, ""]
        elif event.type == "content_block_delta" and event.index in calls:
            calls[event.index][1] += event.delta.partial_json
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            text += event.delta.text
    return Seen(text, _parsed(calls), events[-2].delta.stop_reason, events[-2].usage.output_tokens)


_FROM_REPLY = {CHAT: _chat, RESPONSES: _responses, MESSAGES: _messages}
_FROM_EVENTS = {CHAT: _chat_events, RESPONSES: _responses_events, MESSAGES: _messages_events}
