"""Git, with every way that a repository has of naming a program switched off."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.limits import MIB
from haltwire.slack.workspace.processes import Ends, Launch, Watch, execute

_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.quotePath": "false",
    "credential.helper": "",
    "safe.bareRepository": "explicit",
    "diff.ignoreSubmodules": "dirty",
    "http.followRedirects": "false",
    # Tracking would be written to the config, which is read-only in the sandbox.
    "branch.autoSetupMerge": "false",
    # Checkpoints are objects that no ref points to.
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_VARIABLES = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "false",
    "GIT_AUTHOR_NAME": "haltwire",
    "GIT_AUTHOR_EMAIL": "agent@haltwire.invalid",
    "GIT_COMMITTER_NAME": "haltwire",
    "GIT_COMMITTER_EMAIL": "agent@haltwire.invalid",
    "LANG": "C.UTF-8",
}
_FOR_REACHING_A_REMOTE = (
    *("PATH", "SSH_AUTH_SOCK", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
)
_MAX_OUTPUT_BYTES = 256 * MIB

NO_PROGRAMS = {"PATH": "/nonexistent", "GIT_EXEC_PATH": "/nonexistent"}
"""Git then cannot start another git in a nested repository, whose config would be obeyed."""


def hardened(config: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment of every git. Settings travel in it, since anyone can read an argv."""
    settings = {**_CONFIG, **(config or {})}
    environment = {**_VARIABLES, "GIT_CONFIG_COUNT": str(len(settings))}
    for position, (key, value) in enumerate(settings.items()):
        environment[f"GIT_CONFIG_KEY_{position}"] = key
        environment[f"GIT_CONFIG_VALUE_{position}"] = value
    return environment


def pinned(git_dir: Path, tree: Path) -> dict[str, str]:
    """With these, git never goes looking for a repository among the files."""
    return {"GIT_DIR": str(git_dir), "GIT_COMMON_DIR": str(git_dir), "GIT_WORK_TREE": str(tree)}


def reaching(remote: str, authorization: str | None) -> dict[str, str]:
    """The environment for a clone or a push. The credential goes to that remote alone."""
    header = {f"http.{remote}.extraHeader": f"Authorization: {authorization}"}
    return {
        **{name: os.environ[name] for name in _FOR_REACHING_A_REMOTE if name in os.environ},
        **hardened(header if authorization else None),
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
        "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
    }


async def output_of(
    launch: Launch,
    action: str,
    *,
    stdin: bytes | None = None,
    timeout_s: float = 120,
    watches: Sequence[Watch] = (),
) -> bytes:
    """Run one of the workspace's own git commands, which must succeed."""
    chunks: list[bytes] = []
    errors = Ends(1000)
    outcome = await execute(
        launch,
        chunks.append,
        errors.add,
        timeout_s=timeout_s,
        output_bytes=_MAX_OUTPUT_BYTES,
        stdin=stdin,
        watches=watches,
    )
    if outcome != 0:
        cause = outcome if isinstance(outcome, str) else errors.text().strip()
        raise WorkspaceError(f"git {action} failed. {cause}")
    return b"".join(chunks)


def git_program() -> str:
    if program := shutil.which("git"):
        return program
    raise WorkspaceError("git is not installed. An operator must install it.")


@dataclass(frozen=True)
class Git:
    """A repository that no command can write to, so git may be run on it outside the sandbox."""

    folder: Path
    tree: Path
    environment: Mapping[str, str] = field(default_factory=lambda: hardened() | NO_PROGRAMS)

    async def __call__(
        self, *arguments: str, stdin: bytes | None = None, timeout_s: float = 120
    ) -> bytes:
        environment = {**self.environment, **pinned(self.folder, self.tree)}
        argv = [git_program(), *arguments]
        launch = Launch(argv, environment, self.tree, tethered=arguments[0] == "push")
        return await output_of(launch, arguments[0], stdin=stdin, timeout_s=timeout_s)
