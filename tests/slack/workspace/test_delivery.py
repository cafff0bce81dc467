from base64 import b64encode
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace

from haltwire.slack.workspace import FileChange, GitHub, GitHubApp, PullRequest, WorkspaceError
from haltwire.testing.github import GitHubDouble, Grant
from tests.support.workspaces import URL, commit, git, succeed

NAME = "acme/shop"


@pytest.fixture
async def github(tmp_path, remote):
    async with GitHubDouble(tmp_path / "github") as github:
        github.remote = await github.add_repository(NAME, remote)
        yield github


@pytest.fixture
def hosted(cloned, github):
    async def hosted(credential=github.token, remote=github.remote):
        return await cloned(remote=remote, host=GitHub(credential, api_url=github.url))

    return hosted


async def work_on(workspace, branch=None, content="total = 2\n"):
    await workspace.write_file("src/app.py", content)
    await succeed(workspace, *[f"git switch -c {branch}"] * bool(branch), "git commit -am Fix")
    return await workspace.propose()


async def test_the_commit_that_was_proposed_is_pushed_and_a_repeat_updates_one_draft(
    hosted, github
):
    workspace = await hosted()
    approved = await work_on(workspace, "agent/fix")
    later = await work_on(workspace, content="total = 3\n")
    assert (approved.files, approved.uncommitted) == ((FileChange("src/app.py", 1, 1),), False)

    opened = await workspace.deliver(approved, "Fix", "First")

    assert opened == PullRequest(f"{URL}/pull/1", 1, "opened")
    assert await github.commit_of(NAME, "agent/fix") == approved.commit
    assert await workspace.has_unpushed_work()

    updated = await workspace.deliver(later, "Fix more", "Second")

    (pull,) = github.pulls
    assert updated == PullRequest(opened.url, 1, "updated")
    assert (pull.draft, pull.base, pull.title, pull.body) == (True, "main", "Fix more", "Second")
    assert await github.commit_of(NAME, "agent/fix") == later.commit
    assert await github.commit_of(NAME, "main") == workspace.origin.base_commit
    assert not await workspace.has_unpushed_work()


async def test_a_push_is_never_forced(hosted, github):
    workspace = await hosted()
    first = await work_on(workspace, "agent/fix")
    await workspace.deliver(first, "Fix", "")
    await succeed(workspace, "git commit --amend -m Rewritten")

    with pytest.raises(WorkspaceError, match="never forced"):
        await workspace.deliver(await workspace.propose(), "Fix", "")

    assert await github.commit_of(NAME, "agent/fix") == first.commit


async def test_only_committed_work_on_an_agent_branch_is_delivered(hosted, github):
    workspace = await hosted()
    with pytest.raises(WorkspaceError, match="named like `agent/"):
        await workspace.propose()
    await succeed(workspace, "git switch -c agent/fix", "touch stray")
    with pytest.raises(WorkspaceError, match="Commit the work first"):
        await workspace.propose()
    proposal = await work_on(workspace)
    assert proposal.uncommitted

    elsewhere = replace(proposal.origin, base_commit="0" * 40)
    for change in ({"branch": "main"}, {"commit": ""}, {"commit": "+HEAD"}, {"origin": elsewhere}):
        with pytest.raises(WorkspaceError):
            await workspace.deliver(replace(proposal, **change), "Fix", "")

    assert git(github.path_of(NAME), "branch") == "* main"


async def test_an_app_gets_a_narrow_token_for_each_step_and_none_is_left_behind(hosted, github):
    workspace = await hosted(GitHubApp(github.app_id, github.app_key))

    await workspace.deliver(await work_on(workspace, "agent/fix"), "Fix", "")

    assert list(github.grants.values())[1:] == [
        Grant({"contents": "read"}, ["shop"]),
        Grant({"contents": "write"}, ["shop"]),
        Grant({"contents": "read", "pull_requests": "write"}, ["shop"]),
    ]
    on_disk = b"".join(path.read_bytes() for path in workspace.folder.rglob("*") if path.is_file())
    for token in github.grants:
        assert token.encode() not in on_disk
        assert b64encode(f"x-access-token:{token}".encode()) not in on_disk


async def test_the_token_is_in_no_command_line(cloned, remote, tmp_path):
    seen = []

    class Watching(GitHubDouble):
        def path_of(self, name):  # Asked on each request, while git waits for the answer.
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    seen.extend(child.cmdline())
            return super().path_of(name)

    async with Watching(tmp_path / "github") as github:
        host = GitHub(github.token, api_url=github.url)
        workspace = await cloned(host=host, remote=await github.add_repository(NAME, remote))
        await workspace.deliver(await work_on(workspace, "agent/fix"), "Fix", "")

    assert {"clone", "push"} <= set(seen)
    assert [word for word in seen if github.token in word or "Authorization" in word] == []


async def test_a_mirror_is_not_shown_the_token(hosted, github, remote, tmp_path):
    async with GitHubDouble(tmp_path / "mirror") as mirror:
        mirror.grants = github.grants

        with pytest.raises(WorkspaceError, match="could not read Username"):
            await hosted(remote=await mirror.add_repository(NAME, remote))


async def test_a_refusal_by_github_is_explained_and_can_be_retried(hosted, github):
    workspace = await hosted()
    proposal = await work_on(workspace, "agent/fix")
    permissions = github.grants[github.token].permissions
    del permissions["pull_requests"]

    with pytest.raises(WorkspaceError, match=r"pushed.*403.*not accessible.*operator") as refusal:
        await workspace.deliver(proposal, "Fix", "")

    assert github.token not in str(refusal.value)
    permissions["pull_requests"] = "write"
    assert (await workspace.deliver(proposal, "Fix", "")).outcome == "opened"


async def test_work_on_a_tag_is_pushed_and_its_lack_of_a_pull_request_explained(cloned, github):
    git(github.path_of(NAME), "tag", "v1")
    host = GitHub(github.token, api_url=github.url)
    workspace = await cloned(remote=github.remote, host=host, branch="v1")
    proposal = await work_on(workspace, "agent/fix")

    with pytest.raises(WorkspaceError, match=r"agent/fix was pushed.*v1 is a tag"):
        await workspace.deliver(proposal, "Fix", "")

    assert await github.commit_of(NAME, "agent/fix") == proposal.commit


async def test_a_wrong_app_or_key_is_named(hosted, github):
    with pytest.raises(ValueError, match=r"\.pem file"):
        GitHubApp(github.app_id, "not a key")
    with pytest.raises(WorkspaceError, match="401"):
        await hosted(GitHubApp("another", github.app_key))


async def test_an_unreachable_github_is_an_ordinary_failure(cloned, closed_port, tmp_path):
    host = GitHub("made-up", api_url=f"http://127.0.0.1:{closed_port}")
    workspace = await cloned(host=host, remote=commit(tmp_path / "remote", {"src/app.py": b""}))

    with pytest.raises(WorkspaceError, match="no usable answer"):
        await workspace.deliver(await work_on(workspace, "agent/fix"), "Fix", "")


@pytest.mark.parametrize("host", [None, GitHub("made-up", host="github.invalid")])
async def test_with_no_host_for_the_repository_the_work_is_a_patch(cloned, remote, host):
    workspace = await cloned(host=host)

    patch = await workspace.deliver(await work_on(workspace, "agent/fix"), "Fix", "")

    assert patch.filename == "agent-fix.patch"
    assert b"+total = 2" in patch.content
    assert git(remote, "branch") == "* main"
    assert await workspace.has_unpushed_work()
