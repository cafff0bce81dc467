import os

import pytest

from haltwire.slack.workspace import WorkspaceError


async def test_a_range_of_lines_is_inclusive_and_reports_what_was_returned(workspace):
    middle = await workspace.read_file("README.md", 2, 2)
    past_the_end = await workspace.read_file("./src/../README.md", 2, 99)

    assert str(middle) == "README.md, lines 2-2 of 3.\ntwo\n"
    assert (past_the_end.text, past_the_end.end_line) == ("two\nthree\n", 3)
    for start, end, cause in [(0, 1, "from 1"), (3, 2, "before"), (4, None, "only 3 lines")]:
        with pytest.raises(WorkspaceError, match=cause):
            await workspace.read_file("README.md", start, end)


async def test_a_long_file_is_cut_at_a_line_and_names_the_next(workspace):
    await workspace.write_file("long", ("é" * 99 + "\n") * 300)
    await workspace.write_file("wide", "x" * 30_000 + "\nlast")
    await workspace.write_file("empty", "")

    long, wide = await workspace.read_file("long"), await workspace.read_file("wide")

    assert (len(long.text), long.end_line, long.total_lines) == (20_000, 200, 300)
    assert "go on from line 201" in str(long)
    assert "Line 1 is cut after 20,000 characters" in str(wide)
    assert (await workspace.read_file("wide", wide.next_line)).text == "last"
    assert str(await workspace.read_file("empty")) == "empty is empty."


async def test_no_path_leads_out_of_the_clone(workspace, tree, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "canary").write_text("secret")
    (tree / "file-link").symlink_to(outside / "canary")
    (tree / "folder-link").symlink_to(outside)
    (tree / "dangling").symlink_to(outside / "new")
    paths = [str(outside / "canary"), os.path.relpath(outside / "canary", tree), "src/../../x"]
    paths += ["..\\x", "C:/x", "a\0b", "file-link", "folder-link/canary", "folder-link/a/b"]

    for path in [*paths, "dangling", "x/" * 600]:
        for attempt in (
            workspace.read_file(path),
            workspace.write_file(path, "changed"),
            workspace.edit_file(path, "secret", "changed"),
        ):
            with pytest.raises(WorkspaceError, match=r"absolute|out of the clone|NUL"):
                await attempt

    assert {path.name: path.read_text() for path in outside.iterdir()} == {"canary": "secret"}


async def test_a_link_that_stays_inside_is_followed(workspace, tree):
    (tree / "code").symlink_to("src")

    await workspace.edit_file("code/app.py", "1", "2")

    assert (tree / "src/app.py").read_text() == "total = 2\n"


async def test_nothing_is_written_under_any_spelling_of_dot_git(workspace, tree):
    (tree / "alias").symlink_to(".git")

    for path in (
        ".git/config",
        ".GIT/x",
        ".git. /x",
        "src/.Git/config",
        "src/.git",
        "GIT~1/test_unseen.py",
        ".git:x/test_unseen.py",
        "alias/config",
    ):
        with pytest.raises(WorkspaceError, match=r"inside `\.git`"):
            await workspace.write_file(path, "x")
    with pytest.raises(WorkspaceError, match=r"inside `\.git`"):
        await workspace.edit_file(".git/config", "[core]", "[x]")
    assert await workspace.write_file(".github/ci.yml", "é") == 2


async def test_only_regular_text_files_are_read(workspace, tree):
    os.mkfifo(tree / "fifo")
    (tree / "logo.png").write_bytes(b"\x89PNG\0")
    (tree / "loop").symlink_to("loop")
    (tree / "huge").write_bytes(b"x" * 16_000_001)
    causes = {"fifo": "not a regular", "logo.png": "binary", "src": "folder", "": "folder"}
    causes |= {"nowhere": "No such file", "loop": "link", "huge": "larger than"}

    for path, cause in causes.items():
        with pytest.raises(WorkspaceError, match=cause):
            await workspace.read_file(path)
    for path in ("fifo", "src", ".", "new/", "README.md/x"):
        with pytest.raises(WorkspaceError, match=r"regular|folder|Not a directory"):
            await workspace.write_file(path, "x")


async def test_a_write_makes_folders_keeps_the_mode_and_has_a_limit(workspace, tree):
    (tree / "src/app.py").chmod(0o755)

    await workspace.write_file("a/b/c.txt", "new")
    await workspace.write_file("src/app.py", "replaced")
    for content, cause in [("é" * 500_001, "1,000,002 bytes"), ("\ud800", "surrogate")]:
        with pytest.raises(WorkspaceError, match=cause):
            await workspace.write_file("src/app.py", content)

    assert (tree / "a/b/c.txt").read_text() == "new"
    assert (tree / "src/app.py").read_text() == "replaced"
    assert (tree / "src/app.py").stat().st_mode & 0o777 == 0o755
    assert os.listdir(tree / "src") == ["app.py"]


async def test_an_edit_needs_exactly_one_match(workspace, tree):
    await workspace.write_file("f", "x = 1\ny = 1\naaa\n")

    for old, cause in [("z", "0 times"), ("= 1", "2 times"), ("aa", "2 times"), ("", "empty")]:
        with pytest.raises(WorkspaceError, match=cause):
            await workspace.edit_file("f", old, "!")

    assert await workspace.edit_file("f", "y = 1", "y = 2") == 2
    assert (tree / "f").read_text() == "x = 1\ny = 2\naaa\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_an_edit_keeps_crlf_a_bom_and_bytes_that_are_not_utf8(workspace, tree, newline):
    (tree / "f").write_bytes(b"\xef\xbb\xbfcaf\xe9\r\na\r\nb\r\n")

    await workspace.edit_file("f", f"a{newline}b", f"c{newline}d")

    assert (tree / "f").read_bytes() == b"\xef\xbb\xbfcaf\xe9\r\nc\r\nd\r\n"
    assert "caf\ufffd\r\n" in (await workspace.read_file("f")).text
