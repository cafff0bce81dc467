"""An entry of `mcpServers` as it is written: what can be wrong with it, and its `${NAME}`s."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from haltwire.runtime.environment import PREFIXES
from haltwire.runtime.policies.compiling import BadField, compile_globs
from haltwire.runtime.policies.slips import check_glob
from haltwire.runtime.values import whole_url
from haltwire.wire.policies import McpServer

_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def check_server(server: McpServer) -> None:
    """Raises `BadField`. It needs no environment, and quotes no value."""
    if bool(server.url) == bool(server.command):
        raise BadField("url", "a server has a `url` or a `command`. Give it exactly one")
    for stray in ("args", "env") if server.url else ("headers",):
        if getattr(server, stray):
            raise BadField(stray, f"this needs a `{'command' if server.url else 'url'}`. Remove it")
    compile_globs("toolAllowlist", server.tool_allowlist)
    for index, glob in enumerate(server.tool_allowlist):
        check_glob(f"toolAllowlist[{index}]", glob)
    for name in server.headers:
        if not _HEADER_NAME.fullmatch(name):
            raise BadField("headers", f"{name[:40]!r} is not a header's name. Correct it")
    for name in server.env:
        if not name or "=" in name or not name.isprintable():
            raise BadField("env", f"{name[:40]!r} is not a variable's name. Correct it")
    for field, text in _values(server).items():
        for found in _VARIABLE.finditer(text):
            if found[0] == "${":
                raise BadField(field, "write a variable as `${NAME}`, or `$${` for the text `${`")
            if found[1] and found[1].upper().startswith(PREFIXES):
                raise BadField(field, f"{found[1]} is haltwire's own. Use another variable")
    if "${" not in server.url:
        _check_filled(server)


def filled(server: McpServer, variables: Mapping[str, str]) -> tuple[McpServer, set[str]]:
    """The entry with its variables put in, and the values that they had. Raises `BadField`."""
    values: set[str] = set()

    def value_of(found: re.Match[str]) -> str:
        if not (name := found[1]):
            return "${"
        if name not in variables:
            raise BadField(f"${{{name}}}", "the daemon has no such variable. Set it, and restart")
        values.add(variables[name])
        return variables[name]

    def fill(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    result = replace(
        server,
        url=fill(server.url),
        headers={name: fill(text) for name, text in server.headers.items()},
        command=fill(server.command),
        args=[fill(text) for text in server.args],
        env={name: fill(text) for name, text in server.env.items()},
    )
    _check_filled(result)
    return result, values


def _check_filled(server: McpServer) -> None:
    try:
        if not server.command:
            whole_url(server.url)
    except ValueError as error:
        raise BadField("url", f"this {error}") from None
    for field, text in _values(server).items():
        if "\0" in text or (field.startswith("headers") and not text.isprintable()):
            raise BadField(field, "this holds a line break or another control character. Remove it")


def _values(server: McpServer) -> dict[str, str]:
    return {
        "url": server.url,
        "command": server.command,
        **{f"args[{index}]": text for index, text in enumerate(server.args)},
        **{f"headers.{name}": text for name, text in server.headers.items()},
        **{f"env.{name}": text for name, text in server.env.items()},
    }
