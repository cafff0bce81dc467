import pytest

from haltwire.slack.workspace import Bubblewrap, Repository, Workspace
from tests.support.workspaces import URL, commit, tree_of

FILES = {
    "README.md": b"one\ntwo\nthree\n",
    "AGENTS.md": b"\xef\xbb\xbfRun the tests.\n",
    ".gitignore": b"*.log\n",
    "src/app.py": b"total = 1\n",
}


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    """Shared: do not change it."""
    return commit(tmp_path_factory.mktemp("remote"), FILES)


@pytest.fixture(scope="session")
def bubblewrap():
    return Bubblewrap()


@pytest.fixture
def reopen(tmp_path, remote, bubblewrap):
    """Open this test's workspace. Other keywords are settings of its one repository."""

    async def reopen(sandbox=bubblewrap, host=None, limits=None, remote=remote, **settings):
        listed = [Repository(url=URL, remote=str(remote), **settings)]
        return await Workspace.open(
            tmp_path / "workspace", repositories=listed, sandbox=sandbox, host=host, limits=limits
        )

    return reopen


@pytest.fixture
def cloned(reopen):
    async def cloned(**settings):
        workspace = await reopen(**settings)
        await workspace.clone(URL)
        return workspace

    return cloned


@pytest.fixture
async def workspace(cloned):
    return await cloned()


@pytest.fixture
def tree(workspace):
    return tree_of(workspace)
