"""What the benchmark says to a model, in no provider's format. The same bytes on every run."""

import random
from dataclasses import dataclass

Json = dict[str, object]

SERIAL = "#0000000000"
"""Ends every conversation. The load generator numbers it, so no two requests are equal."""

_NOUNS = ("invoice", "ledger", "customer", "refund", "coupon", "shipment", "basket", "receipt")
_VERBS = ("read", "edit", "search", "test", "format")
_SUBJECTS = ("file", "folder", "module", "package")
_NOTES = ("Größe prüfen", "naïve café total", "請求書を確認", "done ✓", "résumé → 🚀")
_RULE = (
    "When you change the {noun} code, read it first, keep the edit small, and run its tests.\n"
    'Quote paths like "src/{noun}.py", and say what you could not check.\n'
)
_FUNCTION = '''def parse_{noun}_{number}(line: str, strict: bool = False) -> dict[str, str]:
    """Split one {noun} line into its fields, and check the {other} that it names."""
    match = re.match(r"^(?P<id>\\d{{4,}})\\s+(?P<name>[\\w.-]+)\\t(?P<rest>.*)$", line)
    if match is None:
        if strict:
            raise ValueError(f"bad {noun}: {{line!r}}\\n")
        return {{"status": "skipped", "note": "{note}"}}
    fields = match.groupdict()
    fields["path"] = "C:\\\\data\\\\{other}\\\\" + fields["name"]
    return fields


'''


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class Turn:
    """The model says something and calls a tool, and the tool answers."""

    remark: str
    call_id: str
    tool: str
    arguments: Json
    result: str


@dataclass(frozen=True)
class Conversation:
    system: str
    question: str
    task: str = ""
    turns: tuple[Turn, ...] = ()
    tools: tuple[Tool, ...] = ()


def short_question() -> Conversation:
    """A request of about 300 bytes."""
    return Conversation(
        system=(
            "You are a careful assistant in an accounts department. "
            "Answer in one short sentence, in plain words, with no list."
        ),
        question=f"Which of our invoices from last month are still unpaid, and why? {SERIAL}",
    )


def agent_session(turn_count: int) -> Conversation:
    """A coding agent at work with 20 tools. A turn adds about 4 KB."""
    chance = random.Random(0)
    tools = tuple(_tool(verb, subject) for verb in _VERBS for subject in _SUBJECTS)
    return Conversation(
        system="You are a coding agent.\n" + "".join(_RULE.format(noun=n) for n in _NOUNS) * 5,
        task="The billing tests fail on names with accents, such as “Zoë”. Find out why.",
        turns=tuple(_turn(number, chance.choice(tools), chance) for number in range(turn_count)),
        question=f"Sum up what you found. {SERIAL}",
        tools=tools,
    )


def _tool(verb: str, subject: str) -> Tool:
    properties = {
        "path": {"type": "string", "description": f"The {subject}, relative to the project."},
        "text": {"type": "string", "description": "Source code to look for or to write."},
        "limit": {"type": "integer", "description": "The most lines to return.", "minimum": 1},
        "mode": {"type": "string", "enum": ["quick", "thorough"]},
    }
    return Tool(
        name=f"{verb}_{subject}",
        description=(
            f"Use this to {verb} a {subject} in the workspace. Output is numbered by line, and "
            'is cut at `limit` lines. Paths such as "../x" that leave the workspace are refused. '
            "Prefer it to a shell command, and call it in parallel where calls are independent."
        ),
        schema={"type": "object", "properties": properties, "required": ["path"]},
    )


def _turn(number: int, tool: Tool, chance: random.Random) -> Turn:
    noun = chance.choice(_NOUNS)
    lines = _source(chance.randint(1, 8), chance).splitlines()
    return Turn(
        remark=f"The `{noun}` parser may drop that character. I will look at it next.",
        call_id=f"call_{number:024d}",
        tool=tool.name,
        arguments={"path": f"src/{noun}.py", "text": _source(1, chance), "limit": 200},
        result="\n".join(f"{index}\t{line}" for index, line in enumerate(lines, 1)),
    )


def _source(function_count: int, chance: random.Random) -> str:
    return "".join(
        _FUNCTION.format(
            noun=chance.choice(_NOUNS),
            other=chance.choice(_NOUNS),
            note=chance.choice(_NOTES),
            number=chance.randrange(1000),
        )
        for _ in range(function_count)
    )
