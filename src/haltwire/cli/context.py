"""What the commands that manage a daemon share with it: its settings and its address."""

import os
from pathlib import Path

from haltwire.kernel.errors import SetupError
from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings


def environment(**flags: object) -> Environment:
    """Flags win over the environment, and that over `.env`."""
    given = {f"HALTWIRE_{name.upper()}": str(v) for name, v in flags.items() if v is not None}
    return Environment({**os.environ, **given}, Path(".env"))


def settings(**flags: object) -> Settings:
    return load_settings(environment(**flags))


def local_settings() -> Settings:
    """For a command that the API cannot serve, and that must not act here in the daemon's place."""
    env = environment()
    if url := daemon_url(env):
        where = " in .env" if env.only_in_file("URL") else ""
        raise SetupError(
            f"HALTWIRE_URL{where} names the daemon at {url}, and this command cannot work through "
            "one. Run it without HALTWIRE_URL, where that daemon's settings and files are."
        )
    return load_settings(env)


def daemon_url(env: Environment) -> str:
    """Empty if the command is to work on this machine's ledger."""
    return env.get("URL", values.base_url, "")
