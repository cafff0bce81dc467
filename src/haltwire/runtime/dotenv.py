"""A `.env` file: NAME=VALUE lines, with an optional `export` and one optional pair of quotes.

Programs disagree on trailing comments, escapes, `${NAME}` and repeated names. Where that leaves a
value in doubt it is refused, but only once asked for: the file may hold other programs' lines.
"""

from collections.abc import Iterator, Mapping
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from haltwire.kernel.errors import SetupError


class Dotenv(Mapping[str, str]):
    """Names are in upper case, and one with a blank value is absent."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[str, list[tuple[int, str]]] = {}
        for number, line in enumerate(map(str.strip, _read(path).split("\n")), 1):
            if not line or line.startswith("#"):
                continue
            left, equals, written = line.partition("=")
            words = left.upper().split()
            if not (equals and words and words[:-1] in ([], ["EXPORT"])) or "\0" in line:
                raise self._bad(number, "write NAME=VALUE, or start the line with #")
            if _unquoted(written):
                self._lines.setdefault(words[-1], []).append((number, written))

    def __getitem__(self, name: str) -> str:
        first, value = self._lines[name][0][0], _unquoted(self._lines[name][0][1])
        for number, written in self._lines[name]:
            if _unquoted(written) != value:
                raise self._bad(number, f"{name} has another value on line {first}. Keep one")
            if _is_in_doubt(written):
                raise self._bad(
                    number,
                    f"the value of {name} can be read in two ways. Give a comment a line of its "
                    "own, and put single quotes around a value that holds #, \\, ${ or a quote",
                )
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._lines

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)

    def _bad(self, number: int, problem: str) -> SetupError:
        return SetupError(f"{self._path}, line {number}: {problem}.")


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None


def _unquoted(written: str) -> str:
    text = written.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1].strip() if is_quoted else text


def _is_in_doubt(written: str) -> bool:
    """Whether python-dotenv, whose rules most programs share, would read something else."""
    text = written.strip()
    if text[0] == text[-1] == "'" and text.count("'") == 2:
        return False
    usual = next(parse_stream(StringIO(f"NAME={written}"))).value or ""
    return usual.strip() != _unquoted(written) or "${" in text
