"""Keys and teams, from the API's terms to the ledger's and back."""

import re

from msgspec import UNSET, UnsetType

from haltwire.kernel.callers import Caller
from haltwire.kernel.configuring import ChangeKey, CreateKey
from haltwire.kernel.errors import Refused
from haltwire.kernel.money import to_dollars, usd
from haltwire.kernel.periods import day_id, period_ids, utc_day
from haltwire.kernel.registry import INHERITED, Key, Team
from haltwire.runtime.roster import all_keys, built_in_keys, terms_of
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import OPENBOX_PREFIX, digest_of, new_token
from haltwire.runtime.views import moment
from haltwire.store.connection import Connection
from haltwire.store.tables import KEYS, PERIODS, TEAMS
from haltwire.wire import keys as wire
from haltwire.wire.secrets import KEY_PREFIX


def create_key(caller: Caller, new: wire.NewKey) -> tuple[str, CreateKey]:
    """The token, which is shown this once, and the command that stores its hash."""
    _check_identity(new)
    token = new_token(OPENBOX_PREFIX if new.openbox else KEY_PREFIX)
    limits = _nanos(new.daily_dollars), _nanos(new.monthly_dollars)
    key = Key(new.name, digest_of(token), new.role, new.team, new.policy, *limits)
    key.public_key, key.did = new.public_key, new.did
    return token, CreateKey(caller, key)


def _check_identity(new: wire.NewKey) -> None:
    if new.openbox and new.role != "agent":
        problem = "An OpenBox key is an agent's. Leave the role out."
    elif new.public_key and not new.openbox:
        problem = "Only an OpenBox key can have a public key. Ask for one with `openbox`."
    elif new.did and not new.public_key:
        problem = "A DID proves nothing without a public key. Give that too."
    elif new.public_key and not re.fullmatch("[A-Za-z0-9+/]{43}=", new.public_key):
        problem = "The public key is not valid. Give the 32 raw bytes of an Ed25519 key in base64."
    elif new.did and not re.fullmatch("did:aip:[0-9A-Fa-f-]{32,36}", new.did):
        problem = "The DID is not valid. Write it as did:aip:UUID."
    else:
        return
    raise Refused("bad_request", problem)


def change_key(caller: Caller, name: str, change: wire.KeyChange) -> ChangeKey:
    changes: dict[str, object] = {"team": change.team, "policy": change.policy}
    for field, dollars in (
        ("daily_nanos", change.daily_dollars),
        ("monthly_nanos", change.monthly_dollars),
    ):
        changes[field] = dollars if isinstance(dollars, UnsetType) else _nanos(dollars)
    return ChangeKey(caller, name, {k: v for k, v in changes.items() if v is not UNSET})


def list_keys(db: Connection, settings: Settings, now_us: int) -> list[wire.Key]:
    return show_keys(db, all_keys(db, settings, built_in_keys(settings)), settings, now_us)


def show_keys(db: Connection, keys: list[Key], settings: Settings, now_us: int) -> list[wire.Key]:
    spent = _spent(db, [period_ids(day_id(utc_day(now_us), key.id), "") for key in keys])
    return [
        wire.Key(
            name=key.id,
            role=key.role,
            team=key.team,
            policy=key.policy,
            daily_dollars=to_dollars(limits[0]),
            monthly_dollars=to_dollars(limits[1]),
            spent_today=today,
            spent_this_month=month,
            created_at=moment(key.created_us) if key.created_us else UNSET,
            revoked_at=moment(key.revoked_us) if key.revoked_us else UNSET,
            public_key=key.public_key or UNSET,
            did=key.did or UNSET,
        )
        for key, (today, month) in zip(keys, spent, strict=True)
        for limits in [terms_of(key, {}, settings).limits_nanos]
    ]


def list_teams(db: Connection, now_us: int) -> list[wire.TeamStanding]:
    """Those that have a budget, and those that only keys name."""
    named = {key.team: Team(key.team) for key in KEYS.select(db, "WHERE team <> ''")}
    teams = named | {team.id: team for team in TEAMS.select(db, "")}
    return _show_teams(db, [teams[name] for name in sorted(teams)], now_us)


def show_team(db: Connection, name: str, now_us: int) -> wire.TeamStanding:
    return _show_teams(db, [TEAMS.get(db, name) or Team(name)], now_us)[0]


def _show_teams(db: Connection, teams: list[Team], now_us: int) -> list[wire.TeamStanding]:
    spent = _spent(db, [period_ids(day_id(utc_day(now_us), ""), team.id)[2:] for team in teams])
    return [
        wire.TeamStanding(t.id, to_dollars(t.daily_nanos), to_dollars(t.monthly_nanos), *amounts)
        for t, amounts in zip(teams, spent, strict=True)
    ]


def _spent(db: Connection, groups: list[tuple[str, ...]]) -> list[list[float]]:
    periods = PERIODS.load(db, [id for ids in groups for id in ids])
    dollars = {period.id: to_dollars(period.spent_nanos) for period in periods}
    return [[dollars.get(id, 0) for id in ids] for ids in groups]


def _nanos(dollars: float | str) -> int:
    return INHERITED if dollars == "default" else usd(dollars)
