import json
import random
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest

from haltwire.kernel.redaction import Detector, Redactor

NAMES = ("email", "card", "phone", "iban", "ssn", "ip", "secret")
ALL = Redactor(map(Detector, NAMES))


def test_each_kind_is_masked_and_counted():
    counts = Counter()
    text = (
        "ann@example.com, 4111 1111 1111 1111, +44 20 7946 0958, DE89 3704 0044 0532 0130 00, "
        "078-05-1120, 203.0.113.9, 2001:db8::1, password=hunter2"
    )

    assert ALL.text(text, counts) == (
        "[EMAIL], [CARD], [PHONE], [IBAN], [SSN], [IP], [IP], password=[SECRET]"
    )
    assert counts == Counter([*NAMES, "ip"])


def test_keys_that_become_equal_keep_their_entries_and_numbers_stay():
    value = {"a@example.com": 4111111111111111, "b@example.com": [Decimal("1.10")], "[EMAIL]": None}

    assert ALL.value(value) == {
        "[EMAIL] 2": 4111111111111111,
        "[EMAIL] 3": [Decimal("1.10")],
        "[EMAIL]": None,
    }


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        (Detector("emial"), "no built-in detector named 'emial'"),
        (Detector("staff", "(a"), "missing \\)"),
        (Detector("staff", "(?<=a)b"), "no lookaround"),
        (Detector("staff", "a*"), "empty string"),
        (Detector("staff", r"\b\d*"), "empty string"),
        (Detector("staff", r"a\C"), "split a character"),
        (Detector(" ", "a"), "no name"),
    ],
)
def test_a_detector_that_cannot_be_used_says_why_and_logs_nothing(detector, cause, capfd):
    with pytest.raises(ValueError, match=cause):
        Redactor([detector])

    assert capfd.readouterr().err == ""


def test_a_key_tells_what_bare_digits_are():
    counts = Counter()
    digits = "415550132"
    record = {
        "homePhone": digits,
        "ssn": digits,
        "order": digits,
        "mobile": "yes",
        "fax": 415550132,
    }

    assert ALL.value(record, counts) == {**record, "homePhone": "[PHONE]", "ssn": "[SSN]"}
    assert counts == {"phone": 1, "ssn": 1}
    assert Redactor([Detector("email")]).value({**record, "password": "x1"})["password"] == "x1"


def test_a_model_is_not_shown_a_password_for_having_punctuation():
    value = {"password": "Tr0ub4dor&3", "code": 'password = "Tr0ub4dor&3"'}

    assert ALL.value(value) == {"password": "[SECRET]", "code": 'password = "[SECRET]"'}
    assert value["password"] == "Tr0ub4dor&3"


def test_a_repeated_text_is_counted_each_time():
    counts = Counter()

    ALL.value(["a@example.com", {"a@example.com": "a@example.com"}], counts)

    assert counts == {"email": 3}


def test_a_pattern_sees_each_text_alone_and_may_span_its_lines():
    redactor = Redactor([Detector("staff id", r"^E\d+$"), Detector("note", r"(?s)<n>.*?</n>")])

    assert redactor.value(["E1", "E2 ", "<n>", "</n>", "a<n>\n</n>", r"\u00452"]) == [
        *("[STAFF_ID]", "E2 ", "<n>", "</n>", "a[NOTE]", "[STAFF_ID]")
    ]


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_pattern_sees_through_the_escapes_of_json_in_a_text(depth):
    redactor = Redactor([Detector("own", r"\bE-\d{6}\b|Müller|𠮷田|C:\\+new")])

    def written(text):
        for _ in range(depth):
            text = json.dumps(text)
        return text

    text = written("id:\nE-123456\t\x1b[1mE-654321 (Müller, 𠮷田) C:\\new")
    assert redactor.text(text) == written("id:\n[OWN]\t\x1b[1m[OWN] ([OWN], [OWN]) [OWN]")


def test_overlapping_matches_leave_no_piece_behind():
    redactor = Redactor([Detector("client", "acme|com ltd"), Detector("email")])

    assert redactor.text("ann@acme.com ltd, acme") == "[EMAIL], [CLIENT]"


def test_a_long_match_is_whole_after_many_short_ones():
    redactor = Redactor([Detector("x", "x+")])

    assert redactor.text("x " * 100 + " " * 50_000 + "x" * 50_000) == (
        "[X] " * 100 + " " * 50_000 + "[X]"
    )


def test_matches_that_uncover_each_other_without_end_cost_the_whole_text():
    redactor = Redactor([Detector("ab", r"\bab")])

    assert redactor.text("say abab") == "say [AB][AB]"
    assert redactor.text("say " + "ab" * 100) == "[AB]"


def test_half_an_emoji_survives():
    assert ALL.text("\ud83d a@example.com") == "\ud83d [EMAIL]"


def test_a_result_is_final_and_depends_on_neither_order_nor_company():
    chance = random.Random(0)
    detectors = [*map(Detector, NAMES), Detector("code", "[A-Z]{4,}")]
    forward, backward = Redactor(detectors), Redactor(reversed(detectors))
    pieces = [
        *("a@example.com", "4111111111111111", "+14155550132", "10.1.2.3", "078-05-1120", "ABCD"),
        *("password=", "x1y2", "://u:", "Bearer ", "\\n", "\\u0040", "[EMAIL]", "2001:db8::1"),
        *("\x1b[1m", "\x1b[G", '"password": "', "\\u0041"),
        *' \n.-@"\\é1',
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in range(2000)]

    masked = forward.value(texts)

    assert masked != texts
    assert [backward.text(text) for text in texts] == masked
    assert forward.value(masked) == masked


def test_importing_compiles_nothing():
    script = "import sys, haltwire.kernel.redaction; sys.exit('re2' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
