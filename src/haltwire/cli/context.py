"""What the commands that manage a daemon share with it: its settings and its address."""

import os
from pathlib import Path

from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings


def environment(**flags: object) -> Environment:
    """Flags win over the environment, and that over `.env`."""
    given = {f"HALTWIRE_{name.upper()}": str(v) for name, v in flags.items() if v is not None}
    return Environment({**os.environ, **given}, Path(".env"))


def settings(**flags: object) -> Settings:
    return load_settings(environment(**flags))


def daemon_url(env: Environment) -> str:
    """Empty if the command is to work on this machine's ledger."""
    return env.get("URL", values.base_url, "")
