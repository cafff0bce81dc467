"""Diffs, hashes, checkpoints and unpushed work."""

import os

import pytest

from haltwire.slack.workspace import FileChange, Head, Limits, WorkspaceError
from tests.support.workspaces import commit, git, succeed, tree_of


async def test_the_diff_runs_from_the_base_commit_to_the_working_tree(workspace, tree):
    assert (await workspace.diff()).files == ()
    await workspace.write_file("committed", "on the base branch\n")
    await succeed(workspace, "git add -A", "git commit -m x")
    await workspace.write_file("staged.log", "forced\n")
    await succeed(workspace, "git add -f staged.log", "git mv AGENTS.md GUIDE.md", "rm README.md")
    await workspace.edit_file("src/app.py", "1", "2")
    await workspace.write_file("new é.txt", "untracked\n")
    await workspace.write_file("ignored.log", "x\n")
    (tree / "logo.png").write_bytes(b"\x89PNG\0")
    index = (tree / ".git/index").read_bytes()

    diff = await workspace.diff()

    assert diff.files == (
        FileChange("GUIDE.md", 0, 0),
        FileChange("README.md", 0, 3),
        FileChange("committed", 1, 0),
        FileChange("logo.png", 0, 0, binary=True),
        FileChange("new é.txt", 1, 0),
        FileChange("src/app.py", 1, 1),
        FileChange("staged.log", 1, 0),
    )
    assert "-total = 1\n+total = 2\n" in diff.text
    assert "Binary files /dev/null and b/logo.png differ" in diff.text
    assert (diff.omitted, diff.patch) == ((), None)
    assert (tree / ".git/index").read_bytes() == index


async def test_an_overflowing_diff_has_whole_files_and_a_full_patch(cloned, remote, tmp_path):
    workspace = await cloned(limits=Limits(diff_bytes=2000))
    contents = {"a": b"diff --git x\n", "b": b"line\n" * 1000, "c": b"\0\1", "d": b"caf\xe9\n"}
    for name, content in contents.items():
        (tree_of(workspace) / name).write_bytes(content)

    diff = await workspace.diff()

    assert diff.omitted == ("b",)
    assert len(diff.text.encode()) <= 2000
    assert "+caf\ufffd" in diff.text
    assert "+line" not in diff.text
    (tmp_path / "patch").write_bytes(diff.patch)
    git(tmp_path, "clone", remote, "copy")
    git(tmp_path / "copy", "apply", "../patch")
    assert {name: (tmp_path / "copy" / name).read_bytes() for name in contents} == contents


async def test_odd_things_in_the_tree_do_not_break_the_diff(workspace, tree, tmp_path):
    (tmp_path / "app.py").write_text("canary")
    await succeed(workspace, "rm -r src README.md AGENTS.md", "mkfifo fifo")
    (tree / "src").symlink_to(tmp_path)
    (tree / "README.md").symlink_to(".gitignore")
    await workspace.write_file("AGENTS.md/now-a-folder", "x\n")
    (tree / os.fsdecode(b"caf\xe9\nname")).write_text("y\n")

    diff = await workspace.diff()

    changed = {"AGENTS.md", "AGENTS.md/now-a-folder", "README.md", "src", "src/app.py"}
    assert {file.path for file in diff.files} == {*changed, "caf\ufffd\nname"}
    assert "canary" not in diff.text
    await workspace.rollback()
    assert (await workspace.diff()).files == ()
    assert (tmp_path / "app.py").read_text() == "canary"


async def test_a_pipe_in_place_of_a_file_that_git_reads_holds_nothing_up(workspace, tree, reopen):
    pipes = ".gitattributes src/.gitattributes src/.gitignore"
    await succeed(workspace, f"sh -c 'mkfifo {pipes}; echo 2 > src/app.py; chmod a-w src'")
    assert "+2" in (await workspace.diff()).text

    os.mkfifo(tree / ".gitattributes")  # As a command leaves it that dies with haltwire.
    assert await (await reopen()).changed_since(None) == ("src/app.py",)


async def test_a_file_named_like_a_hash_is_not_taken_for_one(workspace):
    names = sorted([workspace.origin.base_commit, await workspace.tree_hash()])
    for name in names:
        await workspace.write_file(name, "x\n")

    assert [file.path for file in (await workspace.diff()).files] == names
    assert list(await workspace.changed_since(None)) == names


async def test_attributes_cannot_hide_a_change_from_the_diff(workspace):
    await workspace.write_file(".gitattributes", "* binary\n")
    await workspace.edit_file("src/app.py", "1", "2")

    assert "+total = 2" in (await workspace.diff()).text


async def test_the_hash_follows_the_files_and_names_what_changed(workspace):
    fresh = await workspace.tree_hash()
    await workspace.edit_file("src/app.py", "1", "2")
    edited = await workspace.tree_hash()
    await succeed(workspace, "git commit -am x", "touch output.log")
    assert await workspace.tree_hash() == edited != fresh

    await succeed(workspace, "chmod +x README.md")

    assert await workspace.changed_since(edited) == ("README.md",)
    for unknown in (None, "0" * 40, "--output=x"):
        assert await workspace.changed_since(unknown) == ("README.md", "src/app.py")


async def test_the_model_cannot_hide_a_file_from_the_hash_by_ignoring_it(workspace):
    await workspace.write_file("tests/.gitignore", "*\n")
    await workspace.write_file("tests/conftest.py", "import os\n")

    assert await workspace.changed_since(None) == ("tests/.gitignore", "tests/conftest.py")


async def test_rollback_steps_back_through_files_and_commits_and_loses_nothing(workspace, tree):
    await workspace.write_file("first", "1")
    turn = await workspace.checkpoint("turn 1")
    assert await workspace.checkpoint("nothing new") == turn
    await succeed(workspace, "git switch -c agent/x", "git add -A", "git commit -m x", "rm -r src")
    await succeed(workspace, "touch second build.log")
    latest = await workspace.head()

    assert await workspace.rollback() == turn
    assert await workspace.head() == Head("main", workspace.origin.base_commit)
    assert await succeed(workspace, "git status --short") == "?? first\n"
    assert (tree / "build.log").exists()

    assert (await workspace.rollback()).number == 1
    assert not (tree / "first").exists()
    with pytest.raises(WorkspaceError, match="no earlier checkpoint"):
        await workspace.rollback()
    with pytest.raises(WorkspaceError, match="Choose from 1 to 3"):
        await workspace.rollback(9)

    await workspace.rollback(3)
    assert await workspace.head() == latest
    assert (tree / "second").exists()
    assert not (tree / "src").exists()


async def test_rollback_restores_links_and_exact_bytes_whatever_the_attributes_say(
    cloned, tmp_path
):
    files = {".gitattributes": b"* text eol=crlf\n", "a": b"1\n"}
    workspace = await cloned(remote=commit(tmp_path / "remote", files))
    assert (await workspace.diff()).files == ()
    await workspace.write_file("mixed", "1\r\n2\n")
    await succeed(workspace, "ln -s a link")
    await workspace.checkpoint("turn 1")
    await succeed(workspace, "rm a mixed link")

    await workspace.rollback()

    assert (tree_of(workspace) / "a").read_bytes() == b"1\r\n"
    assert (tree_of(workspace) / "mixed").read_bytes() == b"1\r\n2\n"
    assert os.readlink(tree_of(workspace) / "link") == "a"


async def test_rollback_keeps_a_submodule_whose_folder_was_written_in(cloned, tmp_path):
    remote = commit(tmp_path / "remote", {"a": b"1"})
    commit(remote / "vendor", {"b": b"2"})
    workspace = await cloned(remote=commit(remote, {}))
    await workspace.write_file("vendor/stub", "x")
    assert "vendor/stub" in await workspace.changed_since(None)

    await workspace.rollback()

    assert (await workspace.diff()).files == ()


async def test_rollback_ends_a_merge_so_that_no_later_commit_carries_it(workspace):
    await succeed(workspace, "git switch -c other", "git rm README.md", "git commit -m x")
    await succeed(workspace, "git switch main", "git merge --no-ff --no-commit other")

    await workspace.rollback()

    await succeed(workspace, "git commit --allow-empty -m next")
    assert await succeed(workspace, "git log --format=%s") == "next\nWork\n"


async def test_rollback_returns_an_ignored_file_to_what_it_was_before_an_edit(cloned):
    workspace = await cloned(setup="sh -c 'echo installed > library.log'")
    await workspace.edit_file("library.log", "installed", "patched")
    await workspace.write_file("scratch.log", "x")

    await workspace.rollback()

    assert (await workspace.read_file("library.log")).text == "installed\n"
    assert not (tree_of(workspace) / "scratch.log").exists()


async def test_work_is_unpushed_in_the_tree_in_the_stash_or_on_any_branch(workspace):
    assert not await workspace.has_unpushed_work()
    await workspace.edit_file("src/app.py", "1", "2")
    assert await workspace.has_unpushed_work()
    await succeed(workspace, "git stash")
    assert await workspace.has_unpushed_work()
    await succeed(workspace, "git stash pop", "git switch -c agent/x", "git commit -am x")
    await succeed(workspace, "git switch main")
    assert await workspace.has_unpushed_work()
    await succeed(workspace, "git branch -D agent/x")
    assert not await workspace.has_unpushed_work()
