"""Tool calls, and people's approvals of them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field, json

from haltwire.wire.fields import Count, JsonObject, Label, Text, empty_object

Seconds = Annotated[float, Meta(ge=0, le=300)]
SideEffect = Annotated[str, Meta(max_length=256, pattern=r"^[^\x00]*$")]


class NewApproval(Struct, rename="camel"):
    tool: Label
    side_effect: SideEffect = ""
    step_index: Count = 0
    arguments: JsonObject = field(default_factory=empty_object)


class NotRequired(Struct):
    """The call may run, and needs nobody's word."""

    status: Literal["approved"]
    required: bool


class Approval(Struct, rename="camel", omit_defaults=True):
    id: str
    run_id: str
    step_index: int
    tool: str
    side_effect: str
    arguments: JsonObject
    status: Literal["pending", "approved", "denied"]
    created_at: datetime
    expires_at: datetime
    key: str
    policy: str = ""
    rule: str = ""
    why: str = ""
    """The rule's reason for asking."""
    reason: str = ""
    decided_by: str = ""
    on_behalf_of: str = ""
    decided_at: datetime | UnsetType = UNSET
    used_at: datetime | UnsetType = UNSET

    @property
    def args(self) -> dict[str, Any]:
        """The arguments, decoded."""
        return json.decode(self.arguments, type=dict[str, Any])


class Decision(Struct, rename="camel"):
    decision: Literal["approve", "deny"]
    approval_id: Text = ""
    reason: Text = ""
    decided_by: Text = ""
    """Recorded as `onBehalfOf`. The decider is whoever's credential this comes with."""


class Wait(Struct):
    wait: Seconds = 0


class ApprovalSearch(Struct, rename="camel"):
    status: Text = ""
    run_id: Text = ""
    id_prefix: Text = ""
    wait: Seconds = 0


class ToolCall(Struct, rename="camel"):
    id: str
    run_id: str
    step_index: int
    tool: str
    side_effect: str
    arguments: JsonObject
    status: str
    created_at: datetime
    door: str
    verdict: str
    policy: str
    rule: str
    reason: str
    watched: dict[str, str] | UnsetType = UNSET
