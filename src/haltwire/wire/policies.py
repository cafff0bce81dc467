"""Policy bundles and teams, as the API and the YAML file both spell them."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from haltwire.wire.fields import Budget, Count, Dollars, Handle, Label, Text

Expression = Annotated[str, Meta(max_length=2048, pattern=r"^\s*[^\x00\s][^\x00]*$")]
BuiltInPattern = Literal["email", "card", "phone", "iban", "ssn", "ip", "secret"]


class ApprovalRule(Struct, rename="camel", forbid_unknown_fields=True):
    tool: Text = ""
    side_effect: Text = ""


class ApprovalPolicy(Struct, rename="camel", forbid_unknown_fields=True):
    require_for: list[ApprovalRule] = []


class Pattern(Struct, forbid_unknown_fields=True):
    """Text to redact, as a regular expression in RE2's syntax."""

    name: Label
    pattern: Expression


class Rule(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Applies to an action if its `tool` (a glob or a list) and its `when` (CEL) both match."""

    name: Label
    stage: Literal["prompt", "call", "result", "io"] | None = None
    tool: Label | Annotated[list[Label], Meta(min_length=1)] | None = None
    when: Expression | None = None
    then: Literal["allow", "redact", "approve", "block", "halt"]
    reason: Text | None = None
    mark: Handle | None = None
    redact: list[BuiltInPattern | Pattern] = []


class Policy(Struct, rename="camel", forbid_unknown_fields=True):
    """A misspelt rule would be no rule, so unknown fields are refused."""

    name: Label
    budget: Budget = field(default_factory=Budget)
    tool_allowlist: list[Text] = []
    approval_policy: ApprovalPolicy = field(default_factory=ApprovalPolicy)
    unattended: list[Text] = []
    rules: Annotated[list[Rule], Meta(max_length=1000)] = []
    redact: list[BuiltInPattern | Pattern] = []
    repeat_limit: Count = 0
    mode: Literal["enforce", "watch"] = "enforce"
    allow_unbounded: bool = False
    created_at: datetime | None = None
    """Set by haltwire, like `updatedAt`. Both are ignored in a request."""
    updated_at: datetime | None = None


class Team(Struct, rename="camel", forbid_unknown_fields=True):
    name: Handle
    daily_dollars: Dollars = 0
    monthly_dollars: Dollars = 0


class McpServer(Struct, rename="camel", forbid_unknown_fields=True):
    """Has a `url` or a `command`. In a value, `${NAME}` is the daemon's environment variable."""

    name: Handle
    url: Text = ""
    headers: dict[str, str] = {}
    command: Text = ""
    args: list[str] = []
    env: dict[str, str] = {}
    read_only: list[Label] = []
    tool_allowlist: list[Text] = []
    trust_hints: bool = False


class Provider(Struct, rename="camel", forbid_unknown_fields=True):
    """A server that speaks OpenAI's or Anthropic's format."""

    name: Handle
    format: Literal["openai", "anthropic"]
    base_url: Text
    api_key_env: Text = ""
    """The name of the variable that holds its key."""
    api_key_header: Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]{1,64}$(?!\n)")] | None = None
    query: dict[Label, Text] = {}
    models: list[Label] = []
    limit_field: Literal["max_completion_tokens", "max_tokens"] | None = None
    prices: list[Label] = []
    free: bool = False


class PolicyFile(Struct, rename="camel", forbid_unknown_fields=True):
    """The operator's YAML file."""

    schema_version: Literal[1]
    policies: list[Policy] = []
    teams: list[Team] = []
    providers: list[Provider] = []
    mcp_servers: list[McpServer] = []
