"""A hundred rules, of which none objects to the benchmark's calls."""

TOOL = "tool7_run"
EACH_TOOL = "tool{n}_*"
CONTAINS = 'args.command.contains("rm -rf {n}")'
MATCHES = r'args.command.matches(r"(?i)\brm\s+-rf {n}")'


def hundred_rules(tool: str, when: str) -> list[dict[str, str]]:
    """`{n}` stands for each rule's number."""
    rule = {"name": "rule{n}", "tool": tool, "when": when, "then": "block"}
    return [{key: text.format(n=n) for key, text in rule.items()} for n in range(100)]
