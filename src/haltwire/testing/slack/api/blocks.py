"""Block Kit's limits."""

from haltwire.testing.slack.api.asking import require
from haltwire.testing.slack.markup import Json, parts

_BLOCK_TYPES = {
    *("actions", "context", "context_actions", "divider", "file", "header", "image", "input"),
    *("markdown", "plan", "rich_text", "section", "table", "task_card", "video"),
}


def checked(blocks: list[Json], most: int = 50) -> list[Json]:
    _check(isinstance(blocks, list) and len(blocks) <= most, f"at most {most} blocks")
    _check(all(isinstance(block, dict) for block in blocks), "a block is an object")
    _check(all(block.get("type") in _BLOCK_TYPES for block in blocks), "unknown type of block")
    _check_unique(blocks, "block_id")
    markdown = sum(len(block.get("text", "")) for block in blocks if block["type"] == "markdown")
    _check(markdown <= 12_000, "at most 12000 characters of markdown")
    for part in parts(blocks):
        for name, limit in (("block_id", 255), ("action_id", 255), ("value", 2000)):
            _check(1 <= len(part.get(name, "-")) <= limit, f"{name} takes 1 to {limit} characters")
        match part.get("type"):
            case "section":
                fields = part.get("fields", [])
                _check(part.get("text") or fields, "a section needs text or fields")
                _check(len(fields) <= 10, "at most 10 fields")
                for field in fields:
                    _check_text(field, 2000)
            case "header" | "button" as kind:
                _check(part.get("text", {}).get("type") == "plain_text", f"a {kind} is plain text")
                _check_text(part["text"], 150 if kind == "header" else 75)
            case "actions" | "context" as kind:
                limit = 25 if kind == "actions" else 10
                _check(1 <= len(part.get("elements", [])) <= limit, f"1 to {limit} elements")
                _check_unique(part["elements"], "action_id")
            case "mrkdwn" | "plain_text":
                _check_text(part, 3000)
            case "text":
                _check(part.get("text"), "text cannot be empty")
    return blocks


def _check_text(text: Json, limit: int) -> None:
    _check(1 <= len(text.get("text", "")) <= limit, f"text takes 1 to {limit} characters")


def _check_unique(siblings: list[Json], name: str) -> None:
    values = [sibling[name] for sibling in siblings if name in sibling]
    _check(len(values) == len(set(values)), f"{name} is used twice")


def _check(condition: object, rule: str) -> None:
    require(condition, "invalid_blocks", errors=[rule])
