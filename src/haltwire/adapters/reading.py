"""A framework's messages, described for a hold and then rebuilt with what policy has masked.

An adapter writes one function that copies its messages, passing each text through a `Reading`:

```python
reading = Reading()
copy(messages, reading)
async with gate.model_call(reading.hold(model), base_url) as call:
    if call.is_edited:
        messages = copy(messages, Reading(call.texts))
```

One walk serves both ways, so a text cannot be put back in another's place.
"""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import partial
from typing import Any, Literal, TypeVar

from msgspec import DecodeError, json

from haltwire.wire.gate import Hold, Returned, Said

Item = TypeVar("Item")
Role = Literal["system", "user", "assistant"]

_IMAGES = ("image", "image_url", "input_image", "computer_screenshot")
_FILES = ("file", "input_file", "document", "audio", "input_audio", "video", "media")


class Reading:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.parts: list[Said | Returned] = []
        self.extra: list[object] = []
        """Whatever else is billed as input, and is sent as it is."""
        self.images = 0
        self.opaque = False
        self.long_cache = False
        self._texts = iter(texts)
        self._calls: dict[object, tuple[str, dict[str, Any]]] = {}

    def said(self, text: str, role: Role = "user") -> str:
        self.parts.append(Said(text, role))
        return next(self._texts, text)

    def called(self, call_id: object, tool: str, arguments: object) -> None:
        """Its arguments are counted with its result, or by themselves if it has none."""
        if earlier := self._calls.get(call_id):
            self.extra.append(earlier)
        self._calls[call_id] = tool, arguments_in(arguments)

    def returned(self, text: str, call_id: object, tool: str = "") -> str:
        return self.result_of(call_id, tool)(text)

    def result_of(self, call_id: object, tool: str = "") -> Callable[[str], str]:
        """For a result that has any number of texts."""
        name, arguments = self._calls.get(call_id, (tool or "unknown", {}))

        def read(text: str) -> str:
            self._calls.pop(call_id, None)
            self.parts.append(Returned(text, name, arguments))
            return next(self._texts, text)

        return read

    def speech_of(self, role: Role) -> Callable[[str], str]:
        return partial(self.said, role=role)

    def content(self, content: Any, read: Callable[[str], str]) -> Any:
        """A text, or blocks as OpenAI, Anthropic and LangChain write them."""
        if isinstance(content, str):
            return read(content)
        if isinstance(content, list | tuple):
            return [self.content(block, read) for block in content]
        if not isinstance(content, Mapping):
            self.extra.append(content)
            return content
        self.long_cache |= (content.get("cache_control") or {}).get("ttl") == "1h"
        kind = content.get("type")
        if isinstance(content.get("text"), str):
            return {**content, "text": read(content["text"])}
        if kind == "tool_result":
            read = self.result_of(content.get("tool_use_id"))
            return {**content, "content": self.content(content.get("content", ""), read)}
        if kind == "tool_use":
            self.called(content.get("id"), content.get("name", ""), content.get("input"))
        elif kind in _IMAGES:
            self.images += 1
        elif kind in _FILES:
            self.opaque = True
        else:
            self.extra.append(content)
        return content

    def shapes(self, *given: Any) -> None:
        """What the reply must look like: each a Pydantic class, a schema or nothing."""
        for shape in filter(None, given):
            is_class = hasattr(shape, "model_json_schema")
            self.extra.append(shape.model_json_schema() if is_class else shape)

    def hold(self, model: str, **more: Any) -> Hold:
        """`more` are other fields of `Hold`."""
        return Hold(
            model=model,
            parts=self.parts,
            extra=[*self.extra, *self._calls.values()],
            images=self.images,
            opaque=self.opaque,
            long_cache=self.long_cache,
            **more,
        )


def edited(item: Item, name: str, value: object) -> Item:
    """A copy with that field, unless nothing changes, as on a walk that only reads."""
    if getattr(item, name) != value:
        setattr(item := copy(item), name, value)
    return item


def arguments_in(given: object) -> dict[str, Any]:
    """A tool call's arguments by name. What is no JSON object is named `input`."""
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, str):
        try:
            return json.decode(given or "{}", type=dict[str, Any])
        except (DecodeError, UnicodeError, RecursionError):
            pass
    return {} if given is None else {"input": given}
