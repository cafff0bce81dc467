"""How the child is started: its environment, and what Claude Code and Codex need besides."""

import fnmatch
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import json

from haltwire.cli.wrapping.job import Job
from haltwire.cli.wrapping.withholding import withheld
from haltwire.runtime.settings import Settings
from haltwire.wire.addresses import is_loopback
from haltwire.wire.redirecting import DETOURS, MANAGED_BY_HOST, past_proxies, redirected
from haltwire.wire.runs import RunToken

CLAUDE_CODE = re.compile(r"(.*/)?claude|@anthropic-ai/claude-code(@.*)?")
CODEX = re.compile(r"(.*/)?codex(\.js|-(x86_64|aarch64)-.*)?|@openai/codex(@.*)?")
LAUNCHERS = frozenset(
    {
        *("npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "node", "mise"),
        *("env", "nice", "nohup", "time", "timeout", "stdbuf", "caffeinate"),
    }
)
"""Programs whose arguments name the real one."""
CLAUDE_LOGIN = "CLAUDE_CODE_OAUTH_TOKEN"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    variables: Mapping[str, str]
    withheld: frozenset[str]
    """The credentials that the child lacks and has nothing in place of."""


def prepare(
    job: Job, variables: Mapping[str, str], settings: Settings, url: str, grant: RunToken
) -> Launch:
    kept = {name for pattern in job.kept for name in fnmatch.filter(variables, pattern)}
    hidden = withheld(variables, settings) - kept
    shown = {name: value for name, value in variables.items() if name not in hidden}
    given = redirected(shown, url, grant.run_id, grant.token)
    if is_loopback(host := urlsplit(url).hostname or ""):
        given |= past_proxies(shown, host)
    command, claude_at = list(job.command), _place_of(CLAUDE_CODE, job.command)
    if "anthropic" not in grant.providers and _has_claude_login(variables):
        del given["ANTHROPIC_API_KEY"]  # Claude Code would take any key over its login.
        if not variables.get(CLAUDE_LOGIN):
            del given[MANAGED_BY_HOST]  # With it, Claude Code does not read a stored login.
            if claude_at:
                command[claude_at:claude_at] = _claude_options(url)
    else:
        if CLAUDE_LOGIN not in kept:
            given.pop(CLAUDE_LOGIN, None)
        if claude_at:
            # It asks a person before it uses a key that it has not seen, but not a bearer token.
            given["ANTHROPIC_AUTH_TOKEN"] = given.pop("ANTHROPIC_API_KEY")
    if codex_at := _place_of(CODEX, command):
        at = _after_last_override(command, codex_at)
        command[at:at] = _codex_options(url)
    return Launch(command, given, frozenset(hidden - given.keys()))


def _place_of(client: re.Pattern[str], command: Sequence[str]) -> int:
    """Where the client's own arguments start, or 0 if the command is something else."""
    words = command if os.path.basename(command[0]) in LAUNCHERS else command[:1]
    return next((at + 1 for at, word in enumerate(words) if client.fullmatch(word)), 0)


def _claude_options(url: str) -> list[str]:
    """These beat the user's and the project's settings.json, which beat the environment."""
    variables = {"ANTHROPIC_BASE_URL": url, **dict.fromkeys(DETOURS, "")}
    return ["--settings", json.encode({"env": variables}).decode()]


def _after_last_override(command: Sequence[str], start: int) -> int:
    """The last `-c` wins, and those after a subcommand can replace all that came before it."""
    place = start
    for at, word in enumerate(takewhile("--".__ne__, command[start:]), start):
        if word in ("-c", "--config"):
            place = at + 2
        elif re.match(r"(-c|--config=)\S+=", word):
            place = at + 1
    return place


def _codex_options(url: str) -> list[str]:
    """Codex ignores OPENAI_BASE_URL. The token stays off the command line, which all can read."""
    address = json.encode(f"{url}/v1").decode()
    provider = f'name="haltwire",base_url={address},env_key="HALTWIRE_KEY",wire_api="responses"'
    return ["-c", 'model_provider="haltwire"', "-c", f"model_providers.haltwire={{{provider}}}"]


def _has_claude_login(variables: Mapping[str, str]) -> bool:
    if variables.get(CLAUDE_LOGIN):
        return True
    named, home = variables.get("CLAUDE_CONFIG_DIR"), Path(os.path.expanduser("~"))
    with suppress(OSError):
        if (Path(named or home / ".claude") / ".credentials.json").exists():
            return True
        # On macOS the login is in the keychain, and only the account is noted here.
        return b'"oauthAccount"' in (Path(named or home) / ".claude.json").read_bytes()
    return False
