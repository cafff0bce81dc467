"""The gate for Anthropic messages.

Clients list blocks in the order that they start, and thinking must go back in the order that it
came. So a block that starts after a call waits with it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from haltwire.dialects.gates.calls import (
    AS_IT_IS,
    Block,
    Decision,
    ToolCall,
    all_blocked,
    cut_off,
    notice,
    read_call,
)
from haltwire.dialects.gates.gate import Gate
from haltwire.dialects.gates.reading import (
    Json,
    dump,
    garbled,
    index_of,
    object_of,
    objects_of,
    text_of,
    typed_event,
)


def is_call(block: Json) -> bool:
    return block.get("type") == "tool_use"


def call_of(block: Json) -> ToolCall:
    return read_call(
        block.get("id"), block.get("name"), block.get("input"), block.get("toolset_name")
    )


@dataclass
class _HeldBlock:
    start: Json
    places: list[int] = field(default_factory=list)
    """Of its events among the held."""
    pieces: list[str] = field(default_factory=list)
    is_stopped: bool = False
    is_withdrawn: bool = False
    """The provider left it out of the message, and the next block has the same index."""

    def whole(self) -> Json:
        return self.start | {"input": "".join(self.pieces) or self.start.get("input")}

    @property
    def is_regular(self) -> bool:
        """Some clients ignore input that comes with the start, and some do not."""
        return not (is_call(self.start) and self.start.get("input"))


class MessagesGate(Gate):
    marker = re.compile(rb'_(?:use|start|stop)"')

    def __init__(self) -> None:
        super().__init__()
        self._opening: Json = {}
        """The message of `message_start`, if it came with calls already in it."""
        self._blocks: list[_HeldBlock] = []
        self._by_index: dict[int | None, _HeldBlock] = {}
        self._first_index = self._next_index = 0
        self._stop_reason: object = None

    def _find(self, reply: Json) -> list[ToolCall]:
        blocks = objects_of(reply.get("content"))
        calls = [call_of(block) for block in blocks if is_call(block)]
        if calls and is_call(blocks[-1]) and reply.get("stop_reason") == "max_tokens":
            calls[-1] = cut_off(calls[-1])
        return calls

    def _edit(self, reply: Json, decisions: list[Decision]) -> None:
        blocks = objects_of(reply["content"])
        reply["content"] = [block for _, block in _arranged(blocks, decisions)]
        if all_blocked(decisions):
            _stop_normally(reply)

    def keepalive(self) -> bytes:
        return typed_event({"type": "ping"})

    def _take(self, event: bytes, data: Json) -> bytes:
        kind = data.get("type")
        if _is_mislabelled(data) or (kind is None and (self._held or "message" in data)):
            # Some clients go by the event's name, and would find a block or a delta here.
            raise garbled("an event of no known type")
        if kind == "message_start":
            self._open(object_of(data.get("message")))
        elif kind == "content_block_start":
            self._start(data)
        elif kind == "content_block_stop" and data.get("incomplete"):
            self._next_index -= 1
        if kind == "ping" or not (self._blocks or self._opening):
            return event
        if kind in ("content_block_start", "content_block_delta", "content_block_stop"):
            if block := self._by_index.get(index_of(data.get("index"))):
                self._extend(block, data)
            elif "partial_json" in object_of(data.get("delta")):
                raise garbled("input for a block that did not start")
            elif not self._opening:
                return event
        elif kind == "message_delta":
            self._stop_reason = object_of(data.get("delta")).get("stop_reason")
        self._hold(event)
        if kind in ("message_stop", "error"):
            self.finish()
        return b""

    def _open(self, message: Json) -> None:
        if self._held:
            raise garbled("a second message")
        blocks = objects_of(message.get("content"))
        self._next_index = len(blocks)
        if any(map(is_call, blocks)):
            self._opening = message

    def _start(self, data: Json) -> None:
        block, index = object_of(data.get("content_block")), self._next_index
        self._next_index += 1
        if not (self._blocks or is_call(block)):
            return
        if data.get("index") != index:
            raise garbled("blocks that are numbered out of order")
        if not self._blocks:
            self._first_index = index
        self._by_index[index] = _HeldBlock(block)
        self._blocks.append(self._by_index[index])

    def _extend(self, block: _HeldBlock, data: Json) -> None:
        if block.is_stopped and is_call(block.start):
            raise garbled("more of a call after its end")
        block.places.append(len(self._held))
        delta = object_of(data.get("delta"))
        if delta.get("type") == "input_json_delta":
            block.pieces.append(text_of(delta.get("partial_json")))
        elif delta and is_call(block.start):
            self._is_regular = False
        if data["type"] == "content_block_stop":
            block.is_stopped, block.is_withdrawn = True, bool(data.get("incomplete"))

    def _collect(self) -> list[ToolCall]:
        calls = self._find(self._opening)
        for block in self._blocks:
            self._is_regular &= block.is_regular
            if is_call(block.start):
                is_cut = block is self._blocks[-1] and self._stop_reason == "max_tokens"
                is_whole = block.is_stopped and not (block.is_withdrawn or is_cut)
                call = call_of(block.whole())
                calls.append(call if is_whole else cut_off(call))
        return calls

    def _rewrite(self, decisions: list[Decision]) -> Iterator[bytes]:
        early = len(self._find(self._opening))
        in_blocks = {place for block in self._blocks for place in block.places}
        held = list(self._reread())
        for place, event, data in held:
            if place in in_blocks:
                if place == self._blocks[0].places[0]:
                    events = [data for _, _, data in held]
                    yield from map(typed_event, self._rewrite_blocks(events, decisions[early:]))
            elif data.get("type") == "message_start":
                self._edit(data["message"], decisions[:early])
                yield typed_event(data)
            elif data.get("type") == "message_delta" and all_blocked(decisions):
                _stop_normally(object_of(data.get("delta")))
                yield typed_event(data)
            else:
                yield event

    def _rewrite_blocks(self, events: list[Json], decisions: list[Decision]) -> Iterator[Json]:
        wholes = [block.whole() if is_call(block.start) else block.start for block in self._blocks]
        index = self._first_index
        for origin, whole in _arranged(wholes, decisions):
            block = self._blocks[origin]
            if whole is wholes[origin] and (self._is_regular or not is_call(whole)):
                yield from (events[place] | {"index": index} for place in block.places)
                index += not block.is_withdrawn
            else:
                yield from _block_events(whole, index)
                index += 1


def _is_mislabelled(data: Json) -> bool:
    kind, has_message = data.get("type"), not isinstance(data.get("message"), str | None)
    has_block = "content_block" in data
    return (has_block and kind != "content_block_start") or (
        has_message and kind != "message_start"
    )


def _arranged(blocks: list[Json], decisions: list[Decision]) -> list[tuple[int, Json]]:
    """The blocks to send, each with the position that it came from."""
    remaining = iter(decisions)
    before: list[tuple[int, Json]] = []
    after: list[tuple[int, Json]] = []
    for origin, block in enumerate(blocks):
        decision = next(remaining) if is_call(block) else AS_IT_IS
        if isinstance(decision, Block):
            # The API wants results to follow calls directly, so no notice comes after a call.
            text = notice(call_of(block), decision.reason)
            before.append((origin, {"type": "text", "text": text}))
            continue
        if decision.arguments is not None:
            block = block | {"input": decision.arguments}
        (after if after or is_call(block) else before).append((origin, block))
    return before + after


def _block_events(block: Json, index: int) -> Iterator[Json]:
    start: Json
    if is_call(block):
        given = block["input"] or {}
        text = given if isinstance(given, str) else dump(given)
        start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": text}
    else:
        start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _stop_normally(message: Json) -> None:
    if message.get("stop_reason") == "tool_use":
        message["stop_reason"] = "end_turn"
