"""A request in each format. MASKED must be masked and KEPT must not, though both are addresses."""

import json

from haltwire.dialects import Chat, Embeddings, Messages, Responses

MASKED, KEPT = "ann@example.com", "kept@example.com"

LOOKALIKE = {
    **dict.fromkeys(("signature", "data", "id", "name", "model", "url", MASKED), MASKED),
    "content": [{"type": "thinking", "thinking": MASKED, "signature": MASKED}],
    "image": {"type": "image", "source": {"type": "base64", "data": MASKED}},
}
ARGUMENTS = json.dumps(LOOKALIKE, separators=(",", ":"))
SCHEMA = {"type": "object", "properties": {"id": {"description": MASKED, "enum": [MASKED]}}}


def typed(kind, **fields):
    return {"type": kind, **fields}


TEXT = typed("text", text=MASKED)
IMAGE = typed("image", source=typed("base64", media_type="image/png", data=KEPT))
BODIES = {
    Chat: {
        "messages": [
            {"role": "system", "content": MASKED, "name": MASKED},
            {
                "role": "user",
                "content": [
                    TEXT,
                    typed("image_url", image_url={"url": KEPT}),
                    typed("input_audio", input_audio={"data": KEPT}),
                    typed("file", file={"file_data": KEPT, "filename": MASKED}),
                    typed("future", data=MASKED),
                ],
            },
            {
                "role": "assistant",
                "reasoning_content": MASKED,
                "reasoning_details": [typed("reasoning.text", text=KEPT, signature=KEPT)],
                "tool_calls": [
                    typed("function", id=KEPT, function={"name": "f", "arguments": ARGUMENTS}),
                    typed("function", extra_content={"google": {"thought_signature": KEPT}}),
                    typed("function", function={"arguments": '{"cut": "' + MASKED}),
                    typed("function", function={"arguments": LOOKALIKE}),
                    typed("custom", custom={"name": "f", "input": MASKED}),
                ],
            },
            {"role": "tool", "tool_call_id": KEPT, "content": ARGUMENTS},
            {"role": "tool", "content": LOOKALIKE},
        ],
        "tools": [typed("function", function={"description": MASKED, "parameters": SCHEMA})],
        "prediction": typed("content", content=[TEXT]),
        "response_format": typed("json_schema", json_schema={"name": "n", "schema": SCHEMA}),
    },
    Responses: {
        "instructions": MASKED,
        "previous_response_id": KEPT,
        "prompt": {
            "id": KEPT,
            "variables": {"id": MASKED, "photo": typed("input_image", image_url=KEPT)},
        },
        "input": [
            {"role": "user", "content": [typed("input_file", file_url=KEPT, filename=MASKED)]},
            typed(
                "reasoning", encrypted_content=KEPT, summary=[typed("summary_text", text=MASKED)]
            ),
            typed("function_call", call_id=KEPT, arguments=ARGUMENTS),
            typed("function_call_output", output=[typed("input_text", text=MASKED)]),
            typed("function_call_output", output=LOOKALIKE),
            typed("computer_call_output", output=typed("computer_screenshot", image_url=KEPT)),
            typed("shell_call", action={"commands": [MASKED]}),
            typed("image_generation_call", result=KEPT, revised_prompt=MASKED),
            typed("program_output", result=MASKED),
        ],
        "tools": [
            typed("function", description=MASKED, parameters=SCHEMA),
            typed("mcp", authorization=KEPT, headers={"X": KEPT}, server_description=MASKED),
        ],
    },
    Messages: {
        "system": [TEXT],
        "metadata": {"user_id": KEPT},
        "mcp_servers": [typed("url", url=KEPT, authorization_token=KEPT)],
        "messages": [
            {
                "role": "assistant",
                "content": [
                    typed("thinking", thinking=KEPT, signature=KEPT),
                    typed("thinking", thinking=MASKED, signature=""),
                    typed("redacted_thinking", data=KEPT),
                    typed("tool_use", id=KEPT, name="f", input=LOOKALIKE),
                    typed(
                        "web_search_tool_result",
                        content=[typed("web_search_result", title=MASKED, encrypted_content=KEPT)],
                    ),
                ],
            },
            {
                "role": "user",
                "content": [
                    IMAGE,
                    typed("tool_result", tool_use_id=KEPT, content=[TEXT, IMAGE]),
                    typed("tool_result", content=LOOKALIKE),
                    typed("document", title=MASKED, source=typed("text", data=MASKED)),
                    typed("document", source=typed("content", content=[TEXT, IMAGE])),
                    typed("document", source=typed("url", url=KEPT)),
                    typed("search_result", source=MASKED, content=[TEXT]),
                ],
            },
        ],
        "tools": [{"description": MASKED, "input_schema": SCHEMA, "input_examples": [LOOKALIKE]}],
    },
    Embeddings: {"input": [MASKED, [4111111111111111]], "user": KEPT},
}


def chat(content, extra=""):
    return f'{{"model":"m",{extra}"messages":[{{"role":"user","content":{content}}}]}}'.encode()
