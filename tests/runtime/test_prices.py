import json
import random
from datetime import UTC, date, datetime

import genai_prices
import pytest

from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import usd
from haltwire.kernel.pricing import Rates, Usage
from haltwire.runtime.environment import Environment
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.prices.catalog import MAKERS, load_catalog
from haltwire.runtime.settings import load_settings

TODAY = datetime.now(UTC).date()


@pytest.fixture
def book(data_dir):
    def book(prices=None, **settings):
        if prices is not None:
            (data_dir / "prices.json").write_text(json.dumps(prices))
        environment = Environment({"HALTWIRE_DATA_DIR": str(data_dir), **settings})
        return PriceBook(load_settings(environment), TODAY)

    return book


def price(input, output, **more):
    return {"inputPerM": input, "outputPerM": output, **more}


def test_every_listed_tariff_agrees_with_genai_prices_own_calculation(book):
    prices, chance, compared = book(), random.Random(1), 0
    for listing in (row for row in prices.catalog.listings if row.provider in MAKERS):
        for variant, tariff in prices.model(listing.id).tariffs.items():
            if "us" in variant.split("+"):
                continue
            for size in (1000, 150_000):
                plain, read, written, output = (chance.randrange(size, 2 * size) for _ in range(4))
                theirs = genai_prices.calc_price(
                    genai_prices.Usage(
                        input_tokens=plain + read + written,
                        cache_read_tokens=read,
                        cache_write_tokens=written,
                        output_tokens=output,
                        output_image_tokens=output if "image" in listing.id else 0,
                    ),
                    listing.id,
                    provider_id=listing.provider,
                    price_context={"service_tier": variant, "speed": variant} if variant else None,
                )
                ours = tariff.cost_nanos(Usage(plain, read, written, output=output))
                assert (listing.id, variant, ours) == (listing.id, variant, usd(theirs.total_price))
                compared += 1
    assert compared > 300


def test_what_the_catalog_leaves_out_is_priced_too(book):
    claude, gpt = book().model("claude-sonnet-4-6"), book().model("gpt-6.3-astra")
    searched = Usage(input=10**6, web_searches=1000)

    assert claude.tariffs["us"].cost_nanos(searched) == usd("3.3") + usd(10)
    assert gpt.tariffs[""].cost_nanos(Usage(cache_write_long=10**5)) == usd("1.6")
    assert "ultrafast" not in gpt.tariffs


@pytest.mark.parametrize(
    ("name", "provider", "most"),
    [
        ("claude-opus-4-20250514", "anthropic", 32_000),
        ("claude-haiku-4-5-20251001", "anthropic", 64_000),
        ("claude-opus-5-6", "anthropic", 128_000),
        ("gpt-4o-2024-05-13", "openai", 4096),
        ("GPT-4o", "openai", 16_384),
        ("ft:gpt-4o-mini-2024-07-18:acme::abc", "openai", 16_384),
        ("gpt-5.3-chat-latest", "openai", 16_384),
        ("openai/gpt-5.6-luna", "", 128_000),
    ],
)
def test_listed_models_have_a_provider_and_a_maximum(book, name, provider, most):
    model = book().model(name)

    assert (bool(model.tariffs), model.provider, model.max_output_tokens) == (True, provider, most)


@pytest.mark.parametrize("name", ["whisper-1", "gpt-4o-pro", "my-moderation-model", "gpt-99"])
def test_a_model_that_is_not_priced_by_the_token_is_not_free(book, name):
    assert not book().model(name).tariffs


def test_omitted_cache_rates_follow_the_input_rate(book):
    rates = book({"m": price(2, 10)}).model("m").tariffs[""].base

    assert rates == Rates(*(int(n * 10**6) for n in (2, 2, 2.5, 4, 2, 10, 10, 10_000, 2500)))


def test_the_closest_entry_wins_and_replaces_the_listed_prices(book):
    prices = book({"gpt-4o": price(1, 1), "gpt-4o-2024-05-13": price(9, 9), "a/b": price(5, 5)})

    def input_rate(name):
        return prices.model(name).tariffs[""].base.input / 10**6

    names = ["gpt-4o-2024-08-06", "azure/gpt-4o-v1:0", "gpt-4o-2024-05-13", "router/a/b@20270101"]
    assert list(map(input_rate, names)) == [1, 1, 9, 5]
    assert input_rate("gpt-4o-mini") == 0.15
    assert prices.model("gpt-4o").tariffs.keys() == {""}
    assert prices.model("gpt-4o").provider == "openai"


def test_an_edit_is_taken_up_and_a_broken_one_is_not(book, data_dir, caplog):
    prices, edited = book({}), json.dumps({"my-model": price(2, 10)})
    assert not prices.model("my-model").tariffs

    (data_dir / "prices.json").write_text(edited)
    prices.refresh(TODAY)
    assert prices.model("my-model").tariffs

    (data_dir / "prices.json").write_text(edited[:-5])
    prices.refresh(TODAY)
    assert prices.model("my-model").tariffs
    assert "earlier prices stay in force" in caplog.text


def test_a_refresh_keeps_the_catalog_in_use_and_does_not_make_one(book, data_dir):
    prices = book()
    (data_dir / "catalog.json").unlink()

    prices.refresh(TODAY)

    assert prices.model("gpt-4o").tariffs
    assert not (data_dir / "catalog.json").exists()


def test_an_announced_price_starts_on_its_day(book, data_dir):
    catalog = json.loads((data_dir / "catalog.json").read_text())
    listing = next(row for row in catalog["listings"] if row["id"] == "gpt-4o")
    listing["prices"].append(["2099-01-01", {"": {"base": {"input": 7}}}])
    (data_dir / "catalog.json").write_text(json.dumps(catalog))
    prices = book()
    assert prices.model("gpt-4o").tariffs[""].base.input == 2_500_000

    prices.refresh(date(2099, 1, 1))

    assert prices.model("gpt-4o").tariffs[""].base.input == 7


@pytest.mark.parametrize("content", ["{", '{"made_by": "older", "source": "", "listings": []}'])
def test_a_damaged_or_outdated_catalog_is_made_again(data_dir, content):
    (data_dir / "catalog.json").write_text(content)

    assert len(load_catalog(data_dir).listings) > 100


def test_a_named_price_file_must_exist(book, data_dir):
    with pytest.raises(SetupError, match=r"HALTWIRE_PRICING_FILE names .*typo\.json"):
        book(HALTWIRE_PRICING_FILE=str(data_dir / "typo.json"))
