import msgspec
import pytest

from haltwire.slack.workspace import Repository, WorkspaceError, find_repository
from tests.support.workspaces import URL, commit, git, run, succeed, tree_of

LISTED = [Repository(url=URL)]


@pytest.mark.parametrize(
    "url",
    [
        " https://GitHub.com/Acme/Shop.git/ ",
        "https://me@github.com:443/acme/shop",
        "ssh://git@github.com/acme/shop.git",
        "git@github.com:acme/shop.git",
    ],
)
def test_every_spelling_of_a_listed_repository_finds_it(url):
    assert find_repository(url, LISTED) is LISTED[0]


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/srv/shop",
        "../shop",
        "C:/shop",
        "file:///srv/shop",
        "ext::sh -c id",
        "--upload-pack=id",
        "-x@github.com:acme/shop",
        "ssh://-x/acme/shop",
        "http://github.com/acme/shop",
        "git://github.com/acme/shop",
        "https://me:hunter2@github.com/acme/shop",
        "https://github.com/acme/shop/../other",
        "https://github.com/acme/shop?x=1",
        "https://github.com/acme/shop\nx",
    ],
)
def test_other_kinds_of_url_are_refused_without_being_repeated(url):
    with pytest.raises(WorkspaceError, match="must look like") as refusal:
        find_repository(url, LISTED)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop2",
        "https://github.com/acme",
        "https://github.com:8443/acme/shop",
        "https://github.com.example.com/acme/shop",
        "https://github.com@example.com/acme/shop",
    ],
)
def test_a_repository_that_is_not_listed_is_refused(url):
    with pytest.raises(WorkspaceError, match=f"allowed here .{URL}"):
        find_repository(url, LISTED)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"url": "/srv/shop"}, "under `remote`"),
        ({"remote": "https://me:pw@example.com/x"}, "password"),
        ({"url": "https://ghp_canary@github.com/acme/shop"}, "no user name or token"),
        ({"remote": "https://ghp_canary@example.com/x"}, "no user name or token"),
        ({"timeoutS": 0}, "more than 0"),
        ({"mounts": ["opt"]}, "absolute"),
        ({"variables": {"A=B": "c"}}, "environment variable"),
        ({"deny": [" "]}, "empty"),
        ({"setup": "make 'x"}, "unclosed quote"),
        ({"setup": "npm ci && npm run build"}, "sh -c"),
        ({"setupHosts": ["https://example.com"]}, "host name"),
        ({"preaproved": []}, "unknown field"),
    ],
)
def test_a_mistake_in_the_operators_list_is_named(entry, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert({"url": URL, **entry}, Repository)


async def test_before_a_clone_the_tools_say_that_one_is_needed(reopen):
    workspace = await reopen()

    for attempt in (workspace.read_file("x"), workspace.classify("ls"), workspace.diff()):
        with pytest.raises(WorkspaceError, match="clone_repo"):
            await attempt
    assert workspace.origin is None
    assert not await workspace.has_unpushed_work()


async def test_a_clone_records_its_base_and_brings_the_repositorys_guidance(reopen, remote):
    cloned = await (await reopen()).clone("git@github.com:acme/shop.git")

    assert (cloned.origin.name, cloned.origin.base_branch) == ("acme/shop", "main")
    assert cloned.origin.base_commit == git(remote, "rev-parse", "HEAD")
    assert cloned.guidance == "Run the tests.\n"


async def test_the_base_is_the_ref_asked_for_or_else_the_operators(reopen, tmp_path):
    remote = commit(tmp_path / "remote", {"a": b"1"})
    git(remote, "branch", "develop")
    git(remote, "tag", "-m", "First", "v1")
    workspace = await reopen(remote=remote, branch="develop")

    assert (await workspace.clone(URL)).origin.base_branch == "develop"
    assert (await workspace.clone(URL, "v1")).origin.base_branch == "v1"
    assert (await workspace.head()).branch is None
    assert not await workspace.has_unpushed_work()
    assert [path.name for path in workspace.folder.glob("clone-*")] == ["clone-2"]


async def test_links_and_submodules_arrive_inert_and_count_as_unchanged(cloned, tmp_path):
    remote = commit(tmp_path / "remote", {"a": b"1"})
    (remote / "link").symlink_to(tmp_path)
    commit(remote / "vendor", {"b": b"2"})
    workspace = await cloned(remote=commit(remote, {}))

    assert (await workspace.read_file("link")).text == str(tmp_path)
    assert list((tree_of(workspace) / "vendor").iterdir()) == []
    assert (await workspace.diff()).files == ()


async def test_guidance_that_is_a_link_is_followed_only_within_the_clone(reopen, tmp_path):
    (tmp_path / "secret").write_text("canary")
    remote = commit(tmp_path / "remote", {"docs/RULES.md": b"Be brief.\n"})
    (remote / "AGENTS.md").symlink_to("docs/RULES.md")
    workspace = await reopen(remote=commit(remote, {}))

    assert (await workspace.clone(URL)).guidance == "Be brief.\n"
    await workspace.write_file("AGENTS.md", "../../../secret")
    assert await workspace.guidance() == "../../../secret"


async def test_a_failed_second_clone_keeps_the_first(workspace, reopen):
    await workspace.write_file("work", "unsaved")

    for ref, cause in [("missing", "not found"), ("--upload-pack=id", "branch or a tag")]:
        with pytest.raises(WorkspaceError, match=cause):
            await workspace.clone(URL, ref)

    for opened in (workspace, await reopen()):
        assert (await opened.read_file("work")).text == "unsaved"


async def test_a_repository_without_commits_is_refused(reopen, tmp_path):
    git(tmp_path, "init", "--bare", "empty")

    with pytest.raises(WorkspaceError, match="no commit"):
        await (await reopen(remote=tmp_path / "empty")).clone(URL)


async def test_unpushed_work_outlasts_a_second_clone_until_the_workspace_is_deleted(
    workspace, tree
):
    await workspace.write_file("work", "unsaved")

    await workspace.clone(URL)

    assert (await workspace.diff()).files == ()
    assert (tree / "work").read_text() == "unsaved"
    await workspace.delete()
    assert not workspace.folder.exists()


async def test_a_second_clone_deletes_the_first_only_if_nothing_was_done_in_it(workspace):
    await workspace.clone(URL)
    await workspace.write_file("ignored.log", "the only copy")
    await workspace.clone(URL)
    await succeed(workspace, "touch only-in-a-checkpoint")
    await workspace.rollback()
    await workspace.clone(URL)

    kept = sorted(folder.name for folder in workspace.folder.glob("clone-*"))
    assert kept == ["clone-2", "clone-3", "clone-4"]


async def test_a_workspace_is_reopened_as_it_was_left_even_by_a_kill(workspace, tree, reopen):
    await workspace.write_file("work", "first")
    saved = await workspace.checkpoint("turn 1")
    for git_folder in (tree / ".git", tree.parent / "snapshots.git"):
        (git_folder / "index.lock").touch()
    (tree / ".git/refs/heads/main.lock").touch()

    reopened = await reopen()

    assert reopened.origin == workspace.origin
    assert await reopened.tree_hash() == saved.tree_hash
    assert reopened.checkpoints[-1] == saved
    await succeed(reopened, "git add work", "git commit -m x")


async def test_a_repository_taken_off_the_list_runs_no_more_commands(workspace):
    workspace.repositories = []

    with pytest.raises(WorkspaceError, match="not among"):
        await run(workspace, "ls")
