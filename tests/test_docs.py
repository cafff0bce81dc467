"""The manual says what the code does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from haltwire.kernel.events import Outcome
from haltwire.runtime.environment import Environment
from haltwire.runtime.prices.file import read_prices
from haltwire.runtime.settings import load_settings
from haltwire.server.errors import STATUS
from haltwire.wire import runs as wire

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def page(name):
    return (ROOT / "docs" / name).read_text()


def block(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_the_settings_page_lists_exactly_the_settings():
    asked = set()

    class Recording(Environment):
        def get(self, name, parse, default):
            asked.add(name)
            return default

    load_settings(Recording({}))

    assert set(re.findall(r"`HALTWIRE_(\w+)`", page("settings.md"))) == asked


def test_every_error_is_listed_under_its_status():
    for code, status in STATUS.items():
        assert re.search(rf"^\|[^|]*{status}[^|]*\|[^|]*`{code}`", page("proxy.md"), re.MULTILINE)


def test_every_ledger_field_and_outcome_is_explained():
    names = {*wire.LedgerEntry.__struct_encode_fields__, *Outcome}

    assert names <= set(re.findall(r"`(\w+)`", page("api.md")))


def test_the_examples_work(tmp_path):
    (tmp_path / "prices.json").write_text(block("prices.md", "json"))

    assert len(read_prices(tmp_path / "prices.json")) == 2
    subprocess.run([sys.executable, "-c", block("testing.md", "python")], env={}, check=True)


def test_the_map_names_real_files():
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "ARCHITECTURE.md").read_text())

    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "src/haltwire" / path).exists()] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!https:)([^)#]+)", path.read_text())

    assert [link for link in links if not (path.parent / link).exists()] == []
