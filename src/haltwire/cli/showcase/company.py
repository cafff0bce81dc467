"""The demo's company: its teams, keys and rules, and what its agents do all day."""

from collections.abc import Mapping
from typing import NamedTuple

from haltwire.testing.script import Prices
from haltwire.wire.fields import Budget
from haltwire.wire.keys import NewKey
from haltwire.wire.policies import Policy, Rule, Team


class Tool(NamedTuple):
    name: str
    arguments: Mapping[str, object]
    side_effect: str = ""


class Job(NamedTuple):
    name: str
    key: str
    model: str
    budget: Budget
    steps: tuple[Tool | str | None, ...]
    """A tool call, the name of a checkpoint, or None for a call to the model."""
    children: tuple[str, ...] = ()


SMALL_MODEL = "claude-haiku-4-5"
PRICES: Prices = {
    "claude-opus-4-5": {"inputPerM": 5, "outputPerM": 25},
    "claude-sonnet-4-5": {"inputPerM": 3, "outputPerM": 15},
    SMALL_MODEL: {"inputPerM": 1, "outputPerM": 5},
    "gpt-4.1": {"inputPerM": 2, "outputPerM": 8},
}
TEAMS = (Team("platform", 0, 600), Team("research", 0, 400), Team("support", 0, 150))
KEYS = (
    NewKey("coding-agent", team="platform", policy="engineering", daily_dollars=40),
    NewKey("release-bot", team="platform", policy="engineering", daily_dollars=4),
    NewKey("analyst", team="research", daily_dollars=40),
    NewKey("helpdesk", team="support", daily_dollars=2.7, monthly_dollars=100),
    NewKey("on-call", role="approver"),
)
POLICIES = (
    Policy(
        "default",
        redact=["card", "secret"],
        repeat_limit=5,
        rules=[
            Rule(
                name="large-refund",
                tool="refund",
                when="args.dollars > 100",
                then="approve",
                reason="A refund of over $100 needs a second pair of eyes.",
            )
        ],
    ),
    Policy(
        "engineering",
        Budget(dollars=10, loops=200),
        tool_allowlist=["read_*", "edit_file", "shell", "deploy"],
        rules=[
            Rule(
                name="no-wipe",
                tool="shell",
                when='args.command.contains("rm -rf")',
                then="block",
                reason="Ask a person to delete things.",
            ),
            Rule(
                name="production",
                tool="deploy",
                when='args.environment == "production"',
                then="approve",
                reason="A person signs off on whatever goes to production.",
            ),
        ],
    ),
)

_TESTS = Tool("shell", {"command": "pytest tests/billing -q"})
_DEPLOY = {
    "service": "checkout",
    "version": "4.12.0",
    "environment": "production",
    "script": "./migrate --to 0042\nkubectl rollout restart deploy/checkout",
    "canary_percent": 10,
}
_REFUND = {
    "order": "A-20931",
    "dollars": 249.0,
    "note": "Arrived broken; photos are on the ticket.",
}
JOBS = (
    Job(
        "migrate the billing tables",
        "coding-agent",
        "claude-sonnet-4-5",
        Budget(dollars=0.5, loops=60, seconds=1800),
        (
            *(None, Tool("read_file", {"path": "billing/models.py"}), None, "planned"),
            *(None, Tool("edit_file", {"path": "billing/migrations/0042.py"}), None, _TESTS),
            *(None, Tool("shell", {"command": "rm -rf build/"}), None, _TESTS),
        )
        * 5,
    ),
    Job(
        "release 4.12",
        "release-bot",
        "gpt-4.1",
        Budget(dollars=0.25, loops=20),
        (None, _TESTS, "tested", Tool("deploy", _DEPLOY, "write"), *[None] * 8),
    ),
    Job(
        "survey competitors' pricing",
        "analyst",
        "claude-opus-4-5",
        Budget(dollars=1, tokens=400_000),
        (None, Tool("search", {"query": "usage-based pricing, 2026"}), None, None) * 4,
        children=("read the filings", "compare the plans"),
    ),
    Job(
        "ticket 8841: broken on arrival",
        "helpdesk",
        SMALL_MODEL,
        Budget(dollars=0.1, loops=20),
        (Tool("read_ticket", {"id": 8841}), None, Tool("refund", _REFUND), *[None] * 8),
    ),
)
