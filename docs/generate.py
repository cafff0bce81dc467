"""Write the reference from the code. `make docs` runs this, and a test holds the pages to it.

On each page, what lies between the two marks is replaced, and the rest is written by hand.
"""

import re
from itertools import groupby
from pathlib import Path

import typer
from msgspec import inspect

from haltwire.cli import build_app
from haltwire.kernel.money import usd
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.server.api import ROUTES
from haltwire.server.api.openapi import document

DOCS = Path(__file__).parent
START, END = "<!-- From here on, made by `make docs`. -->\n", "<!-- Up to here. -->\n"
VALUES = {"int": "N", "float": "N", "str": "TEXT", "list[str]": "TEXT"}


def row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def table(columns, rows):
    return row(*columns) + "|---" * len(columns) + "|\n" + "".join(row(*cells) for cells in rows)


def one_line(text):
    return " ".join(text.split())


def commands():
    root = typer.main.get_command(build_app())
    index = ((f"[`{name}`](#{name})", summary(each)) for name, each in root.commands.items())
    sections = (section(name, command) for name, command in root.commands.items())
    return "\n".join([table(("Command", "Does"), index), *sections])


def summary(command):
    return one_line(command.help.partition("\n\n")[0])


def section(path, command):
    heading = f"{'###' if ' ' in path else '##'} {path}\n"
    if children := getattr(command, "commands", None):
        shown = (section(f"{path} {name}", c) for name, c in children.items() if not c.hidden)
        return "\n".join([heading, *shown])
    usage, notes = [f"haltwire {path}"], []
    for parameter in command.params:
        if not (record := parameter.get_help_record(typer.Context(command))):
            continue  # It is hidden.
        words, _, kind = record[0].removesuffix(">").partition(" <")
        note = re.sub(r"(\S+)<=x<=([\d.]+)", r"\1 to \2", one_line(record[1])).replace("] [", "; ")
        if parameter.param_type_name == "argument":
            words, note = words.upper().strip("[]"), note.removesuffix("[required]").strip()
            usage.append(words if parameter.required else f"[{words}]")
        elif kind:
            words += " " + VALUES.get(kind.removesuffix(" range"), kind.upper())
        if note:
            notes.append(f"- `{words}`: {note}\n")
    text = f"{heading}\n`{' '.join(usage)}`: {one_line(command.help)}\n"
    return f"{text}\n{''.join(notes)}" if notes else text


def routes():
    operations = document()["paths"]
    sections = []
    for module, group in groupby(ROUTES, lambda route: route.handler.__module__):
        rows = (
            (
                f"`{route.method} {route.path}`",
                ", ".join(sorted(route.roles)) or "anyone",
                one_line(route.description),
                takes(route),
                gives(operations[route.path][route.method.lower()]),
            )
            for route in group
        )
        heading = f"## {module.rpartition('.')[2].capitalize()}\n\n"
        sections.append(heading + table(("Route", "Roles", "Does", "Takes", "Gives"), rows))
    return "\n".join(sections)


def takes(route):
    names = []
    for part, prefix in (("query", "?"), ("body", "")):
        for field in inspect.type_info(route.types[part]).fields if part in route.types else ():
            name = f"`{prefix}{field.encode_name}`"
            names.append(f"**{name}**" if field.required else name)
    return ", ".join(names)


def gives(operation):
    def named(schema):
        if schema.get("type") == "array":
            return f"a list of {named(schema['items'])}"
        return f"`{schema['$ref'].rpartition('/')[2]}`" if "$ref" in schema else "JSON"

    return "; ".join(
        f"{status}, {named(answer['content']['application/json']['schema'])}"
        for status, answer in operation["responses"].items()
        if status != "default"
    )


def settings():
    """Names and defaults are the code's. Each row keeps its place and its meaning from the page."""
    defaults = {}

    class Asking(Environment):
        def get(self, name, parse, default):
            defaults[f"HALTWIRE_{name}"] = default_text(name, default)
            return default

    load_settings(Asking({}))
    page = (DOCS / "settings.md").read_text()
    meanings = dict(re.findall(r"^\| `(\w+)` \|[^|]*\| (.*) \|$", page, re.MULTILINE))
    names = [name for name in meanings | defaults if name in defaults]
    rows = ((f"`{name}`", defaults[name], meanings.get(name, "")) for name in names)
    return table(("Variable", "Default", "Meaning"), rows)


def default_text(name, default):
    if isinstance(default, bool):
        return f"`{str(default).lower()}`"
    if not default or isinstance(default, Path):  # A path differs from one machine to the next.
        return ""
    return f"`{default / usd(1):g}`" if name.endswith("DOLLARS") else f"`{default}`"


def pages():
    """Each page, as it should be."""
    for name, make in (("commands", commands), ("routes", routes), ("settings", settings)):
        path = DOCS / f"{name}.md"
        before, _, after = re.split(f"{re.escape(START)}|{re.escape(END)}", path.read_text())
        yield path, f"{before}{START}\n{make()}\n{END}{after}"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
