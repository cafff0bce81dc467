"""Where settings come from: the process environment, then a `.env` file."""

from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import TypeVar, cast

from haltwire.kernel.errors import SetupError
from haltwire.runtime.dotenv import Dotenv

Value = TypeVar("Value")

PREFIXES = ("HALTWIRE_", "RISKKERNEL_")


class Environment:
    def __init__(self, process: Mapping[str, str], dotenv: Path | None = None) -> None:
        self.process = _without_blanks(process)
        self.file: Mapping[str, str] = Dotenv(dotenv) if dotenv and dotenv.is_file() else {}

    def keys_for(self, name: str) -> Mapping[str, str]:
        """Where credentials may come from, for the addresses that the setting `name` leads to.

        A `.env` may be a stranger's, so an address from it gets no credential from elsewhere.
        """
        process = {} if self.only_in_file(name) else self.process
        return ChainMap(process, cast(MutableMapping[str, str], self.file))

    def get(self, name: str, parse: Callable[[str], Value], default: Value) -> Value:
        """The setting HALTWIRE_`name`. `parse` raises `ValueError` with what it expected."""
        for source in (self.process, self.file):
            for prefix in PREFIXES:
                if text := source.get(prefix + name):
                    try:
                        return parse(text)
                    except ValueError as error:
                        where = " in .env" if source is self.file else ""
                        raise SetupError(f"{prefix}{name}{where} {error}.") from None
        return default

    def file_alone(self) -> "Environment":
        alone = Environment({})
        alone.file = self.file
        return alone

    def in_process(self, name: str) -> bool:
        return any(prefix + name in self.process for prefix in PREFIXES)

    def only_in_file(self, name: str) -> bool:
        return not self.in_process(name) and any(prefix + name in self.file for prefix in PREFIXES)


def _without_blanks(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value.strip()}
