"""Policy bundles and teams, as the API and the YAML file both spell them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from haltwire.wire.fields import Budget, Dollars, Handle, Label, Text


class ApprovalRule(Struct, rename="camel", forbid_unknown_fields=True):
    tool: Text = ""
    side_effect: Text = ""


class ApprovalPolicy(Struct, rename="camel", forbid_unknown_fields=True):
    require_for: list[ApprovalRule] = []


class Policy(Struct, rename="camel", forbid_unknown_fields=True):
    """A misspelt rule would be no rule, so unknown fields are refused."""

    name: Label
    budget: Budget = field(default_factory=Budget)
    tool_allowlist: list[Text] = []
    approval_policy: ApprovalPolicy = field(default_factory=ApprovalPolicy)
    unattended: list[Text] = []
    created_at: datetime | None = None
    """Set by haltwire, like `updatedAt`. Both are ignored in a request."""
    updated_at: datetime | None = None


class Team(Struct, rename="camel", forbid_unknown_fields=True):
    name: Handle
    daily_dollars: Dollars = 0
    monthly_dollars: Dollars = 0


class PolicyFile(Struct, rename="camel", forbid_unknown_fields=True):
    """The operator's YAML file."""

    schema_version: Literal[1]
    policies: list[Policy] = []
    teams: list[Team] = []
