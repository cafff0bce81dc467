"""One version of the keys, teams and policies, read from the ledger and made ready for use."""

import logging
from collections.abc import Mapping

from msgspec import DecodeError, Struct, json

from haltwire.kernel.callers import OPERATOR, Caller, Role
from haltwire.kernel.errors import Refused
from haltwire.kernel.policy import Bundle
from haltwire.kernel.registry import INHERITED, Key, Registry, StoredPolicy, Team, Terms
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import digest_of, operator_token
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.store.tables import KEYS, POLICIES, TEAMS
from haltwire.wire.addresses import is_loopback
from haltwire.wire.policies import Policy

log = logging.getLogger(__name__)

API_KEY_NAME = "api"
LOCAL = Key("local", "", Role.AGENT.value)
"""Whoever calls from this machine with no key, for as long as there is no key to call with."""


class Roster(Struct, frozen=True):
    registry: Registry
    keys: Mapping[str, Key]
    """By name, those that are valid."""
    by_digest: Mapping[str, Key]
    callers: Mapping[str, Caller]
    """Whom each of those digests lets in."""
    compiled: Mapping[str, Bundle | None]
    """By their text, so that the next version compiles only what has changed."""


def read_roster(
    db: Connection, settings: Settings, built_in: list[Key], earlier: Roster | None = None
) -> Roster:
    # The version comes first, so the rest is never older than it claims to be.
    version = queries.control(db).version
    if earlier and earlier.registry.version == version:
        return earlier
    keys = {key.id: key for key in all_keys(db, settings, built_in)}
    teams = {team.id: team for team in TEAMS.select(db, "")}
    known, policies = earlier.compiled if earlier else {}, POLICIES.select(db, "")
    compiled = {p.spec_json: known.get(p.spec_json) or _compile(p) for p in policies}
    registry = Registry(
        version=version,
        default_budget=settings.default_budget,
        default_terms=terms_of(LOCAL, teams, settings),
        default_safe=settings.default_safe,
        key_terms={name: terms_of(key, teams, settings) for name, key in keys.items()},
        bundles={policy.id: compiled[policy.spec_json] for policy in policies},
        bears_on_models=any(b is None or b.bears_on_models for b in compiled.values()),
    )
    valid = {name: key for name, key in keys.items() if not key.revoked_us}
    let_in = [valid[OPERATOR.key]] if settings.is_private else valid.values()
    by_digest = {key.digest: key for key in let_in}
    callers = {key.digest: Caller(key.id, Role(key.role)) for key in let_in}
    return Roster(registry, valid, by_digest, callers, compiled)


def built_in_keys(settings: Settings) -> list[Key]:
    keys = [Key("operator", digest_of(operator_token(settings)), Role.OPERATOR.value)]
    if settings.api_token:
        keys.append(Key(API_KEY_NAME, digest_of(settings.api_token), Role.AGENT.value))
    return keys


def all_keys(db: Connection, settings: Settings, built_in: list[Key]) -> list[Key]:
    """A revoked key still counts as a key, or revoking the last one would open the door."""
    stored = KEYS.select(db, "ORDER BY created_us, id")
    is_open = is_loopback(settings.host) and not (stored or settings.api_token)
    return [*built_in, LOCAL] if is_open else [*built_in, *stored]


def terms_of(key: Key, teams: Mapping[str, Team], settings: Settings) -> Terms:
    limits: tuple[int, ...] = (
        settings.daily_nanos if key.daily_nanos == INHERITED else key.daily_nanos,
        settings.monthly_nanos if key.monthly_nanos == INHERITED else key.monthly_nanos,
    )
    if key.team:
        team = teams.get(key.team, Team(key.team))
        limits += team.daily_nanos, team.monthly_nanos
    return Terms(limits, key.team, key.policy)


def _compile(policy: StoredPolicy) -> Bundle | None:
    try:
        return compile_bundle(json.decode(policy.spec_json, type=Policy))
    except (Refused, DecodeError) as error:
        log.error("Runs under the policy %r are refused until it is fixed: %s", policy.id, error)
        return None
