"""`haltwire slack manifest`."""

import json
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from haltwire.cli.terminal import note, print_json
from haltwire.kernel.errors import SetupError
from haltwire.runtime.files import write_whole
from haltwire.slack import manifest as manifests

HOOKS_FILE = Path(".slack/hooks.json")
LONGEST_NAME = 35


def manifest(
    name: Annotated[str, typer.Option(help="The app's name in Slack.")] = "haltwire",
    url: Annotated[
        str | None,
        typer.Option(help="The app's public https:// address, for HTTP in place of Socket Mode."),
    ] = None,
    code_channels: Annotated[
        bool, typer.Option(help="Leave them out for a workspace that does not have them.")
    ] = True,
    hooks: Annotated[
        bool, typer.Option("--hooks", help=f"Write {HOOKS_FILE}, so `slack run` starts the app.")
    ] = False,
    # Slack's CLI adds this to the command that it gets the manifest from.
    source: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    """Print the manifest from which Slack creates the app."""
    if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
        raise SetupError(f"--name takes 1 to {LONGEST_NAME} printable characters.")
    if url is not None and not _is_public_address(url):
        raise SetupError(
            "--url must be the https:// address at which Slack can reach the app, such as "
            f"https://agent.example.com, without {manifests.EVENTS_PATH} or a query."
        )
    if hooks and url:
        raise SetupError("`slack run` uses Socket Mode. Leave out --url or --hooks.")
    if hooks:
        _write_hooks([f"--name={name}", *([] if code_channels else ["--no-code-channels"])])
    else:
        print_json(manifests.manifest(name, url, code_channels))


def _is_public_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    has_more = set(url) & set("?#@ ") or url.rstrip("/").endswith(manifests.EVENTS_PATH)
    return parts.scheme == "https" and bool(parts.hostname) and not has_more


def _write_hooks(options: list[str]) -> None:
    # -P keeps the working directory, which may be anyone's checkout, off Python's path.
    hooks = manifests.hooks([sys.executable, "-P", "-m", "haltwire"], options)
    content = (json.dumps(hooks, indent=2) + "\n").encode()
    if HOOKS_FILE.exists() and HOOKS_FILE.read_bytes() != content:
        raise SetupError(
            f"{HOOKS_FILE} already holds other hooks, and was left as it is. Delete it, or run "
            "this in another folder."
        )
    write_whole(HOOKS_FILE, content)
    note(f"Wrote {HOOKS_FILE}. In this folder, `slack run` now installs the app and starts it.")
