"""The manual says what the code does."""

import re
import tomllib

import pytest

from docs import generate
from haltwire.kernel.events import Outcome
from haltwire.server.errors import STATUS
from haltwire.wire import runs as wire
from tests.support.manual import PAGES, ROOT, page, prose


def test_the_reference_is_current():
    stale = [path.name for path, text in generate.pages() if path.read_text() != text]

    assert stale == [], "Run `make docs`, which is: python docs/generate.py"


def test_every_setting_has_a_meaning():
    assert re.findall(r"^\| `(\w+)` .*\| +\|$", page("settings.md"), re.MULTILINE) == []


def test_every_extra_is_explained():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    named = re.findall(r"`([\w-]+)`", page("install.md"))

    assert project["optional-dependencies"].keys() - named == {"dev"}


def test_the_index_leads_to_every_page():
    listed = {"README.md", *re.findall(r"\]\(([^)#]+)", page("README.md"))}

    assert {path.name for path in ROOT.glob("docs/*.md")} - listed == set()


def test_every_error_is_listed_under_its_status():
    for code, status in STATUS.items():
        assert re.search(rf"^\|[^|]*{status}[^|]*\|[^|]*`{code}`", page("proxy.md"), re.MULTILINE)


def test_every_ledger_field_and_outcome_is_explained():
    names = {*wire.LedgerEntry.__struct_encode_fields__, *Outcome}

    assert names <= set(re.findall(r"`(\w+)`", page("api.md")))


def test_the_map_names_real_files():
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "ARCHITECTURE.md").read_text())

    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "src/haltwire" / path).exists()] == []


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for link, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", prose(path)):
        target = path.parent / link if link else path
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{link}#{anchor}"
