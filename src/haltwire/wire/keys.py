"""Keys, teams and the global stop."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from haltwire.wire.fields import HANDLE, Dollars, Handle, Text

KEY_SETTINGS = ("KEY", "OPERATOR_TOKEN", "API_TOKEN")
"""Where a client looks for its key, each after HALTWIRE_."""

Ceiling = Dollars | Literal["default"]
"""0 is no limit, and "default" is whatever the daemon's settings say."""
TeamName = Annotated[str, Meta(pattern=rf"^$(?!\n)|{HANDLE}")]


class NewKey(Struct, rename="camel", forbid_unknown_fields=True):
    name: Handle
    role: Literal["agent", "approver", "operator"] = "agent"
    team: TeamName = ""
    policy: Text = ""
    daily_dollars: Ceiling = "default"
    monthly_dollars: Ceiling = "default"
    openbox: bool = False
    """Make the token in the form that OpenBox's clients take."""
    public_key: Text = ""
    """For such a key: 32 bytes of Ed25519 in base64, under which each request must be signed."""
    did: Text = ""
    """With a public key: the DID that each request must name."""


class KeyChange(Struct, rename="camel", forbid_unknown_fields=True):
    """What is left out stays as it is."""

    team: TeamName | UnsetType = UNSET
    policy: Text | UnsetType = UNSET
    daily_dollars: Ceiling | UnsetType = UNSET
    monthly_dollars: Ceiling | UnsetType = UNSET


class Key(Struct, rename="camel"):
    name: str
    role: str
    team: str
    policy: str
    daily_dollars: float
    monthly_dollars: float
    spent_today: float
    spent_this_month: float
    created_at: datetime | UnsetType = UNSET
    revoked_at: datetime | UnsetType = UNSET
    public_key: str | UnsetType = UNSET
    did: str | UnsetType = UNSET
    token: str | UnsetType = UNSET
    """Shown once, when the key is made."""


class TeamStanding(Struct, rename="camel"):
    name: str
    daily_dollars: float
    monthly_dollars: float
    spent_today: float
    spent_this_month: float


class ConsoleLink(Struct, rename="camel"):
    path: str
    """To be opened at the daemon's address, once."""
    expires_at: datetime


class GlobalStop(Struct):
    stopped: bool
    since: datetime | UnsetType = UNSET
