from collections import Counter
from decimal import Decimal

import pytest

from haltwire.kernel.redaction import Detector, Redactor, mask_secrets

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


def test_an_approver_sees_the_action_without_its_secrets():
    arguments = {
        "command": "API_KEY=abc123def;rm -rf /",
        "password": "swordfish",
        "max_tokens": "9",
    }

    assert mask_secrets(arguments) == {
        "command": "API_KEY=[SECRET];rm -rf /",
        "password": "[SECRET]",
        "max_tokens": "9",
    }
