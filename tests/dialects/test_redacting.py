"""Which strings of a body are masked, and what becomes of the rest."""

import json

import pytest

from haltwire.dialects import DIALECTS, Chat, Messages, Responses
from haltwire.dialects.redacting import prompt_text, redact_json, redact_mcp_result, redact_request
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Detector, Redactor
from haltwire.kernel.scanner import BUILT_IN
from tests.support.redacting import ARGUMENTS, BODIES, IMAGE, KEPT, LOOKALIKE, MASKED, chat, typed

ALL = Redactor(map(Detector, BUILT_IN))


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


@pytest.mark.parametrize(
    "around",
    [b'"%b', b'{"%b":', b'"%b\xff"', b'"\xff%.0b"', b"[" * 5000 + b'"%b"' + b"]" * 5000],
    ids=len,
)
def test_a_body_that_cannot_be_read_is_refused(around):
    body = around % MASKED.encode()

    with pytest.raises(Refused, match="JSON"):
        redact_request(Chat, body, ALL)
    with pytest.raises(Refused, match="JSON"):
        prompt_text(Chat, body)
