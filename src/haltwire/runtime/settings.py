"""Every setting, checked at start-up. A bad value stops it, with the name and the reason."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import SetupError
from haltwire.kernel.globs import Globs
from haltwire.kernel.money import usd
from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.runtime.notify.settings import Channels, load_channels
from haltwire.runtime.provider_settings import HOMES, Provider, built_in
from haltwire.runtime.telemetry.settings import Export, load_export
from haltwire.wire.fields import MAX_COUNT, MAX_DOLLARS, MAX_TOKENS

DEFAULT_BUDGET = Budget(nanos=usd(5), loops=100, seconds=3600)


@dataclass(frozen=True)
class Mcp:
    upstream: str = field(repr=False)
    allowlist: tuple[str, ...]
    read_only: tuple[str, ...]
    wait_s: int
    max_processes: int
    idle_s: int
    variables: Mapping[str, str] = field(repr=False)
    """What `${NAME}` can stand for in the policy file."""


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    workers: int
    data_dir: Path
    database_url: str = field(repr=False)
    pricing_file: Path
    pricing_file_is_named: bool
    policy_file: Path
    policy_file_is_named: bool
    policy_file_is_trusted: bool
    file_keys: Mapping[str, str] = field(repr=False)
    """The variables from which the providers in that file may take their keys."""
    memory_dir: Path
    signing_key_file: Path
    providers: dict[str, Provider]
    """The built-in ones."""
    default_provider: str
    default_budget: Budget
    daily_nanos: int
    monthly_nanos: int
    default_safe: bool
    approval_ttl_s: int
    channels: Channels
    idle_s: int
    wait_s: int
    silence_s: int
    drain_s: int
    max_calls: int
    mcp: Mcp
    takes_spans: bool
    export: Export | None
    metrics_token: str = field(repr=False)
    api_token: str = field(repr=False)
    operator_token: str = field(repr=False)
    is_private: bool = False
    """Whether to let in only the operator, and the run tokens that this process issued."""
    lasting_token: str = field(default="", repr=False)
    """If private: the operator's token as it was set, which this process's own stands in for."""

    @property
    def ledger_name(self) -> str:
        return "PostgreSQL" if self.database_url else str(self.data_dir)


def load_settings(env: Environment) -> Settings:
    data_dir = env.get("DATA_DIR", _path, None) or user_data_path("haltwire", appauthor=False)
    pricing_file = env.get("PRICING_FILE", _path, None)
    named_file = env.get("POLICY_FILE", _path, None)
    policy_file = named_file or user_config_path("haltwire", appauthor=False) / "haltwire.yaml"
    # The file can add providers, and then the name is checked when it is read.
    provider_name = str.lower if os.path.exists(policy_file) else values.one_of(*HOMES)
    return Settings(
        host=env.get("HOST", str, "127.0.0.1"),
        port=env.get("PORT", _whole(0, 65535), 7070),
        workers=env.get("WORKERS", _whole(1, 256), 1),
        data_dir=data_dir,
        database_url=_database_url(env),
        pricing_file=pricing_file or data_dir / "prices.json",
        pricing_file_is_named=pricing_file is not None,
        policy_file=policy_file,
        policy_file_is_named=named_file is not None,
        policy_file_is_trusted=not env.only_in_file("POLICY_FILE"),
        file_keys=env.keys_for("POLICY_FILE"),
        memory_dir=env.get("MEMORY_DIR", _path, _path("memory")),
        signing_key_file=env.get("SIGNING_KEY_FILE", _path, data_dir / "signing.key"),
        providers={name: built_in(env, name) for name in HOMES},
        default_provider=env.get("DEFAULT_PROVIDER", provider_name, ""),
        default_budget=_default_budget(env),
        daily_nanos=env.get("DAILY_DOLLARS", _dollars, usd(100)),
        monthly_nanos=env.get("MONTHLY_DOLLARS", _dollars, 0),
        default_safe=env.get("APPROVAL_DEFAULT_SAFE", _switch, True),
        approval_ttl_s=env.get("APPROVAL_TTL_SECONDS", _whole(1), 86_400),
        channels=load_channels(env),
        idle_s=env.get("IDLE_SECONDS", _whole(1), 1800),
        wait_s=env.get("WAIT_SECONDS", _whole(1), 240),
        silence_s=env.get("SILENCE_SECONDS", _whole(1), 600),
        drain_s=env.get("DRAIN_SECONDS", _whole(0), 25),
        max_calls=env.get("MAX_CALLS", _whole(1), 4096),
        mcp=_mcp(env),
        takes_spans=env.get("OTEL_INGRESS_ENABLED", _switch, False),
        export=load_export(env),
        metrics_token=env.get("METRICS_TOKEN", values.secret, ""),
        api_token=env.get("API_TOKEN", values.secret, ""),
        operator_token=env.get("OPERATOR_TOKEN", values.secret, ""),
    )


def _mcp(env: Environment) -> Mcp:
    return Mcp(
        upstream=env.get("MCP_UPSTREAM", values.whole_url, "").rstrip("/"),
        allowlist=env.get("MCP_ALLOWLIST", _globs, ()),
        read_only=env.get("MCP_READONLY", _names, ()),
        wait_s=env.get("MCP_APPROVAL_TIMEOUT", _whole(0), 0) or 110,
        max_processes=env.get("MCP_MAX_PROCESSES", _whole(1), 32),
        idle_s=env.get("MCP_IDLE_SECONDS", _whole(1), 1800),
        variables=env.keys_for("POLICY_FILE"),
    )


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _globs(text: str) -> tuple[str, ...]:
    try:
        Globs(globs := _names(text))
    except ValueError as error:
        raise ValueError(f"cannot be used: {error}") from None
    return globs


def _database_url(env: Environment) -> str:
    if env.only_in_file("DATABASE_URL") and "PGPASSWORD" in env.process:
        raise SetupError(
            "HALTWIRE_DATABASE_URL comes from .env and PGPASSWORD from the environment, and an "
            "address in .env is sent no credential from elsewhere. Set both in one place."
        )
    return env.get("DATABASE_URL", str, "")


def _default_budget(env: Environment) -> Budget:
    """Setting any of the four replaces the built-in budget as a whole."""
    limits = (
        env.get("DEFAULT_DOLLARS", _dollars, None),
        env.get("DEFAULT_TOKENS", _whole(0, MAX_TOKENS), None),
        env.get("DEFAULT_LOOPS", _clamped, None),
        env.get("DEFAULT_SECONDS", _clamped, None),
    )
    if all(limit is None for limit in limits):
        return DEFAULT_BUDGET
    return Budget(*(limit or 0 for limit in limits))


def _whole(least: int, most: int = MAX_COUNT) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise ValueError(f"must be a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def _clamped(text: str) -> int:
    """A row of nines is a way to write "no limit", which RiskKernel accepts."""
    return min(_whole(0, 2**63 - 1)(text), MAX_COUNT)


def _dollars(text: str) -> int:
    try:
        if 0 <= (amount := Decimal(text.removeprefix("$"))) <= MAX_DOLLARS:
            return usd(amount)
    except InvalidOperation:
        pass
    raise ValueError(f"must be an amount of dollars such as 2.50, or 0 for no limit, not {text!r}")


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError(f"must be true or false, not {text!r}")
    return text.lower() in ("true", "yes", "on", "1")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()
