"""What the commands that manage a daemon share with it: its settings and its ledger."""

import os
from pathlib import Path

from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings


def settings(**flags: object) -> Settings:
    """Flags win over the environment, and that over `.env`."""
    given = {f"HALTWIRE_{name.upper()}": str(v) for name, v in flags.items() if v is not None}
    return load_settings(Environment({**os.environ, **given}, Path(".env")))
