"""A tool is one struct: its fields are the arguments, and its docstring is what the model reads."""

import re
from collections.abc import Iterable
from inspect import cleandoc
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct

from haltwire.slack.backends.protocol import ToolSpec
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Question
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.transcript import Call


class Review(Struct):
    """What the core has found out about a call, before it runs."""

    facts: dict[str, Any] = {}
    """They go on record with the arguments, and an approval holds only while they do."""
    question: Question | None = None
    """Set if a person must be asked, whatever policy says."""


class Tool(Struct, forbid_unknown_fields=True):
    is_shown: ClassVar[bool] = False
    """Whether its arguments leave the machine, and so have their secrets masked first."""

    @property
    def doing(self) -> str:
        """For the progress message."""
        return name_of(type(self)).replace("_", " ").capitalize()

    async def review(self, desk: Desk) -> Review:
        return Review()

    async def run(self, desk: Desk, review: Review) -> str:
        """After a crash it is run again, unless it had got as far as `desk.commit_to_call`."""
        raise NotImplementedError


SomeTool = TypeVar("SomeTool", bound=Tool)


class Toolbox(Generic[SomeTool]):
    def __init__(self, tools: Iterable[type[SomeTool]]) -> None:
        self._tools = {name_of(tool): tool for tool in tools}
        self.specs = [_spec(name, tool) for name, tool in self._tools.items()]

    def read(self, call: Call) -> SomeTool:
        """Raises `Failure`. Some models send null for what they leave out."""
        if (tool := self._tools.get(call.tool)) is None:
            raise Failure(f"There is no such tool. Use one of: {', '.join(self._tools)}.")
        given = {name: value for name, value in call.arguments.items() if value is not None}
        try:
            return msgspec.convert(given, tool, strict=False)
        except msgspec.ValidationError as error:
            raise Failure(f"The arguments are wrong: {error}.") from None


def name_of(tool: type[Tool]) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", tool.__name__).lower()


def _spec(name: str, tool: type[Tool]) -> ToolSpec:
    definitions = msgspec.json.schema(tool)["$defs"]
    schema = definitions.pop(tool.__name__)
    del schema["title"]
    description = cleandoc(schema.pop("description")).replace("\n", " ")
    return ToolSpec(name, description, schema | ({"$defs": definitions} if definitions else {}))
