"""`haltwire memory`: the files that agents can read, as they see them. Needs no daemon."""

from typing import Annotated

import typer

from haltwire.cli.context import settings
from haltwire.cli.terminal import AsJson, plain, print_json, print_table, write_text

app = typer.Typer(help="See the notes that agents can read.", no_args_is_help=True)

Namespace = Annotated[
    str, typer.Argument(metavar="[NAMESPACE]", help="A folder within the memory folder.")
]


@app.command("list")
def list_files(
    namespace: Namespace = "",
    query: Annotated[str, typer.Option("--query", "-q", help="Only files that hold this.")] = "",
    as_json: AsJson = False,
) -> None:
    """List memory files, or search them."""
    from haltwire.runtime.memory import Memory

    root = settings().memory_dir
    entries = Memory(root).search(namespace, query)
    if as_json:
        print_json(entries)
    elif entries:
        rows = ((entry.name, entry.format, entry.title[:80]) for entry in entries)
        print_table(("NAME", "FORMAT", "TITLE"), rows, minor=("FORMAT",))
    elif query:
        print(plain(f"No memory file in {root / namespace} holds {query!r}."))
    else:
        remedy = "Put Markdown, YAML or text files there, or set HALTWIRE_MEMORY_DIR."
        print(plain(f"No memory files in {root / namespace}. {remedy}"))


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="NAME", help="With or without its extension.")],
    namespace: Namespace = "",
) -> None:
    """Print a memory file."""
    from haltwire.runtime.memory import Memory

    write_text(Memory(settings().memory_dir).read(namespace, name).content)
