"""Where each wire format keeps things that are not text for a model. All the rest is text.

A layout maps an object's fields to what they hold: one of the kinds below, or another layout.
`NAME:TYPE` adds to layout `NAME` for objects of that `type`. A layout applies to each item of a
list, and a string in its place is text. A field that is not listed is text at any depth, so no
exemption reaches into a tool's input, and a field that a provider adds later is covered.
"""

from collections.abc import Mapping

TEXT = "<text>"
JSON_TEXT = "<JSON in a string>"
KEEP = "<keep>"
NAME = "<name>"
"""Kept if it is spelled as names are."""
UNREAD = "<unread>"
"""Masked, though no model reads it."""
SIGNED = "<signed>"
"""Text that is kept if a signature stands beside it."""

SIGNATURES = ("signature", "fingerprint")


def _all(kind: str, fields: str) -> dict[str, str]:
    return dict.fromkeys(fields.split(), kind)


_TYPED = {"type": NAME, **_all(KEEP, "cache_control prompt_cache_breakpoint")}
_REQUEST = {
    **_all(KEEP, "model user safety_identifier prompt_cache_key prompt_cache_retention"),
    **_all(KEEP, "prompt_cache_options service_tier stream_options cache_control"),
    **_all(UNREAD, "stop stop_sequences client_metadata"),
    "metadata": "metadata",
    "tools": "tool",
    "tool_choice": KEEP,
}
_CALL = {**_TYPED, **_all(NAME, "name namespace server_name server_label toolset_name")}
_MEDIA = {
    "text": {"text": TEXT},
    "image": {"source": "source", "transformations": KEEP},
    "document": {"source": "source"},
    "image_url": {"image_url": KEEP},
    "video_url": {"video_url": KEEP},
    "audio_url": {"audio_url": KEEP},
    "input_text": {"text": TEXT},
    "output_text": {"text": TEXT, "annotations": "annotation", "logprobs": UNREAD},
    "input_image": _all(KEEP, "image_url file_id detail"),
    "computer_screenshot": _all(KEEP, "image_url file_id detail"),
    "input_audio": _all(KEEP, "input_audio audio_url file_id format"),
    "input_file": _all(KEEP, "file_data file_id file_url detail"),
    "file": {"file": "file"},
    "tool_reference": _all(NAME, "tool_name name"),
}
_THINKING = {
    "thinking": {"thinking": SIGNED, "signature": KEEP},
    "redacted_thinking": {"data": KEEP},
}


def _typed(
    name: str, common: Mapping[str, str], types: Mapping[str, Mapping[str, str]]
) -> dict[str, Mapping[str, str]]:
    return {name: common} | {f"{name}:{kind}": {**common, **more} for kind, more in types.items()}


LAYOUTS: Mapping[str, Mapping[str, str]] = {
    # Shared by the model formats.
    "metadata": {"user_id": KEEP, "*": UNREAD},
    "format": {**_CALL, "json_schema": "format", "format": "format", "verbosity": NAME},
    "file": _all(KEEP, "file_data file_id"),
    "annotation": {**_TYPED, **_all(KEEP, "file_id container_id encrypted_index")},
    **_typed("part", {**_TYPED, "citations": "annotation"}, _MEDIA),
    **_typed(
        "source",
        {**_TYPED, "media_type": KEEP},
        {
            "base64": {"data": KEEP},
            "url": {"url": KEEP},
            "file": {"file_id": KEEP},
            "text": {"data": TEXT},
            "content": {"content": "part"},
        },
    ),
    **_typed(
        "tool",
        {
            **_CALL,
            **_all(TEXT, "description parameters input_schema"),
            **_all("tool", "function custom tools definition"),
            **_all(KEEP, "allowed_callers allowed_domains blocked_domains mcp_server_name"),
        },
        {
            "mcp": _all(KEEP, "server_url authorization headers connector_id tunnel_id")
            | _all(KEEP, "allowed_tools require_approval"),
            "mcp_toolset": _all(KEEP, "configs default_config"),
            "file_search": {"vector_store_ids": KEEP},
            "code_interpreter": {"container": KEEP},
            "shell": {"environment": "environment"},
            "image_generation": _all(KEEP, "input_image_mask model"),
        },
    ),
    "environment": {
        **_TYPED,
        **_all(KEEP, "container_id file_ids network_policy memory_limit"),
        "skills": "skill",
    },
    "skill": {**_CALL, "source": "source", **_all(KEEP, "skill_id version")},
    "/v1/embeddings": {**_REQUEST, "input": TEXT, "encoding_format": KEEP},
    # Chat completions.
    "/v1/chat/completions": {
        **_REQUEST,
        **_all(KEEP, "audio modalities reasoning_effort verbosity function_call"),
        "messages": "message",
        "functions": "tool",
        "prediction": "message",
        "response_format": "format",
    },
    "message": {
        **_TYPED,
        **_all(NAME, "role name"),
        **_all(KEEP, "tool_call_id"),
        **_all("call", "tool_calls function_call"),
        **_all("thought", "reasoning_details thinking_blocks"),
        "content": "part",
        "audio": "audio",
        "extra_content": "extra",
    },
    "audio": _all(KEEP, "id data"),
    "call": {
        **_CALL,
        **_all("call", "function custom"),
        "id": KEEP,
        "arguments": JSON_TEXT,
        "input": TEXT,
        "extra_content": "extra",
    },
    "extra": {"google": "extra", "thought_signature": KEEP},
    **_typed(
        "thought",
        {**_TYPED, **_all(KEEP, "id format")},
        {
            **_THINKING,
            "reasoning.text": {"text": SIGNED, "signature": KEEP},
            "reasoning.encrypted": {"data": KEEP},
        },
    ),
    # Responses.
    "/v1/responses": {
        **_REQUEST,
        **_all(KEEP, "previous_response_id conversation include reasoning truncation"),
        "instructions": "item",
        "input": "item",
        "prompt": "template",
        "text": "format",
    },
    "template": {**_all(KEEP, "id version"), "variables": "variables"},
    "variables": {"*": "part"},
    **_typed(
        "item",
        {
            **_CALL,
            **_all(NAME, "role status phase"),
            **_all(KEEP, "id call_id caller container_id approval_request_id file_id"),
            **_all("part", "content output summary"),
            "encrypted_content": KEEP,
            "arguments": JSON_TEXT,
            "tools": "tool",
        },
        {
            "image_generation_call": {"result": KEEP},
            "code_interpreter_call": {"outputs": "artifact"},
            "program": {"code": SIGNED, "fingerprint": KEEP},
        },
    ),
    **_typed("artifact", _TYPED, {"image": {"url": KEEP}}),
    # Messages.
    "/v1/messages": {
        **_REQUEST,
        **_all(KEEP, "thinking container inference_geo speed"),
        **_all("format", "output_config output_format"),
        "system": "part",
        "messages": "turn",
        "mcp_servers": "server",
    },
    "server": {**_CALL, **_all(KEEP, "url authorization_token tool_configuration")},
    "turn": {"role": NAME, "content": "block"},
    **_typed(
        "block",
        {
            **_CALL,
            **_all(KEEP, "id tool_use_id caller file_id"),
            "input": TEXT,
            "content": "result",
            "citations": "annotation",
            **_all("tool", "tool tools"),
        },
        {
            **_MEDIA,
            **_THINKING,
            **{kind: {"content": "part"} for kind in ("tool_result", "mcp_tool_result")},
            "compaction": {"content": SIGNED, **_all(KEEP, "signature encrypted_content")},
        },
    ),
    **_typed(
        "result",
        {
            **_TYPED,
            **_all(KEEP, "file_id encrypted_content encrypted_stdout"),
            "content": "result",
            "tool_references": "part",
        },
        _MEDIA,
    ),
    # The Model Context Protocol.
    "mcp": {
        **_all(KEEP, "requestState resultType nextCursor"),
        "content": "mcp block",
        "contents": "mcp resource",
        "messages": "mcp message",
        "task": "mcp task",
    },
    "mcp message": {"role": NAME, "content": "mcp block"},
    "mcp task": {"statusMessage": TEXT, "*": KEEP},
    "mcp resource": _all(KEEP, "blob mimeType"),
    **_typed(
        "mcp block",
        {"type": NAME, "mimeType": KEEP},
        {
            "image": {"data": KEEP},
            "audio": {"data": KEEP},
            "blob": _all(KEEP, "data blob"),
            "resource": {"resource": "mcp resource"},
        },
    ),
}
"""A request's layout is named for its path. `*` stands for every field that is not listed."""
