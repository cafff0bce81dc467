"""What `haltwire doctor` looks at. It only reads: no file is made, and no ledger migrated."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from haltwire.extras import lacking
from haltwire.kernel.accounts import NO_LIMITS
from haltwire.kernel.callers import OPERATOR, Role
from haltwire.kernel.errors import SetupError
from haltwire.kernel.registry import DEFAULT_BUNDLE, Key, Team
from haltwire.runtime.database import connector, may_exist
from haltwire.runtime.mcp.servers import check_variables
from haltwire.runtime.policies.loading import configured_file, put_team
from haltwire.runtime.prices.book import check_price_file_exists
from haltwire.runtime.prices.file import read_prices
from haltwire.runtime.provider_settings import HOMES
from haltwire.runtime.roster import LOCAL, terms_of
from haltwire.runtime.settings import Settings
from haltwire.runtime.startup import check_binding, check_tokens_differ
from haltwire.runtime.tokens import OPERATOR_TOKEN_FILE
from haltwire.runtime.views import whole_second
from haltwire.store import queries
from haltwire.store.connection import StoreDown
from haltwire.store.migrate import is_current
from haltwire.store.tables import KEYS, POLICIES, TEAMS

Status = Literal["ok", "warn", "fail"]
Result = tuple[Status, str]


class Finding(Struct):
    check: str
    status: Status
    message: str


class _Known(Struct):
    """What a daemon would go by: the ledger, with the policy file over it."""

    keys: list[Key] = []
    teams: dict[str, Team] = {}
    policies: set[str] = set()
    unfiled: set[str] = set()
    """The stored bundles that the file does not have."""
    stopped_us: int = 0
    is_whole: bool = False


def examine(settings: Settings) -> Iterator[Finding]:
    for check in (_data, _operator, _prices, _policy, _memory, _providers):
        yield _finding(check, settings)
    yield _finding(_ledger, settings, known := _Known())
    with suppress(SetupError, OSError):  # `_policy` has reported it.
        file = configured_file(settings)
        filed = {policy.name for policy in file.policies}
        known.unfiled = known.policies - filed
        known.policies |= filed
        known.teams |= {team.name: put_team(OPERATOR, team).team for team in file.teams}
    yield _finding(_budget, settings)
    if known.is_whole:
        for reading in (_bundles, _keys, _ceiling, _stop):
            yield _finding(reading, settings, known)


def _finding(check: Callable[..., Result], *arguments: object) -> Finding:
    name = check.__name__.removeprefix("_")
    try:
        return Finding(name, *check(*arguments))
    except SetupError as error:
        return Finding(name, "fail", str(error))
    except StoreDown as down:
        remedy = "Check HALTWIRE_DATA_DIR, or HALTWIRE_DATABASE_URL if it is set."
        return Finding(name, "fail", f"It cannot be opened ({down.cause}). {remedy}")
    except OSError as error:
        return Finding(name, "fail", f"{error.filename}: {error.strerror}. Check its permissions.")


def _data(settings: Settings) -> Result:
    folder = settings.data_dir
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        remedy = "Fix that, or set HALTWIRE_DATA_DIR to another."
        return "fail", f"{nearest} is not a folder that you can write to. {remedy}"
    if nearest != folder:
        return "ok", f"{folder} will be made at the first start."
    return _privacy(folder, "700")


def _operator(settings: Settings) -> Result:
    path = settings.data_dir / OPERATOR_TOKEN_FILE
    if not (settings.operator_token or path.exists()):
        return "ok", f"{path} will be made at the first start."
    check_tokens_differ(settings)
    return ("ok", "From the settings.") if settings.operator_token else _privacy(path, "600")


def _privacy(path: Path, mode: str) -> Result:
    if path.stat().st_mode & 0o077:
        return "warn", f"Other users can open {path}. Run: chmod {mode} {shlex.quote(str(path))}"
    return "ok", f"{path} is private."


def _prices(settings: Settings) -> Result:
    check_price_file_exists(settings)
    if entries := read_prices(settings.pricing_file):
        return "ok", f"Prices of your own in {settings.pricing_file}: {len(entries)}."
    return "ok", "The catalog's alone."


def _policy(settings: Settings) -> Result:
    check_variables(settings)
    path = settings.policy_file
    return "ok", f"{path} is valid." if path.exists() else f"None: there is no {path}."


def _memory(settings: Settings) -> Result:
    folder = settings.memory_dir
    if not folder.exists():
        return "ok", f"None: there is no {folder}."
    if folder.is_dir() and os.access(folder, os.R_OK | os.X_OK):
        return "ok", f"Agents can read the notes in {folder}."
    return "fail", f"{folder} is not a folder that you can read. Check HALTWIRE_MEMORY_DIR."


def _providers(settings: Settings) -> Result:
    from haltwire.runtime.providers.directory import Directory

    providers = Directory(settings).providers
    added = [p for name, p in providers.items() if name not in HOMES]
    if keyless := next((p for p in added if p.needs_key and not p.api_key), None):
        return "warn", f"{keyless.name} has no key. Set {keyless.key_name}."
    default = settings.default_provider
    if default == "bedrock" and not find_spec("botocore"):
        return "fail", f"Bedrock {lacking('bedrock')}"
    # Nothing here can show whether these two are in use.
    usual = [p for name, p in providers.items() if name not in ("ollama", "bedrock")]
    wanted = [providers[default]] if default else usual
    if any(provider.is_usable for provider in wanted):
        usable = [p.name for p in providers.values() if p.is_usable and p in wanted]
        return "ok", f"Set up: {', '.join(usable)}."
    names = " or ".join(provider.key_name for provider in wanted)
    return (
        "warn",
        f"Agents must bring a provider's key, and so can go around haltwire. Set {names}.",
    )


def _ledger(settings: Settings, known: _Known) -> Result:
    if not may_exist(settings):
        known.is_whole = True
        return "ok", "It will be made at the first start."
    with closing(connector(settings)()) as db:
        if not db.has_table("migrations"):
            known.is_whole = True
            return "ok", "Its tables will be made at the first start."
        if not is_current(db):
            return "warn", "It is of an earlier release. Back it up: the next start migrates it."
        known.keys = KEYS.select(db, "ORDER BY id")
        known.teams = {team.id: team for team in TEAMS.select(db, "")}
        known.policies = {policy.id for policy in POLICIES.select(db, "")}
        known.stopped_us, known.is_whole = queries.control(db).stopped_us, True
    return "ok", f"It opens, in {settings.ledger_name}."


def _budget(settings: Settings) -> Result:
    if settings.default_budget == NO_LIMITS:
        return "warn", "The default budget of a run has no limit. Set HALTWIRE_DEFAULT_DOLLARS."
    return "ok", "A run that names no budget gets the default."


def _bundles(settings: Settings, known: _Known) -> Result:
    if not known.unfiled:
        return "ok", "The ledger has none but the file's."
    names = ", ".join(sorted(known.unfiled))
    found = f"In the ledger and not in the file: {names}."
    if DEFAULT_BUNDLE not in known.unfiled:
        return "ok", found
    remedy = f"If it should not, run `haltwire policy delete {DEFAULT_BUNDLE}`."
    return "warn", f"{found} The bundle {DEFAULT_BUNDLE} binds every run. {remedy}"


def _keys(settings: Settings, known: _Known) -> Result:
    check_binding(settings, has_keys=bool(known.keys))
    valid = [key for key in known.keys if not key.revoked_us]
    if lost := [key for key in valid if key.policy and key.policy not in known.policies]:
        named = ", ".join(f"{key.id} ({key.policy})" for key in lost)
        remedy = "Store it again, or run `haltwire keys set NAME --policy OTHER`."
        return "fail", f"These keys name a missing policy, and are refused: {named}. {remedy}"
    if known.keys or settings.api_token:
        return "ok", "Every caller needs a key."
    return "warn", "Any program on this machine can call. Run `haltwire keys create NAME`."


def _ceiling(settings: Settings, known: _Known) -> Result:
    unlimited = [
        key.id if key is not LOCAL else "the built-in keys"
        for key in (LOCAL, *known.keys)
        if not (key.revoked_us or key.role == Role.APPROVER)
        and not any(terms_of(key, known.teams, settings).limits_nanos)
    ]
    if unlimited:
        remedy = "Set HALTWIRE_DAILY_DOLLARS, or run `haltwire keys set NAME --daily-dollars N`."
        return "warn", f"New runs can spend without end under {', '.join(unlimited)}. {remedy}"
    return "ok", "Every key has a daily or monthly budget."


def _stop(settings: Settings, known: _Known) -> Result:
    if known.stopped_us:
        since = f"{whole_second(known.stopped_us):%Y-%m-%d %H:%M} UTC"
        return "warn", f"Every run has been stopped since {since}. Run `haltwire unstop`."
    return "ok", "The global stop is off."
