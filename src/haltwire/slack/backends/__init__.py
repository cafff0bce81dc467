"""The agent frameworks. Each is an extra of the same name, imported only when it is chosen."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from haltwire.extras import lacking
from haltwire.kernel.errors import SetupError
from haltwire.slack.backends.protocol import Backend


class Framework(NamedTuple):
    module: str
    class_name: str
    model: str
    router_model: str


FRAMEWORKS = {
    "claude-agent-sdk": Framework(
        "claude_agent_sdk", "ClaudeAgentSDK", "claude-sonnet-4-6", "claude-haiku-4-5"
    ),
    "openai-agents": Framework("openai_agents", "OpenAIAgents", "gpt-5.5", "gpt-5.4-mini"),
    "pydantic-ai": Framework("pydantic_ai", "PydanticAI", "claude-sonnet-4-6", "claude-haiku-4-5"),
}


def load_backend(name: str, folder: Path) -> Backend:
    framework = FRAMEWORKS[name]
    try:
        module = import_module(f"{__name__}.{framework.module}")
    except ImportError:
        raise SetupError(f"The back end {name} {lacking(name)}") from None
    backend: Backend = getattr(module, framework.class_name)(folder)
    return backend
