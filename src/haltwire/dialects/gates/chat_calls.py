"""Chat completions: the calls in a message, and how a stream's fragments add up to one."""

from haltwire.dialects.gates.calls import (
    Block,
    Decision,
    ToolCall,
    cut_off,
    free_form,
    notice,
    read_call,
)
from haltwire.dialects.gates.reading import Json, dump, index_of, object_of, objects_of, text_of

CALL_FIELDS = ("tool_calls", "function_call")
_PAYLOADS = {"function": "arguments", "custom": "input"}


def has_calls(message: Json) -> bool:
    return any(map(message.get, CALL_FIELDS))


def calls_in(message: Json, finish_reason: object = None) -> list[ToolCall]:
    calls = [_read(entry) for entry in _entries(message)]
    if calls and finish_reason == "length":
        # Whole JSON shows that a call is complete. Nothing shows it of free-form input.
        if not calls[-1].arguments or _entries(message)[-1].get("custom"):
            calls[-1] = cut_off(calls[-1])
    return calls


def apply(message: Json, decisions: list[Decision]) -> str:
    """Edit or remove the message's calls, and return what to say of the removed."""
    kept, notices = [], []
    legacy = message.pop("function_call", None)
    entries = _entries(message | {"function_call": legacy})
    for entry, decision in zip(entries, decisions, strict=True):
        if isinstance(decision, Block):
            notices.append(notice(_read(entry), decision.reason))
            continue
        if decision.arguments is not None and entry.get("custom"):
            entry["custom"]["input"] = decision.arguments.get("input", "")
        elif decision.arguments is not None:
            function = object_of(entry.get("function"))
            entry["function"] = function | {"arguments": dump(decision.arguments)}
        if legacy and entry is entries[-1]:
            message["function_call"] = entry["function"]
        else:
            kept.append(entry)
    message["tool_calls"] = kept
    if not kept:  # The API refuses an empty list when the message is sent back.
        del message["tool_calls"]
    return "\n\n".join(notices)


def _entries(message: Json) -> list[Json]:
    legacy = message.get("function_call")
    return objects_of(message.get("tool_calls")) + ([{"function": legacy}] if legacy else [])


def _read(entry: Json) -> ToolCall:
    function, custom = object_of(entry.get("function")), object_of(entry.get("custom"))
    arguments = free_form(custom.get("input")) if custom else function.get("arguments")
    call = read_call(entry.get("id"), (custom or function).get("name"), arguments)
    return cut_off(call) if function and custom else call


class _Draft:
    def __init__(self) -> None:
        self.entry: Json = {}
        self._pieces: dict[str, list[str]] = {}

    def add(self, fragment: Json) -> bool:
        """False if clients differ on what the fragment means."""
        is_regular = not (fragment.get("id") and self.entry.get("id"))
        for key, value in fragment.items():
            if key in _PAYLOADS and value:
                is_regular &= self._add_payload(key, object_of(value))
            elif value and key != "index":
                self.entry[key] = value
        return is_regular

    def _add_payload(self, key: str, part: Json) -> bool:
        so_far = self.entry.setdefault(key, {})
        known, name = so_far.get("name", ""), text_of(part.get("name"))
        so_far |= part | {"name": known if name == known else known + name}
        piece = part.get(_PAYLOADS[key])
        is_text = isinstance(piece, str | None)
        self._pieces.setdefault(key, []).append(text_of(piece) if is_text else dump(piece))
        return is_text and not (known and name)

    def whole(self) -> Json:
        return self.entry | {
            key: self.entry[key] | {_PAYLOADS[key]: "".join(pieces)}
            for key, pieces in self._pieces.items()
        }


class Fragments:
    """The calls of one streamed choice."""

    def __init__(self) -> None:
        self.is_regular = True
        self.finish_reason: object = None
        self._drafts: list[_Draft] = []
        self._latest: dict[int | None, _Draft] = {}
        self._by_id: dict[tuple[int | None, str], _Draft] = {}
        self._legacy = _Draft()

    def add(self, delta: Json) -> None:
        for fragment in objects_of(delta.get("tool_calls")):
            is_regular = self._draft_for(fragment).add(fragment)
            self.is_regular &= is_regular
        if legacy := delta.get("function_call"):
            self.is_regular &= self._legacy.add({"function": legacy})

    def message(self) -> Json:
        return {
            "tool_calls": [draft.whole() for draft in self._drafts],
            "function_call": self._legacy.whole().get("function"),
        }

    def _draft_for(self, fragment: Json) -> _Draft:
        """Some servers leave `index` out, and some give every call the same one."""
        index, id = index_of(fragment.get("index")), text_of(fragment.get("id"))
        latest = self._latest.get(index)
        is_named = object_of(fragment.get("function") or fragment.get("custom")).get("name")
        if (index, id) in self._by_id:
            draft = self._by_id[index, id]
        elif latest and not (is_named and (index is None or (id and latest.entry.get("id")))):
            draft = latest
        else:
            self.is_regular &= index == len(self._drafts)
            self._drafts.append(draft := _Draft())
        self._latest[index] = self._latest[None] = draft
        if id:
            self._by_id[index, id] = draft
        self.is_regular &= index is not None
        return draft
