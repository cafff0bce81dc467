"""What is checked and stored once, before anything is served."""

from contextlib import closing

from haltwire.kernel.errors import SetupError
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.policies.loading import commands_for, configured_file
from haltwire.runtime.providers.directory import Directory
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import operator_token
from haltwire.store.connection import Connect
from haltwire.store.tables import KEYS
from haltwire.store.transaction import Clock, Writer
from haltwire.wire.addresses import is_loopback


def prepare_ledger(settings: Settings, clock: Clock = wall_clock) -> Connect:
    """Migrate the ledger, refuse an unsafe set-up, and store what the policy file says."""
    check_tokens_differ(settings)
    commands = commands_for(configured_file(settings))
    connect = open_database(settings)
    Directory(settings)
    with closing(connect()) as db:
        check_binding(settings, has_keys=bool(KEYS.select(db, "LIMIT 1")))
    with closing(Writer(connect, clock)) as writer:
        writer.run_all(commands)
    return connect


def check_tokens_differ(settings: Settings) -> None:
    if operator_token(settings) == settings.api_token:
        raise SetupError(
            "HALTWIRE_API_TOKEN is the operator's token, so every agent would be the operator. "
            "Give it a value of its own."
        )


def check_binding(settings: Settings, *, has_keys: bool) -> None:
    if not (is_loopback(settings.host) or settings.api_token or has_keys):
        raise SetupError(
            f"Binding to {settings.host} needs a key, since others can reach it. Run `haltwire "
            "keys create NAME`, or set HALTWIRE_API_TOKEN to a long random secret."
        )
