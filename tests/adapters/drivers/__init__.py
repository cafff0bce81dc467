"""One module for each framework, with one function: `async def drive(task) -> str`.

It builds that framework's usual agent, adopts the adapter as the manual says, runs the task inside
the current run, and gives the final text. It is imported only when a test needs it. A
module may also set `TOOL`, if the model knows the tool by another name than `shell`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec

IS_CREWAIS_ENVIRONMENT = find_spec("crewai") is not None
FRAMEWORKS = (
    ["crewai"]
    if IS_CREWAIS_ENVIRONMENT
    else [
        *("autogen", "bare", "claude_agent_sdk", "langchain"),
        *("llama_index", "openai_agents", "pydantic_ai"),
    ]
)


@dataclass
class Task:
    address: str
    """Of the provider or the proxy, without /v1."""
    api_key: str
    prompt: str
    shell: Callable[[str], str]
    """The agent's one tool, named `shell`, with one argument, `command`. It does not block.

    It is a plain annotated function, or a `@haltwire.tool`, to give the framework as it is.
    """
    stream: bool = False
    side_effects: dict[str, str] = field(default_factory=dict)
    retries: int = 0
    """Those that the model's client makes by itself."""
