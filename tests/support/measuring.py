"""Coverage doubles the cost of whatever runs under it, so what it learns nothing from is spared."""

import os
from contextlib import ExitStack, contextmanager
from importlib import import_module

from coverage import Coverage

HEAVY_PACKAGES = (
    "anthropic",
    "botocore.session",
    "claude_agent_sdk",
    "genai_prices",
    "mcp",
    "openai",
    "playwright.sync_api",
    "psycopg",
    "pydantic_ai",
    "schemathesis",
    "slack_bolt.async_app",
)
"""Those that take long to import, and that the tests' modules import as they are collected."""


@contextmanager
def paused():
    # A worker has two: pytest-cov's, and below it the one that every subprocess starts with.
    with ExitStack() as resumptions:
        while measurement := Coverage.current():
            measurement.stop()
            resumptions.callback(measurement.start)
        yield


def import_heavy_packages():
    with paused():
        for name in HEAVY_PACKAGES:
            import_module(name)


def is_for_coverage(variable):
    return variable.startswith("COVERAGE_")


def variables():
    """For a child whose environment is otherwise emptied, so that it is measured too."""
    return {name: value for name, value in os.environ.items() if is_for_coverage(name)}
