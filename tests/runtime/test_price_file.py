import pytest

from haltwire.kernel.errors import SetupError
from haltwire.runtime.prices.file import read_prices

CLEAN = '{\n  "my-model": {"inputPerM": 2, "outputPerM": 10, "cacheWrite1hPerM": 5}\n}\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.upper().encode(),
        CLEAN.replace(": 2,", ': "2.0",').replace('"my-model"', '" My-Model "').encode(),
    ],
)
def test_a_price_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean").write_text(CLEAN)
    (tmp_path / "saved").write_bytes(saved)

    assert read_prices(tmp_path / "saved") == read_prices(tmp_path / "clean") != {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1, column 1"),
        (CLEAN.replace("5}", "5},").encode(), "line"),
        (b"[]", "must be an object"),
        (b'{"m": 3}', "in 'm'"),
        (b'{"m": {"inputPerM": 1}}', "missing required field `outputPerM`"),
        (b'{"m": {"inputPerM": -1, "outputPerM": 1}}', ">= 0.0 - at `inputPerM`"),
        (b'{"m": {"inputPerM": NaN, "outputPerM": 1}}', "inputPerM"),
        (b'{"m": {"inputPerM": "1,5", "outputPerM": 1}}', "inputPerM"),
        (b'{"m": {"inputPerM": 1, "outputPerM": 1, "cachePerM": 1}}', "the fields are inputPerM"),
        (b'{"m": {}, "M": {}}', "'M' appears twice"),
        ('{"é": {}}'.encode("cp1252"), "save it as UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * 5_000_000, "larger than 4 MiB", id="large"),
    ],
)
def test_a_bad_price_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "prices.json").write_bytes(content)

    with pytest.raises(SetupError, match=r"prices\.json") as raised:
        read_prices(tmp_path / "prices.json")

    assert cause in str(raised.value)
