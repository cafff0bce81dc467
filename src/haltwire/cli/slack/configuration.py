"""What an operator gives the Slack agent: its YAML file, and the keys to a code host."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from haltwire.kernel.errors import SetupError
from haltwire.runtime.policies.file import read_text_file
from haltwire.runtime.policies.nodes import Flaw, Node, parse
from haltwire.runtime.policies.shaping import Shaper
from haltwire.slack.config import ChannelTerms, Config, UserTerms
from haltwire.slack.workspace import GitHub, GitHubApp, mount_that_shows

Terms = ChannelTerms | UserTerms

FILE = "HALTWIRE_SLACK_FILE"
TOKEN, APP_ID, APP_KEY_FILE = (
    f"HALTWIRE_GITHUB_{name}" for name in ("TOKEN", "APP_ID", "APP_KEY_FILE")
)
_LIMITING = ("workspaces", "users", "groups", "channels")
_IF_EMPTY = {"access": "let in everyone", "approvers": "let requesters approve their own work"}


def usual_file() -> Path:
    """Never from `.env`, which may be a stranger's: the file says what may run."""
    if named := os.environ.get(FILE, "").strip():
        return Path(named).expanduser()
    return user_config_path("haltwire", appauthor=False) / "slack.yaml"


def read_config(named: Path | None) -> Config:
    """The defaults, if no file is named and the usual one does not exist."""
    if not (named or os.environ.get(FILE, "").strip() or usual_file().exists()):
        return Config()
    return read_text_file(named or usual_file(), _read)


def read_code_host(config: Config, variables: Mapping[str, str]) -> GitHub | None:
    credential: str | GitHubApp = variables.get(TOKEN, "")
    if APP_ID in variables or APP_KEY_FILE in variables:
        if credential or not (APP_ID in variables and APP_KEY_FILE in variables):
            raise SetupError(f"Set either {TOKEN}, or both {APP_ID} and {APP_KEY_FILE}.")
        path = Path(variables[APP_KEY_FILE]).expanduser()
        mounts = [mount for repository in config.repositories for mount in repository.mounts]
        if mount := mount_that_shows(path, mounts):
            raise SetupError(
                f"{APP_KEY_FILE}: the agent's commands can read {mount}. Move the key out of it."
            )
        try:
            credential = GitHubApp(variables[APP_ID], path.read_text(errors="replace"))
        except OSError as error:
            raise SetupError(f"{APP_KEY_FILE}: {path} cannot be read: {error.strerror}.") from None
        except ValueError as error:
            raise SetupError(f"{APP_KEY_FILE}: {error}") from None
    where = config.github
    return GitHub(credential, host=where.host, api_url=where.api_url) if credential else None


def _read(text: str) -> Config:
    if (root := parse(text)) is None:  # One caught half saved must not lift its limits.
        raise Flaw(1, "The file is empty. Add `repositories:`, or delete it to take the defaults.")
    shaper = Shaper()
    config = shaper.read(root, Config)
    _refuse_empty_lists(root)
    for path, problem in _misfits(config):
        raise Flaw(shaper.line_of(path), problem)
    return config


def _refuse_empty_lists(node: Node, section: str = "") -> None:
    """Striking the last name off a list must not lift the limit."""
    contents: Any = node.value
    if node.kind == "list":
        for item in contents:
            _refuse_empty_lists(item)
    elif node.kind == "mapping":
        for key, value in contents:
            name = key.value.lower()
            risk = _IF_EMPTY.get(section if name in _LIMITING else name)
            if risk and (value.is_null or not value.value):
                problem = f"is empty, which would {risk}. List some, or leave it out."
                raise Flaw(key.line, f"`{name}` {problem}")
            _refuse_empty_lists(value, name)


def _misfits(config: Config) -> list[tuple[str, str]]:
    found = []
    for n, listing in enumerate(config.repositories):
        if config.listing(listing.url) is not listing:
            found.append((f"repositories[{n}]", "This repository is listed twice. Keep one."))
    sections: dict[str, Sequence[Terms]] = {"channels": config.channels, "users": config.users}
    for section, terms in sections.items():
        ids: set[str] = set()
        for n, each in enumerate(terms):
            if each.id in ids:
                found.append((f"{section}[{n}]", f"{each.id} is listed twice. Keep one."))
            ids.add(each.id)
            if each.repository and not config.listing(each.repository):
                problem = "This is not the `url` of anything under `repositories`. Add it there."
                found.append((f"{section}[{n}].repository", problem))
    return found
