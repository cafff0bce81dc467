"""Running commands in real bubblewrap. Every canary is a file, variable or listener of our own."""

import asyncio
import os
import socket

import pytest
import uvloop

from haltwire.slack.workspace import Bubblewrap, Unsandboxed, WorkspaceError
from tests.support.workspaces import URL, commit, git, run, succeed, tree_of


async def test_the_usual_commands_work_without_approval(workspace):
    await workspace.write_file("new", "x\n")
    story = {
        "cat src/app.py": "total = 1",
        "find . -name '*.py'": "./src/app.py",
        "grep -rn two README.md": "2:two",
        "head -1 README.md": "one",
        "tail -n 1 README.md": "three",
        "wc -l README.md": "3",
        "ls src": "app.py",
        "pwd": "/workspace",
        "git status --short": "?? new",
        "git branch spare": "",
        "git switch -c agent/x": "",
        "git add -A": "",
        "git diff --cached": "+x",
        "git commit -m 'Add ../new'": "1 file changed",
        "git log --oneline": "Add ../new",
        "git show HEAD:new": "x",
        "git blame new": "haltwire",
        "git ls-files": "new",
        "git switch spare": "",
        "git rev-parse --abbrev-ref HEAD": "spare",
        "git branch": "agent/x",
    }
    for text, expected in story.items():
        result = await workspace.run(await workspace.classify(text))
        assert result.exit_code == 0, str(result)
        assert expected in result.stdout


async def test_a_command_that_asks_does_not_run_without_approval(workspace, tree, tmp_path):
    asking, harmless = await workspace.classify("touch x"), await workspace.classify("cat later")
    (tree / "later").symlink_to(tmp_path)

    for command in (asking, harmless):
        with pytest.raises(WorkspaceError, match="needs approval"):
            await workspace.run(command)
    assert not (tree / "x").exists()


async def test_failures_are_ordinary_results(workspace):
    failed = await run(workspace, "A=b sh -c 'pwd; echo $A >&2; cat; exit 3'", "src")
    missing = await run(workspace, "no-such-program && ls")

    assert str(failed) == "Exit code 3.\nstdout:\n/workspace/src\n\nstderr:\nb\n"
    assert missing.exit_code == 127
    assert "no-such-program" in missing.stderr
    assert "no shell" in str(missing)


async def test_files_variables_and_listeners_outside_are_out_of_reach(
    cloned, tmp_path, monkeypatch
):
    monkeypatch.setenv("DATABASE_URL", "canary")
    (tmp_path / "secret").write_text("canary")
    workspace = await cloned(variables={"LISTED": "yes"})
    (tree_of(workspace) / "link").symlink_to(tmp_path / "secret")

    for path in (tmp_path / "secret", "link", workspace.folder / "workspace.json", "../core.git"):
        assert "No such file" in (await run(workspace, f"cat {path}")).stderr
    environments = await run(workspace, "sh -c 'env; grep -a canary /proc/*/environ'")
    assert "LISTED=yes" in environments.stdout
    assert "canary" not in environments.stdout
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "refused" in (await run(workspace, f"bash -c ': >/dev/tcp/127.0.0.1/{port}'")).stderr


@pytest.mark.parametrize("run_on", [asyncio.run, uvloop.run])
def test_a_command_has_three_descriptors_and_can_open_its_output_by_name(cloned, tmp_path, run_on):
    async def descriptors():
        return await succeed(await cloned(), "sh -c 'ls /proc/$$/fd; echo end > /dev/stdout'")

    with (tmp_path / "canary").open("w") as canary:
        os.set_inheritable(canary.fileno(), True)  # As one is that a shell or systemd passed on.
        assert run_on(descriptors()).split() == ["0", "1", "2", "end"]


async def test_a_command_has_no_privileges_and_writes_only_the_clone_and_scratch(workspace):
    status = await succeed(workspace, "grep -E ^(Uid|CapEff) /proc/self/status")
    test = "for d in / /usr /etc /dev /tmp $HOME . .git; do test -w $d && echo $d; done; true"

    assert status.split() == ["Uid:", *["1000"] * 4, "CapEff:", "0" * 16]
    assert (await succeed(workspace, f"sh -c '{test}'")).split() == ["/tmp", "/home/agent", "."]


async def test_only_git_writes_dot_git_and_never_its_config_or_hooks(workspace, tree):
    config = (tree / ".git/config").read_text()

    for command in (
        "touch .git/x",
        "mv .git elsewhere",
        "git config core.pager x",
        "git diff --output=.git/hooks/pre-commit",
    ):
        assert (await run(workspace, command)).exit_code != 0

    assert (tree / ".git/config").read_text() == config
    assert list((tree / ".git/hooks").iterdir()) == []
    assert await succeed(workspace, "git tag v1", "git tag") == "v1\n"


async def test_a_planted_hook_does_not_run(workspace, tree):
    hook = tree / ".git/hooks/post-commit"
    hook.write_text("#!/bin/sh\n: > ran\n")
    hook.chmod(0o755)

    await succeed(
        workspace, "git commit --allow-empty -m x", "git commit --amend --allow-empty -m y"
    )

    assert not (tree / "ran").exists()
    git(tree, "commit", "--allow-empty", "-m", "The hook is a working one")
    assert (tree / "ran").exists()


async def test_a_nested_repositorys_config_is_never_obeyed(workspace, tree):
    nested = commit(tree / "nested", {"a": b"1", ".gitattributes": b"* filter=planted\n"})
    await workspace.write_file(".gitmodules", '[submodule "n"]\npath = nested\nignore = none\n')
    await succeed(workspace, "git add -A", "git commit -m x")
    git(nested, "config", "filter.planted.clean", ": > ran; echo PLANTED >&2")
    git(nested, "config", "core.fsmonitor", ": > ran; echo PLANTED >&2")
    (nested / "a").write_text("2")

    for command, directory in [("git status", "."), ("git status", "nested"), ("git add -A", ".")]:
        result = await workspace.run(await workspace.classify(command, directory))
        assert "PLANTED" not in result.stderr
    assert "nested/a" in await workspace.changed_since(None)
    assert "nested/a" in (await workspace.diff()).text

    assert not (nested / "ran").exists()
    git(tree, "status")
    assert (nested / "ran").exists()


async def test_files_laid_out_as_a_bare_repository_are_not_taken_for_one(workspace):
    planted = '[core]\nbare = false\nworktree = .\nfsmonitor = "echo PLANTED >&2"\n'
    layout = {"HEAD": "ref: refs/heads/x\n", "config": planted, "objects/x": "", "refs/x": ""}
    for name, content in layout.items():
        await workspace.write_file(f"bare/{name}", content)

    result = await run(workspace, "git status", "bare")

    assert "On branch main" in result.stdout
    assert result.stderr == ""


async def test_an_unasked_command_is_the_systems_own_program(cloned):
    workspace = await cloned(variables={"PATH": "/workspace/bin:/usr/bin"}, preapproved=("mine",))
    for name in ("ls", "mine"):
        await workspace.write_file(f"bin/{name}", "#!/bin/sh\necho planted\n")
    await succeed(workspace, "chmod -R +x bin")

    assert (await workspace.run(await workspace.classify("ls src"))).stdout == "app.py\n"
    assert (await workspace.run(await workspace.classify("mine"))).stdout == "planted\n"


async def test_a_mount_is_read_only_and_may_not_expose_the_data(cloned, reopen, tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "version").write_text("9")
    workspace = await cloned(mounts=(str(tools),))

    assert await succeed(workspace, f"cat {tools}/version") == "9"
    assert "Read-only" in (await run(workspace, f"touch {tools}/x")).stderr
    with pytest.raises(WorkspaceError, match="holds haltwire's data"):
        await run(await reopen(mounts=(str(tmp_path),)), "true")


async def test_no_command_runs_where_it_could_read_haltwires_dotenv(cloned, tmp_path, monkeypatch):
    (app := tmp_path / "app").mkdir()
    (app / ".env").write_text("SLACK_BOT_TOKEN=canary")
    workspace = await cloned(mounts=(str(app),))
    monkeypatch.chdir(app)

    with pytest.raises(WorkspaceError, match=r"holds haltwire's \.env"):
        await run(workspace, f"cat {app}/.env")


@pytest.mark.parametrize("program", ["no-such-bwrap", "false"])
async def test_without_a_working_bubblewrap_files_work_and_commands_do_not(reopen, program):
    workspace = await reopen(sandbox=Bubblewrap(program), setup="touch ran")

    cloned = await workspace.clone(URL)
    await workspace.write_file("new", "x")

    assert "install bubblewrap" in cloned.setup.stopped
    assert [file.path for file in (await workspace.diff()).files] == ["new"]
    with pytest.raises(WorkspaceError, match="install bubblewrap"):
        await run(workspace, "ls")


async def test_unsandboxed_commands_all_ask_and_still_get_no_secrets(cloned, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "canary")
    workspace = await cloned(sandbox=Unsandboxed())

    with pytest.raises(WorkspaceError, match="no sandbox"):
        await workspace.run(await workspace.classify("ls"))
    assert "canary" not in await succeed(workspace, "env")
    assert (await run(workspace, "no-such-program")).exit_code == 127
