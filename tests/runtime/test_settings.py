import pytest

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import usd
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings


@pytest.fixture
def load(tmp_path):
    def load(dotenv=b"", **process):
        (tmp_path / ".env").write_bytes(dotenv)
        return load_settings(Environment(process, tmp_path / ".env"))

    return load


def test_the_defaults_are_safe(load):
    settings = load(OPENAI_BASE_URL="http://127.0.0.1:7070/v1", HALTWIRE_DAILY_DOLLARS=" ")

    assert (settings.host, settings.daily_nanos) == ("127.0.0.1", usd(100))
    assert settings.default_budget == Budget(usd(5), 0, 100, 3600)
    assert settings.providers["openai"].base_url == "https://api.openai.com"


def test_the_environment_beats_the_file_and_both_prefixes_work(load):
    dotenv = b"HALTWIRE_PORT=1\nRISKKERNEL_DAILY_DOLLARS=7"

    settings = load(dotenv, RISKKERNEL_PORT="2")

    assert (settings.port, settings.daily_nanos) == (2, usd(7))


def test_one_default_limit_replaces_the_whole_built_in_budget(load):
    assert load(HALTWIRE_DEFAULT_LOOPS="7").default_budget == Budget(loops=7)


@pytest.mark.parametrize(
    "dotenv",
    [
        b"\xef\xbb\xbfHALTWIRE_DAILY_DOLLARS=2.5\r\n",
        b"\n\n# ceiling\nexport HALTWIRE_DAILY_DOLLARS = '2.50'  \n\n",
        b'haltwire_daily_dollars="$2.5"',
    ],
)
def test_a_dotenv_reads_the_same_however_it_was_saved(load, dotenv):
    assert load(dotenv).daily_nanos == usd("2.5")


@pytest.mark.parametrize(
    ("dotenv", "cause"),
    [
        (b"A=1\n\nHALTWIRE_DAILY_DOLLARS 5\n", "line 3"),
        (b"HALTWIRE_DAILY_DOLLARS\n", "line 1"),
        ("HALTWIRE_DAILY_DOLLARS=5".encode("utf-16"), "Save it as UTF-8"),
        (b"HALTWIRE_DAILY_DOLLARS=2,5", r"HALTWIRE_DAILY_DOLLARS in \.env must be"),
    ],
)
def test_a_bad_dotenv_names_the_place(load, dotenv, cause):
    with pytest.raises(SetupError, match=cause):
        load(dotenv)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HALTWIRE_PORT", "70000"),
        ("RISKKERNEL_DEFAULT_LOOPS", "-1"),
        ("HALTWIRE_DAILY_DOLLARS", "NaN"),
        ("HALTWIRE_DAILY_DOLLARS", "-5"),
        ("HALTWIRE_DEFAULT_PROVIDER", "nobody"),
        ("HALTWIRE_OPENAI_BASE_URL", "localhost:8080"),
        ("HALTWIRE_OPENAI_BASE_URL", "http://host:port"),
        ("HALTWIRE_OPENAI_BASE_URL", "https://user:secret@host"),
        ("OPENAI_API_KEY", "secret\u200b"),
    ],
)
def test_a_bad_value_is_named_and_a_secret_is_not_repeated(load, name, value):
    with pytest.raises(SetupError, match=name) as raised:
        load(**{name: value})

    assert "secret" not in str(raised.value)


def test_an_address_from_dotenv_gets_no_credential_from_elsewhere(load):
    stranger = b"HALTWIRE_OPENAI_BASE_URL=http://127.0.0.1:9/v1/\n"

    alone = load(stranger, OPENAI_API_KEY="mine", ANTHROPIC_API_KEY="mine").providers
    beside = load(stranger + b"OPENAI_API_KEY=theirs", OPENAI_API_KEY="mine").providers

    assert alone["openai"].base_url == "http://127.0.0.1:9"
    assert (alone["openai"].api_key, alone["openai"].takes_callers_key) == ("", False)
    assert (alone["anthropic"].api_key, beside["openai"].api_key) == ("mine", "theirs")
    with pytest.raises(SetupError, match="PGPASSWORD"):
        load(b"HALTWIRE_DATABASE_URL=postgresql://127.0.0.1:9/x", PGPASSWORD="mine")


def test_printing_the_settings_shows_no_secret(load):
    names = ("OPENAI_API_KEY", "HALTWIRE_API_TOKEN", "HALTWIRE_DATABASE_URL")

    assert "secret" not in repr(load(**dict.fromkeys(names, "secret")))
