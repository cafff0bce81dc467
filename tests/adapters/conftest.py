import pytest

from tests.adapters.drivers import IS_CREWAIS_ENVIRONMENT
from tests.support import measuring
from tests.support.sdk import client, operator  # noqa: F401

collect_ignore = [] if IS_CREWAIS_ENVIRONMENT else ["test_crewai.py"]
"""`test_crewai_environment.py` runs that one where CrewAI is installed."""

if IS_CREWAIS_ENVIRONMENT:
    with measuring.paused():
        import crewai  # noqa: F401


@pytest.fixture
def shell():
    """A plain function to give an agent as a tool. Its commands are kept in `ran`."""

    def shell(command: str) -> str:
        """Run a command."""
        shell.ran.append(command)
        return "It worked."

    shell.ran = []
    return shell
