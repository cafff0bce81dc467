"""Who is asking, and whose runs they may touch."""

from enum import StrEnum

from msgspec import Struct

from haltwire.kernel.accounts import Run


class Role(StrEnum):
    AGENT = "agent"
    APPROVER = "approver"
    OPERATOR = "operator"


class Caller(Struct, frozen=True, gc=False):
    key: str
    role: Role = Role.AGENT
    scope: str = ""
    """For a run-scoped token: the run that it is confined to, with those below it."""

    @property
    def name(self) -> str:
        """As the record shows it. A run's token is not mistaken for the key that issued it."""
        return f"run:{self.scope}" if self.scope else self.key

    def owns(self, run: Run) -> bool:
        if self.scope:
            return self.scope == run.id or self.scope in run.ancestor_ids
        return self.role is Role.OPERATOR or (self.role is Role.AGENT and self.key == run.key)


OPERATOR = Caller("operator", Role.OPERATOR)
"""The holder of the operator token, or whoever can open the ledger."""
