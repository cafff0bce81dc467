"""The gate for chat completions. Text has a field of its own, so it can always go ahead."""

import re
from collections.abc import Iterator
from itertools import islice

from haltwire.dialects.gates.calls import Decision, ToolCall
from haltwire.dialects.gates.chat_calls import CALL_FIELDS, Fragments, apply, calls_in, has_calls
from haltwire.dialects.gates.gate import Gate
from haltwire.dialects.gates.reading import (
    Json,
    garbled,
    index_of,
    object_of,
    objects_of,
    untyped_event,
)

_TEXT = re.compile(rb'"content": ?"[^"]')
_ENVELOPE = ("id", "object", "created", "model", "system_fingerprint", "service_tier")


class ChatGate(Gate):
    marker = re.compile(rb'_calls?"(?!: ?null)')

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, Fragments] = {}
        self._envelope: Json = {}
        self._opened = 0
        self._has_text = False

    def _find(self, reply: Json) -> list[ToolCall]:
        return [
            call
            for choice in objects_of(reply.get("choices"))
            for call in calls_in(object_of(choice.get("message")), choice.get("finish_reason"))
        ]

    def _edit(self, reply: Json, decisions: list[Decision]) -> None:
        remaining = iter(decisions)
        for choice in objects_of(reply["choices"]):
            message = object_of(choice.get("message"))
            if not has_calls(message):
                continue
            if said := apply(message, list(islice(remaining, len(calls_in(message))))):
                content = message.get("content")
                if isinstance(content, list):
                    content.append({"type": "text", "text": said})
                else:
                    message["content"] = f"{content}\n\n{said}" if content else said
            _forget_tokens(choice)
            if not has_calls(message):
                _stop_normally(choice)

    def feed(self, whole_events: bytes) -> bytes:
        self._has_text = self._has_text or bool(_TEXT.search(whole_events))
        return super().feed(whole_events)

    def keepalive(self) -> bytes:
        # LangChain's timer counts only chunks, and much code reads `choices[0]` of each.
        return self._chunk(0, {}) if self._envelope else b": waiting\n\n"

    def _take(self, event: bytes, data: Json) -> bytes:
        choices = objects_of(data.get("choices"))
        is_closing = not choices or any(choice.get("finish_reason") for choice in choices)
        if not (self._note(choices) or (self._held and is_closing)):
            return self._open_before(choices) + event
        self._envelope = self._envelope or {key: data[key] for key in _ENVELOPE if key in data}
        ahead = b"".join(map(self._take_text, choices))
        self._hold(untyped_event(data) if ahead else event)
        if data.get("error"):
            self.finish()
        return ahead

    def _note(self, choices: list[Json]) -> bool:
        """Take in the fragments of calls, and tell whether there were any."""
        found = False
        for choice in choices:
            if has_calls(object_of(choice.get("message"))):
                raise garbled("a whole message with calls inside a stream")
            index, delta = _index(choice), object_of(choice.get("delta"))
            if has_calls(delta):
                found = True
                self._choices.setdefault(index, Fragments()).add(delta)
            if index in self._choices and choice.get("finish_reason"):
                self._choices[index].finish_reason = choice["finish_reason"]
        return found

    def _take_text(self, choice: Json) -> bytes:
        """Move any text out of a chunk that must wait, into a chunk of its own."""
        delta = object_of(choice.get("delta"))
        others = [key for key, value in delta.items() if value and key not in CALL_FIELDS]
        if others in ([], ["role"]):
            return b""
        text = {key: delta.pop(key) for key in others}
        return self._open_before([choice]) + self._chunk(_index(choice), text)

    def _open_before(self, choices: list[Json]) -> bytes:
        """Clients list choices as they first see them, so none may overtake one that is held."""
        if not self._held and not self._choices:
            return b""
        # The API's limit on `n` bounds what an absurd index can cost.
        first, last = self._opened, min(max(map(_index, choices), default=0), 128)
        self._opened = max(first, last + 1)
        return b"".join(self._chunk(index, {}) for index in range(first, last))

    def _collect(self) -> list[ToolCall]:
        choices = self._choices.values()
        self._is_regular = all(choice.is_regular for choice in choices)
        return [call for c in choices for call in calls_in(c.message(), c.finish_reason)]

    def _rewrite(self, decisions: list[Decision]) -> Iterator[bytes]:
        remaining, unsent, emptied = iter(decisions), {}, set()
        for index, fragments in self._choices.items():
            message = fragments.message()
            said = apply(message, list(islice(remaining, len(calls_in(message)))))
            unsent[index] = self._deltas(message, said)
            if not has_calls(message):
                emptied.add(index)
        for _, event, data in self._reread():
            choices = objects_of(data.get("choices"))
            for choice in choices:
                index, delta = _index(choice), object_of(choice.get("delta"))
                if index in emptied:
                    _stop_normally(choice)
                if not has_calls(delta):
                    continue
                _forget_tokens(choice)
                for field in CALL_FIELDS:
                    delta.pop(field, None)
                for whole in unsent.pop(index, ()):
                    role = {"role": delta.pop("role")} if "role" in delta else {}
                    yield self._open_before([choice]) + self._chunk(index, role | whole)
            if not choices:
                yield event
            elif data.get("usage") or data.get("error") or any(map(_says_something, choices)):
                yield untyped_event(data)

    def _deltas(self, message: Json, said: str) -> list[Json]:
        deltas: list[Json] = [{"content": "\n\n" * self._has_text + said}] if said else []
        for index, entry in enumerate(message.get("tool_calls", ())):
            deltas.append({"tool_calls": [{"index": index, **entry}]})
        if legacy := message.get("function_call"):
            deltas.append({"function_call": legacy})
        return deltas

    def _chunk(self, index: int, delta: Json) -> bytes:
        choice = {"index": index, "delta": delta, "finish_reason": None}
        return untyped_event(self._envelope | {"choices": [choice]})


def _index(choice: Json) -> int:
    return index_of(choice.get("index")) or 0


def _says_something(choice: Json) -> bool:
    return bool(choice.get("finish_reason")) or any(object_of(choice.get("delta")).values())


def _stop_normally(choice: Json) -> None:
    if choice.get("finish_reason") in CALL_FIELDS:
        choice["finish_reason"] = "stop"


def _forget_tokens(choice: Json) -> None:
    """Some servers list the tokens of a call among the log probabilities."""
    if choice.get("logprobs"):
        choice["logprobs"] = None
