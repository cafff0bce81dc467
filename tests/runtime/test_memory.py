import os
import socket
import tracemalloc

import pytest
from msgspec import UNSET, json

from haltwire.kernel.errors import Refused
from haltwire.runtime.memory import MAX_FILE_BYTES, Memory

GUIDE = "---\ntitle: 'Café: a guide'\ndescription: How to ship\n---\n# Other\nRoll\nback.\n"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "memory").mkdir()
    return tmp_path / "memory"


@pytest.fixture
def memory(root):
    return Memory(root)


@pytest.fixture
def put(root):
    def put(name, content="text"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return put


@pytest.fixture
def refusal(root):
    def refusal(action, *arguments):
        with pytest.raises(Refused) as raised:
            action(*arguments)
        assert str(root.parent) not in raised.value.message
        return f"{raised.value.code}: {raised.value.message}"

    return refusal


def names(memory, namespace="", query=""):
    return [entry.name for entry in memory.search(namespace, query)]


def test_a_listing_holds_known_formats_in_name_order_within_each_folder(memory, put):
    for name in ("b.YML", "a.md", "a/z.txt", ".hidden/x.markdown", "a/deep/y.yaml", "c.json"):
        put(name)

    assert [(entry.name, entry.format) for entry in memory.search("", "")] == [
        (".hidden/x.markdown", "markdown"),
        ("a/deep/y.yaml", "yaml"),
        ("a/z.txt", "text"),
        ("a.md", "markdown"),
        ("b.YML", "yaml"),
    ]
    (entry,) = memory.search("a/deep/", "")
    assert (entry.namespace, entry.name, entry.size) == ("a/deep/", "y.yaml", 4)
    assert entry.description is UNSET
    assert names(memory, "missing") == names(memory, "a.md") == []


def test_a_missing_folder_is_empty(tmp_path, refusal):
    assert names(Memory(tmp_path / "none")) == []
    assert refusal(Memory(tmp_path / "none").read, "", "a").startswith("not_found")


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("n.md", GUIDE, "Café: a guide"),
        ("n.md", '---\nName: "Named"\n---\n# Heading', "Named"),
        ("n.md", '---\ntitle: Say "no"\nseo:\n  title: Nested\n---', 'Say "no"'),
        ("n.md", "---\n# a comment\n---\n## Lesser\n# Heading \n", "Heading"),
        ("n.md", "---\ntitle: under a rule that never closes", "n"),
        ("sub/v1.2.md", "#hashtag", "v1.2"),
        ("n.yaml", GUIDE, "n"),
    ],
)
def test_a_title_comes_from_front_matter_then_a_heading_then_the_name(
    memory, put, name, text, title
):
    put(name, text)

    assert memory.read("", name).title == memory.search("", "")[0].title == title


def test_a_search_is_one_substring_of_the_name_or_the_text_in_any_case(memory, put):
    put("guide.md", GUIDE)
    put("long.txt", "filler " * 10_000 + "STRASSE cafe\u0301")

    assert names(memory, query="GUIDE.M") == names(memory, query="to SHIP") == ["guide.md"]
    assert names(memory, query="straße") == ["long.txt"]
    assert names(memory, query="CAFÉ") == ["guide.md", "long.txt"]
    assert names(memory, query="ship how") == names(memory, query=".*") == []


def test_extensions_are_tried_in_order(memory, put):
    for name in ("ns/a.txt", "ns/a.yaml", "ns/a", "ns/b.md/c.txt", "ns/b.TXT"):
        put(name, name)

    found = memory.read("ns", "a")

    assert (found.name, found.content, found.description) == ("a.yaml", "ns/a.yaml", "")
    assert memory.read("ns", "b").name == "b.TXT"
    assert memory.read("ns", "sub/../a.txt").content == "ns/a.txt"


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(memory, put, ending):
    put("guide.md", "\ufeff" + GUIDE.replace("\n", ending))

    (entry,) = memory.search("", "roll\nback")

    assert (entry.title, entry.description) == ("Café: a guide", "How to ship")
    assert memory.read("", "guide").content == GUIDE


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_listed_and_not_read(memory, put, refusal, encoding):
    put("guide.md", GUIDE.encode(encoding))

    assert [entry["name"] for entry in json.decode(json.encode(memory.search("", "")))] == [
        "guide.md"
    ]
    assert "'guide.md' is not UTF-8" in refusal(memory.read, "", "guide")


def test_a_file_past_the_limit_is_listed_from_its_head_and_not_read(memory, put, refusal):
    put("full.md", "x" * MAX_FILE_BYTES)
    put("over.md", "# Big\n" + "é" * (MAX_FILE_BYTES // 2))

    tracemalloc.start()
    titles = [entry.title for entry in memory.search("", "")]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert titles == ["full", "Big"] and peak < MAX_FILE_BYTES // 2
    assert len(memory.read("", "full").content) == MAX_FILE_BYTES
    assert "larger than 4 MiB" in refusal(memory.read, "", "over")


@pytest.mark.parametrize("path", ["..", "../b", "a/../../b", "/b", "x\0", "\udcff", "x" * 1025])
def test_an_unsafe_path_is_refused_by_its_field(memory, put, refusal, path):
    put("b.md")

    assert refusal(memory.search, path, "").startswith("bad_request: `namespace`")
    assert refusal(memory.read, path, "b").startswith("bad_request: `namespace`")
    assert refusal(memory.read, "a", path).startswith("bad_request: `name`")


def test_dots_do_not_cross_namespaces(memory, put, refusal):
    put("b/note.md")

    assert refusal(memory.search, "a/../b", "").startswith("bad_request")
    assert refusal(memory.read, "a", "../b/note.md").startswith("bad_request")


def test_no_link_leads_outside(memory, root, refusal):
    outside = root.with_name("memory-private")
    outside.mkdir()
    (outside / "secret.md").write_text("secret")
    (root / "file.md").symlink_to(outside / "secret.md")
    (root / "folder").symlink_to(outside)
    (root / "loop").symlink_to("loop")
    (root / "past-a-loop.md").symlink_to("loop/../folder/secret.md")

    assert names(memory) == names(memory, query="secret") == []
    assert refusal(memory.search, "folder", "").startswith("bad_request")
    for name in ("file", "folder/secret.md", "folder/absent.md"):
        assert refusal(memory.read, "", name).startswith("bad_request")
    assert "past-a-loop.md" in refusal(memory.read, "", "past-a-loop.md")


def test_links_that_stay_inside_work_and_so_does_a_linked_root(root, put):
    put("real/note.md", "inside")
    (root / "alias.md").symlink_to(root / "real/note.md")
    (root / "real/up").symlink_to("..")
    root.with_name("link").symlink_to(root)
    memory = Memory(root.with_name("link"))

    assert names(memory) == names(memory, "real/up") == ["alias.md", "real/note.md"]
    assert memory.read("real/up", "alias").content == "inside"


def test_only_plain_files_of_known_formats_can_be_read(memory, root, put, refusal, monkeypatch):
    for name in (".env", ".git/config", "good.md"):
        put(name)
    (root / "env.md").symlink_to(".env")
    (root / "loop.md").symlink_to("loop.md")
    (root / "broken.md").symlink_to("gone.md")
    os.mkfifo(root / "pipe.md")
    monkeypatch.chdir(root)
    with socket.socket(socket.AF_UNIX) as unix:
        unix.bind("socket.md")

    assert names(memory) == names(memory, query="text") == ["good.md"]
    for name in (".env", ".git/config", "env", "loop", "broken", "pipe", "socket", "good.md/x", ""):
        assert refusal(memory.read, "", name).startswith("not_found")
    for namespace in ("pipe.md", "loop.md", "x" * 300):
        assert names(memory, namespace) == []
        assert refusal(memory.read, namespace, "x" * 300).startswith("not_found")


def test_a_name_that_is_not_utf8_is_left_out(memory, put):
    put("good.md")
    try:
        put("caf\udce9.md")
    except OSError as error:
        assert error.strerror == "Illegal byte sequence"  # macOS allows no such name.

    assert names(memory) == ["good.md"]


def test_a_file_that_may_not_be_read_hides_no_other(memory, root, put, refusal, monkeypatch):
    put("good.md")
    put("locked.md")
    real_open = os.open

    def guarded_open(path, *arguments, **options):  # File modes do not bind root.
        if path == "locked.md":
            raise PermissionError(13, "Permission denied", str(root / path))
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", guarded_open)

    assert names(memory) == ["good.md"]
    assert "cannot be read: Permission denied" in refusal(memory.read, "", "locked")
