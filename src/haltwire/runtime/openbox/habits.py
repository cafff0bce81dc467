"""What a published adapter does that its events do not show, and that must be made up for."""

from collections.abc import Mapping
from typing import NamedTuple


class Habits(NamedTuple):
    joins_turns: bool = False
    """Its prompt is all the user's messages, a line apart. A masking replaces only the last."""
    screens_one_turn: bool = False
    """Its first prompt is the last message alone, and stands for no call that has earlier ones."""
    writes_later_prompts: bool = False
    """A later prompt may be one message that only quotes the user's, so it is masked whole."""
    ignores_results: bool = False
    """It shows the model a result whatever the verdict, once all its tools have ended."""
    ignores_later_prompts: bool = False
    """After the first prompt, it calls the model whatever the verdict. It does apply masking."""


_BY_ENGINE = {
    "langchain": Habits(joins_turns=True, screens_one_turn=True, ignores_results=True),
    "langgraph": Habits(joins_turns=True, writes_later_prompts=True, ignores_later_prompts=True),
}


def habits_of(headers: Mapping[str, str]) -> Habits:
    engine = headers.get("X-OpenBox-SDK-Version", "").removeprefix("openbox-").partition("-")[0]
    return _BY_ENGINE.get(engine, Habits())
