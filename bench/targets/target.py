"""What the harness needs to know about a proxy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from bench.server import Launch


class Target(ABC):
    name: str
    path_prefix = ""
    model_prefix = ""
    translation_headers: Mapping[str, str] | None = None
    """What sends a call to a provider of the other format. None if that is not set up."""

    @abstractmethod
    def prepare(self) -> str:
        """Install the proxy if it is missing, and return its version."""

    @abstractmethod
    def launch(self, home: Path, upstream: str) -> Launch:
        """Write any configuration into `home`, and say how to start in front of `upstream`."""

    async def begin(self, port: int, upstream: str) -> dict[str, str]:
        """Get a started proxy ready for calls, and return the headers that they carry."""
        return {}

    async def audit(self, port: int, headers: dict[str, str], calls: int) -> None:
        """Fail unless the proxy's own records, if it keeps any, show the calls made."""
        return
