"""JSON is searched as it is written, and what is passed over must have nothing to mask."""

import json
import random

import pytest

from haltwire.kernel.redaction import Detector, Redactor, mask_secrets, may_hold_secrets
from haltwire.kernel.scanner import BUILT_IN
from tests.kernel.test_detectors import ALL, CASES, KEY_LINES

EXAMPLES = [(name, marked.replace("«", "").replace("»", "")) for name, marked in CASES]
ESCAPED = '"\\\b\f\n\r\t'
LABELLED = [
    {"password": "correct horse"},
    {"db": [{"X-Api-Key": ["swordfish"]}]},
    {"first\nhomePhone": "415550132"},
    {"name": "DB_PASSWORD", "value": "x"},
    {"value": "078051120", "key": "SSN"},
    {"to\u212aen": "a1b2c3d4", "pa\u017f\u017fword": "x", "secret": "x"},
]


def spellings(value):
    """As a client may write it, and as it may then stand in a string."""
    for ensure_ascii, indent in ((False, None), (True, None), (False, 1)):
        once = json.dumps(value, ensure_ascii=ensure_ascii, indent=indent)
        for text in (once, once.replace("/", "\\/")):
            yield text.encode()
            yield json.dumps(text, ensure_ascii=False).encode()


def is_always_decoded(redactor, value):
    documents = list(spellings(value))
    return redactor.worth_decoding(documents) == list(range(len(documents)))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_match_is_found_beside_any_escape(name):
    redactor = Redactor([Detector(name)])
    # Each stretch of each example, so that no other match in it is found instead.
    examples = [example.split(" ") for kind, example in EXAMPLES if kind == name]
    stretches = {
        " ".join(words[start:end])
        for words in examples
        for end in range(len(words) + 1)
        for start in range(max(end - 6, 0), end)
    }
    texts = [f"a{each}{text}{each}a" for text in sorted(stretches) for each in ESCAPED]

    masked = [texts[index] for index in redactor.changed(texts)]

    assert len(masked) > 40
    assert [text for text in masked if not is_always_decoded(redactor, text)] == []


@pytest.mark.parametrize(
    "value", [*LABELLED, "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES])]
)
def test_so_is_a_value_that_its_key_gives_away_and_a_key_of_many_lines(value):
    assert ALL.value(value) != value
    assert is_always_decoded(ALL, value)


def test_whatever_is_masked_in_a_jumble_is_worth_decoding():
    chance = random.Random(0)
    pieces = [
        *("password", "token", "phone", "Tel", "SSN", "authorization", "auth", "_KEY", "curl -u "),
        *("hunter22", "basic", "415550132", "q7Zk2Lm9Xw4Rt8Bn", "10.1.2.3", "078-05-1120", "sk-"),
        *('"', '\\"', "'", ": ", ":", "=", " ", "]", "\\n", *ESCAPED),
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(2, 6))) for _ in range(30_000)]

    masked = [texts[index] for index in ALL.changed(texts)]
    shown = [text for text, new in zip(texts, mask_secrets(texts), strict=True) if new != text]

    assert len(masked) > 1000 and len(shown) > 20
    assert [text for text in masked if not is_always_decoded(ALL, text)] == []
    assert all(may_hold_secrets(document) for text in shown for document in spellings(text))


def test_plain_words_and_code_are_passed_over():
    texts = ['say "hi"\n\tnow', "ann@example.com", "x = tokens[0]  # größe, 2027-01-02"]
    documents = [json.dumps({"text": text}, ensure_ascii=False).encode() for text in texts]

    assert ALL.worth_decoding(documents) == [1]
    assert not any(map(may_hold_secrets, documents))


@pytest.mark.parametrize(
    ("pattern", "decoded"),
    [
        (r"(?i)\be-?[0-9]\b", [0]),
        (r"^E\d$", [0, 1]),
        (r"E.", [0, 1]),
        (r"E[[:digit:]]", [0, 1]),
        (r"\QE1\E", [0, 1]),
    ],
)
def test_a_users_pattern_sifts_too_if_it_is_plain(pattern, decoded):
    redactor = Redactor([Detector("email"), Detector("staff", pattern)])

    assert redactor.worth_decoding([b'"E1"', b'"F2"']) == decoded


def test_what_is_not_utf8_is_left_to_the_decoder():
    assert ALL.worth_decoding(['"rené@example.com"'.encode("latin-1")]) == [0]


def test_whatever_a_users_pattern_masks_is_worth_decoding():
    chance, count = random.Random(0), 0
    syntax = [
        *(
            "a",
            "n",
            "1",
            '"',
            "\n",
            "\t",
            ".",
            "^",
            "$",
            "]",
            "-",
            "{",
            "é",
            "(?i)",
            "(?s)",
            "(?m)",
        ),
        *(
            r"\b",
            r"\B",
            r"\A",
            r"\z",
            r"\s",
            r"\S",
            r"\W",
            r"\D",
            r"\n",
            r"\\",
            r"\"",
            r"\.",
            r"\$",
        ),
        *(
            r"\x22",
            r"\x{5c}",
            r"\012",
            r"\pP",
            r"\p{Cc}",
            r"\PL",
            "[^a]",
            '[]"]',
            r"[\]\\]",
            "[!-#]",
        ),
        *("[$^]", "*", "+", "?", "{2}", "|", r"(?:\s|a)", r"(?P<x>\ba)"),
    ]
    texts = [
        "".join(chance.choices(f"anA1 .é{ESCAPED}", k=chance.randint(1, 4))) for _ in range(150)
    ]

    for _ in range(600):
        pattern = "".join(
            chance.choices([*syntax, *[r"\b", "a", r"\w"] * 9], k=chance.randint(1, 4))
        )
        try:
            redactor = Redactor([Detector("own", pattern)])
        except ValueError:
            continue
        masked = [texts[index] for index in redactor.changed(texts)]
        count += len(masked)
        assert [text for text in masked if not is_always_decoded(redactor, text)] == [], pattern
    assert count > 3000
