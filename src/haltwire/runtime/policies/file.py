"""The operator's YAML file. A new section needs only its field in `PolicyFile`."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from haltwire.kernel.errors import SetupError
from haltwire.runtime.mcp.spelling import check_server
from haltwire.runtime.policies.compiling import BadField, refuse_repeats
from haltwire.runtime.policies.nodes import Flaw, parse
from haltwire.runtime.policies.providers import check_providers
from haltwire.runtime.policies.shaping import Shaper
from haltwire.runtime.policies.slips import check_bundle
from haltwire.wire.policies import PolicyFile

MAX_BYTES = 2**20

T = TypeVar("T")


def read_policy_file(path: Path) -> PolicyFile:
    """Every bundle in the result compiles. Raises `SetupError`."""
    return read_text_file(path, _read)


def read_text_file(path: Path, read: Callable[[str], T]) -> T:
    """What `read` makes of a file that an operator wrote. A `Flaw` becomes a `SetupError`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise SetupError(f"{path} is larger than 1 MiB. Shorten it, or name another file.")
        return read(content.decode("utf-8-sig"))
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SetupError(f"{path}, line {line}: This is not UTF-8. Save it as UTF-8.") from None
    except Flaw as flaw:
        raise SetupError(f"{path}, line {flaw.line}: {flaw}") from None


def _read(text: str) -> PolicyFile:
    root, shaper = parse(text), Shaper()
    if root is None:
        raise Flaw(1, "The file is empty. Start it with `schemaVersion: 1` and `policies:`.")
    file = shaper.read(root, PolicyFile)
    # A file caught half saved must not pass for one that drops every rule.
    if shaper.lines.keys() <= {"", "schemaVersion"}:
        raise Flaw(root.line, "The file defines nothing. Add `policies:`, with a list of bundles.")
    within = ""
    try:
        for name, key in zip(file.__struct_fields__, file.__struct_encode_fields__, strict=True):
            if isinstance(section := getattr(file, name), list):
                refuse_repeats(key, (item.name for item in section if hasattr(item, "name")))
        check_providers(file.providers)
        for index, policy in enumerate(file.policies):
            within = f"policies[{index}]."
            check_bundle(policy)
        for index, server in enumerate(file.mcp_servers):
            within = f"mcpServers[{index}]."
            check_server(server)
    except BadField as bad:
        raise Flaw(shaper.line_of(within + bad.field), bad.message) from None
    return file
