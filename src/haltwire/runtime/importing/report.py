"""What an import added, and everything that it could not carry over exactly."""

from msgspec import Struct, field

MAX_EXAMPLES = 20


class Added(Struct, rename="camel"):
    runs: int = 0
    ledger_rows: int = 0
    tool_calls: int = 0
    approvals: int = 0
    checkpoints: int = 0
    facts: int = 0
    policies: int = 0


class Oddity(Struct):
    problem: str
    """With what was done about it."""
    count: int = 0
    examples: list[str] = []


class Report(Struct, rename="camel"):
    file: str
    schema_version: int
    key: str
    added: Added = field(default_factory=Added)
    warnings: list[Oddity] = []

    def warn(self, problem: str, where: str) -> None:
        """`problem` is one of a few fixed sentences, so the report stays small."""
        oddity = next((known for known in self.warnings if known.problem == problem), None)
        if oddity is None:
            self.warnings.append(oddity := Oddity(problem))
        oddity.count += 1
        if len(oddity.examples) < MAX_EXAMPLES and where not in oddity.examples:
            oddity.examples.append(where)
