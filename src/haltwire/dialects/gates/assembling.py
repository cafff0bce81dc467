"""A streamed Anthropic message as a plain one. Claude Code retries a stream that way."""

from contextlib import suppress

from haltwire.dialects.gates.reading import (
    Json,
    data_of,
    decode,
    dump,
    garbled,
    index_of,
    object_of,
    objects_of,
    refusing_depth,
    split_events,
    text_of,
)

_TEXT_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
    "compaction_delta": "content",
}


@refusing_depth()
def assemble_message(events: bytes) -> bytes:
    message: Json = {}
    blocks: dict[int | None, Json] = {}
    texts: dict[tuple[int | None, str], list[str]] = {}
    for event in split_events(events):
        data = decode(text) if (text := data_of(event)) else {}
        index, delta = index_of(data.get("index")), object_of(data.get("delta"))
        match data.get("type"):
            case "message_start":
                message = object_of(data.get("message"))
            case "content_block_start":
                blocks[index] = object_of(data.get("content_block"))
            case "content_block_delta" if field := _TEXT_FIELDS.get(text_of(delta.get("type"))):
                texts.setdefault((index, field), []).append(text_of(delta.get(field)))
            case "content_block_delta" if "citation" in delta and index in blocks:
                blocks[index]["citations"] = [
                    *objects_of(blocks[index].get("citations")),
                    delta["citation"],
                ]
            case "message_delta":
                late = {k: v for k, v in object_of(data.get("usage")).items() if v is not None}
                message |= delta | {"usage": object_of(message.get("usage")) | late}
            case "error":
                raise garbled("an error in it")
    for (index, field), parts in texts.items():
        with suppress(KeyError):
            block, joined = blocks[index], "".join(parts)
            if field != "partial_json":
                block[field] = text_of(block.get(field)) + joined
            elif joined.strip():
                block["input"] = decode(joined.encode(errors="replace"))
    content = [*objects_of(message.get("content")), *blocks.values()]
    return dump(message | {"content": content}).encode()
