"""In the bodies here, MASKED must be masked and KEPT must not, though both are addresses."""

import json
import random

import pytest

from haltwire.dialects import DIALECTS, Chat, Embeddings, Messages, Responses
from haltwire.dialects.redacting import prompt_text, redact_json, redact_mcp_result, redact_request
from haltwire.dialects.redacting_parts import Cut
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Detector, Redactor, redactor_for
from haltwire.kernel.scanner import BUILT_IN
from haltwire.runtime.masking import Masker

ALL = Redactor(map(Detector, BUILT_IN))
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


@pytest.mark.parametrize("dialect", [Chat, Messages, Responses])
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")], ids=["tight", "spaced"])
async def test_a_growing_conversation_is_masked_in_parts_as_it_would_be_whole(dialect, separators):
    masker, field, chance = Masker(), dialect.conversation_field, random.Random(1)
    request, turns = {"model": KEPT, **BODIES[dialect], MASKED: 1}, []

    for _ in range(12):
        turns += chance.sample(request[field], 2)
        turns.append({"role": "user", "content": "words " * chance.choice([9, 900, 3000])})
        body = json.dumps({**request, field: turns}, separators=separators).encode()
        for detectors in (frozenset({Detector("email")}), frozenset({Detector("iban")})):
            whole, counts = redact_request(dialect, body, redactor_for(detectors))
            in_parts, counted = await masker.masked(dialect, body, detectors, "key")

            assert (json.loads(in_parts), counted) == (json.loads(whole), counts)
            assert (in_parts is body) == (not counts)
    assert len(Cut(dialect, body).parts) > 5


@pytest.mark.parametrize("spare_quotes", ["", r'"\u0022\u0022\u0022\u0022":1,'])
@pytest.mark.parametrize("twice", ['"messages":["%s"],', '"system":"%s","system":1,'])
async def test_in_a_long_request_a_repeated_key_hides_nothing(twice, spare_quotes):
    body = chat(json.dumps("words " * 5000), spare_quotes + twice % MASKED)

    redacted, _ = await Masker().masked(Messages, body, frozenset({Detector("email")}), "key")

    assert json.loads(redacted) == json.loads(body) and MASKED.encode() not in redacted


@pytest.mark.parametrize("dialect", DIALECTS)
def test_all_text_is_masked_and_nothing_else(dialect):
    body = json.dumps({"model": KEPT, **BODIES[dialect], "future": LOOKALIKE})

    redacted, counts = redact_request(dialect, body.encode(), ALL)

    assert json.loads(redacted) == json.loads(body.replace(MASKED, "[EMAIL]"))
    assert counts == {"email": body.count(MASKED)}
    assert redact_request(dialect, redacted, ALL) == (redacted, {})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_rules_see_all_the_text_that_is_masked(dialect):
    body = json.dumps(BODIES[dialect])

    assert prompt_text(dialect, body.encode()).count(MASKED) == body.count(MASKED)


def test_the_prompt_has_signed_thinking_and_no_settings():
    content = [typed("thinking", thinking="plan", signature="s"), IMAGE, typed("text", text="hi")]
    body = {
        "model": "m",
        "system": "be\nbrief",
        "metadata": {"team": "a"},
        "messages": [{"role": "assistant", "content": content}],
    }

    assert prompt_text(Messages, json.dumps(body).encode()) == "be\nbrief\nplan\nhi"


def test_k16a_the_line_break_the_quotes_and_the_seed_survive():
    seed = '"seed":4111111111111111,'

    redacted, _ = redact_request(Chat, chat(r'"to:\nuser@example.com \"now\""', seed), ALL)

    assert redacted == chat(r'"to:\n[EMAIL] \"now\""', seed)


def test_k16b_a_signature_is_unchanged():
    block = '{"type":"thinking","thinking":"plan","signature":"Ab/4111111111111111/Cd=="}'

    redacted, _ = redact_request(Messages, chat(f'[{block},"4111111111111111"]'), ALL)

    assert redacted == chat(f'[{block},"[CARD]"]')


def test_a_body_with_nothing_to_mask_is_the_same_bytes():
    body = b' {\r\n"model" : "m", "input":\t"caf\\u00e9 \\u0022", "n": 1.0 }\n'

    assert redact_request(Responses, body, ALL)[0] is body


@pytest.mark.parametrize("number", ["1.10", "1E+400", "-0", "-0.0", "9" * 30, "9" * 5000], ids=len)
def test_a_number_keeps_its_spelling(number):
    def body(text):
        call = {"function": {"arguments": f'[{number},"{text}"]'}}
        calls = json.dumps([call], separators=(",", ":"))
        return f'{{"n":{number},"messages":[{{"tool_calls":{calls}}}]}}'.encode()

    assert redact_request(Chat, body(MASKED), ALL)[0] == body("[EMAIL]")


@pytest.mark.parametrize(
    "body",
    [
        chat(r'"ann\u0040ex\u0061mple.com"'),
        chat(json.dumps(r'{"to": "ann\u0040example.com"}')),
        chat(f'"{MASKED}","content":"hi"'),
        chat(f'{{"{MASKED}":1}}'),
        chat(rf'null,"function_call":{{"arguments":"\"\u0000{MASKED} \"\u0000"}}'),
        chat(f'"hi", "cont\\u0065nt"\r\n:\t"{MASKED}"'),
        chat(f'"{MASKED}","content":"' + r"\u0022" * 4 + '"'),
        chat('"hi"', f'"messages":[{{"content":"{MASKED}"}}],'),
        chat(f'[{{"type":"text","image_url":"{MASKED}","type":"image_url","image_url":""}}]'),
        chat(rf'null,"function_call":{{"arguments":"{{\"a\":\"{MASKED}\",\"a\":1}}"}}'),
    ],
)
def test_no_spelling_lets_an_address_through(body):
    redacted, _ = redact_request(Chat, body, ALL)

    assert b"ann" not in redacted
    assert Chat(redacted).model == "m"


def test_a_broad_pattern_leaves_the_structure_valid():
    redactor = Redactor([Detector("word", "user|text|tool_use|read|hi")])
    blocks = '[{"type":"text","text":"%s"},{"type":"tool_use","id":"hi","name":"read"}]'

    assert redact_request(Messages, chat(blocks % "hi"), redactor)[0] == chat(blocks % "[WORD]")


def test_a_growing_conversation_keeps_its_prefix():
    first = [{"role": "user", "content": MASKED}]
    short, long = (
        redact_request(Chat, json.dumps({"messages": messages}).encode(), ALL)[0]
        for messages in (first, [*first, {"role": "user", "content": KEPT}])
    )

    assert long.startswith(short.removesuffix(b"]}"))


def test_tool_arguments_have_no_exemptions():
    assert redact_json(ARGUMENTS.encode(), ALL)[0].decode() == ARGUMENTS.replace(MASKED, "[EMAIL]")


def test_an_mcp_result_keeps_its_media_and_half_an_emoji():
    result = json.dumps(
        {
            "content": [
                typed("text", text=f"{MASKED} \ud83d", data=MASKED),
                typed("image", data=KEPT),
                typed("audio", data=KEPT),
                typed("resource", resource={"blob": KEPT, "text": MASKED}),
            ],
            "structuredContent": {"content": [typed("image", data=MASKED)]},
            "requestState": KEPT,
        }
    )

    redacted, _ = redact_mcp_result(result.encode(), ALL)

    assert json.loads(redacted) == json.loads(result.replace(MASKED, "[EMAIL]"))


@pytest.mark.parametrize("body", [b"", b'{"a":', b'"\xff"', b"[" * 5000 + b"]" * 5000], ids=len)
def test_a_body_that_cannot_be_read_is_refused(body):
    with pytest.raises(Refused, match="JSON"):
        redact_request(Chat, body, ALL)
    with pytest.raises(Refused, match="JSON"):
        prompt_text(Chat, body)
