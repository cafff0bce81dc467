"""Where the manual's providers send a model, and at what price. Nothing is called."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

from haltwire.kernel import pricing
from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.providers.directory import Directory
from haltwire.runtime.settings import load_settings
from tests.support.manual import blocks

ENTRY = (
    "schemaVersion: 1\nproviders:\n- name: acme\n  format: openai\n  baseUrl: http://acme.test\n"
)


@pytest.fixture(scope="module")
def look_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "file.yaml").write_text(
        blocks("providers.md", "yaml")[0]
        + "  - {name: deepseek, format: openai, baseUrl: 'https://api.deepseek.com'}\n"
    )
    named = {"HALTWIRE_DATA_DIR": str(folder), "HALTWIRE_POLICY_FILE": str(folder / "file.yaml")}
    settings = load_settings(Environment(named))
    directory, prices = Directory(settings), PriceBook(settings, datetime.now(UTC).date())

    def look_up(model):
        to = directory.find(model, "openai", prices)
        tariff = prices.model(to.model, to.seller).tariffs.get("")
        cost = tariff and Decimal(tariff.cost_nanos(pricing.Usage(input=1000, output=1000))) / 10**9
        return to.provider.name, to.model, cost

    return look_up


def published(model, price_list, hour=12):
    when = datetime.now(UTC).replace(hour=hour)
    usage = Usage(input_tokens=1000, output_tokens=1000)
    return calc_price(
        usage, model, provider_id=price_list, genai_request_timestamp=when
    ).total_price


@pytest.mark.parametrize(
    ("asked", "provider", "model", "price_list"),
    [
        ("gemini-2.5-flash", "gemini", "gemini-2.5-flash", "google"),
        ("openrouter/openai/gpt-oss-120b", "openrouter", "openai/gpt-oss-120b", "openrouter"),
        ("azure/gpt-4.1", "azure", "gpt-4.1", "azure"),
        ("azure-dated/gpt-4o", "azure-dated", "gpt-4o", "azure"),
        ("litellm/claude-sonnet-4-5", "litellm", "claude-sonnet-4-5", "anthropic"),
        ("claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5", "anthropic"),
        ("openai/gpt-4o", "openai", "openai/gpt-4o", "openai"),
    ],
)
def test_a_model_costs_what_its_provider_publishes(look_up, asked, provider, model, price_list):
    name = model.removeprefix("openai/") if price_list == "openai" else model

    assert look_up(asked) == (provider, model, published(name, price_list))


def test_a_price_that_changes_with_the_hour_is_taken_at_its_dearest(look_up):
    hourly = {published("deepseek-chat", "deepseek", hour) for hour in range(24)}

    assert look_up("deepseek/deepseek-chat")[2] == max(hourly)


def test_a_model_that_draws_is_charged_as_if_it_had(look_up):
    usage = Usage(input_tokens=1000, output_tokens=1000, output_image_tokens=1000)
    drawn = calc_price(usage, "gemini-2.5-flash-image", provider_id="google").total_price

    assert look_up("gemini-2.5-flash-image")[2] == drawn
    assert drawn > published("gemini-2.5-flash-image", "google")


def test_a_model_is_free_or_unpriced_where_no_list_has_it(look_up):
    assert look_up("qwen/Qwen3-32B") == ("vllm", "qwen/Qwen3-32B", 0)
    assert look_up("gemini/gpt-4o") == ("gemini", "gpt-4o", None)
    assert look_up("openrouter/openrouter/auto") == ("openrouter", "openrouter/auto", None)


def directory_of(text, folder, process=None, dotenv=None):
    (folder / "file.yaml").write_text(text)
    named = f"HALTWIRE_POLICY_FILE={folder / 'file.yaml'}\n"
    (folder / ".env").write_text(named + (dotenv or ""))
    process = {"HALTWIRE_DATA_DIR": str(folder), **(process or {})}
    return Directory(load_settings(Environment(process, folder / ".env")))


def test_a_file_that_only_dotenv_names_gets_only_its_keys(tmp_path):
    text, mine = ENTRY + "  apiKeyEnv: ACME_KEY\n", {"ACME_KEY": "mine"}
    named = {"HALTWIRE_POLICY_FILE": str(tmp_path / "file.yaml")}

    def key(*sources):
        return directory_of(text, tmp_path, *sources).providers["acme"].api_key

    assert (key(mine), key(mine, "ACME_KEY=theirs"), key(mine | named)) == ("", "theirs", "mine")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ENTRY + "  apiKeyEnv: sk-secret\n", "line 6: .*never the key"),
        (ENTRY + "  apiKeyEnv: OPENAI_API_KEY\n", "not this provider's"),
        (ENTRY + "  apiKeyEnv: HALTWIRE_OPERATOR_TOKEN\n", "not this provider's"),
        (ENTRY + "  apiKey: sk-secret\n", "line 6: .*apiKeyEnv"),
        (ENTRY + "  free: true\n  prices: [openai]\n", "cannot go with"),
        (ENTRY.replace("name: acme", "name: Ollama"), "HALTWIRE_OLLAMA_BASE_URL"),
        (ENTRY + "- {name: ACME, format: openai, baseUrl: 'http://a.test'}", "earlier provider"),
        (ENTRY.replace(".test", ".test/?key=sk-secret"), "line 5: .*under `query`"),
        (ENTRY.replace("acme.test", "{model}.test"), "only in its path"),
        (ENTRY.replace(".test", ".test/v1/chat/completions"), "ends in a route"),
        (ENTRY + "  prices: [opnrouter]\n", "no price list. Choose from .*openrouter"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_entry_is_explained_without_repeating_a_secret(tmp_path, text, cause):
    with pytest.raises(SetupError, match=cause) as raised:
        directory_of(text, tmp_path)

    assert "sk-secret" not in str(raised.value)


def test_the_default_provider_can_be_one_from_the_file(tmp_path):
    directory = directory_of(ENTRY, tmp_path, {"HALTWIRE_DEFAULT_PROVIDER": "ACME"})

    assert directory.for_listing("openai").name == "acme"
    assert directory.for_listing("anthropic").name == "anthropic"
    with pytest.raises(SetupError, match="must be one of acme, openai, anthropic, ollama"):
        directory_of(ENTRY, tmp_path, {"HALTWIRE_DEFAULT_PROVIDER": "acne"})
