import pytest

from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment


@pytest.fixture
def token(tmp_path):
    def token(text, **process):
        (tmp_path / ".env").write_text(text)
        return Environment(process, tmp_path / ".env").get("API_TOKEN", str, None)

    return token


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("a#b", "a#b"),
        ("pa$word$1", "pa$word$1"),
        ('"a # b"', "a # b"),
        (r"'${A} \\n # b'", r"${A} \\n # b"),
        (r"C:\new", r"C:\new"),
        ("a=b== ", "a=b=="),
        ("it's", "it's"),
        ("\"'inner'\"", "'inner'"),
        ('""', None),
    ],
)
def test_a_value_is_taken_as_written(token, written, value):
    assert token(f"export RISKKERNEL_API_TOKEN={written}\n") == value


@pytest.mark.parametrize(
    "written",
    ["secret # note", " # secret", '"secret" # note', r'"secret\n"', '"secret', "${secret}"],
)
def test_a_value_with_two_readings_is_refused_by_its_line(token, written):
    with pytest.raises(SetupError, match="line 2: the value of RISKKERNEL_API_TOKEN") as raised:
        token(f"# keys\nRISKKERNEL_API_TOKEN={written}\n")

    assert "secret" not in str(raised.value).partition(".env")[2]


def test_a_name_may_be_repeated_only_with_the_same_value(token):
    assert token("HALTWIRE_API_TOKEN=\nHALTWIRE_API_TOKEN=a\nHALTWIRE_API_TOKEN='a'") == "a"
    with pytest.raises(SetupError, match=r"line 3: .* another value on line 1"):
        token("HALTWIRE_API_TOKEN=a\n\nHALTWIRE_API_TOKEN=b")


def test_doubt_about_a_value_that_is_not_used_stops_nothing(token):
    assert token('A="open\nHALTWIRE_API_TOKEN=a\nB=close"\nC=1 # one\nC=2') == "a"
    assert token("HALTWIRE_API_TOKEN=a # note", HALTWIRE_API_TOKEN="b") == "b"
