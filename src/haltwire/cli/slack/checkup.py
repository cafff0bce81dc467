"""What `haltwire doctor` looks at for the agent, short of Slack itself."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from haltwire.cli.slack.configuration import TOKEN, read_code_host, read_config, usual_file
from haltwire.cli.slack.serving import daemon_clients
from haltwire.kernel.errors import SetupError
from haltwire.runtime.checkup import Finding
from haltwire.slack.app import sandbox_for
from haltwire.slack.backends import load_backend
from haltwire.slack.config import Config


async def examine(variables: Mapping[str, str]) -> list[Finding]:
    try:
        config = read_config(None)
    except SetupError as error:
        return [Finding("agent", "fail", str(error))]
    return [finding async for finding in _findings(config, variables)]


async def _findings(config: Config, variables: Mapping[str, str]) -> AsyncIterator[Finding]:
    try:
        yield await _agent(config, variables)
    except SetupError as error:
        yield Finding("agent", "fail", str(error))
    if problem := await sandbox_for(config).probe():
        yield Finding("sandbox", "fail", problem)
    elif config.sandbox == "unsandboxed":
        yield Finding("sandbox", "warn", "It is off. Commands can reach this machine.")
    else:
        yield Finding("sandbox", "ok", "bubblewrap runs commands.")
    if git := shutil.which("git"):
        version = await asyncio.to_thread(subprocess.check_output, [git, "--version"], text=True)
        yield Finding("git", "ok", version.strip())
    else:
        yield Finding("git", "fail", "It is not on PATH. Install it.")
    if os.environ.get("HALTWIRE_URL", "").strip():
        try:
            async with daemon_clients():
                yield Finding("agent", "ok", "The daemon at HALTWIRE_URL takes both of its keys.")
        except SetupError as error:
            yield Finding("agent", "fail", str(error))


async def _agent(config: Config, variables: Mapping[str, str]) -> Finding:
    has_host = read_code_host(config, variables)
    with tempfile.TemporaryDirectory() as folder:
        await load_backend(config.backend, Path(folder)).close()
    if not config.repositories:
        return Finding("agent", "warn", f"It can clone nothing. List some in {usual_file()}.")
    if not has_host:
        return Finding("agent", "warn", f"Work is delivered as a patch until {TOKEN} is set.")
    return Finding("agent", "ok", f"{config.backend}; repositories: {len(config.repositories)}.")
