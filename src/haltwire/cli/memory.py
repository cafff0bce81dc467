"""`haltwire memory`: the files that agents can read, as they see them."""

from typing import Annotated

import typer

from haltwire.cli.context import daemon_url, environment, settings
from haltwire.cli.remote import daemon_at
from haltwire.cli.terminal import AsJson, plain, print_json, print_table, write_text
from haltwire.wire.memory import MemoryEntry, MemoryFile, MemoryName, MemorySearch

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

    if url := daemon_url(env := environment()):
        search, where = MemorySearch(namespace, query), f"{namespace or 'the memory'} at {url}"
        entries = daemon_at(url, env, "agent").search(list[MemoryEntry], "/v1/memory", search)
    else:
        root = settings().memory_dir
        entries, where = Memory(root).search(namespace, query), str(root / namespace)
    if as_json:
        print_json(entries)
    elif entries:
        rows = ((entry.name, entry.format, entry.title[:80]) for entry in entries)
        print_table(("NAME", "FORMAT", "TITLE"), rows, minor=("FORMAT",))
    elif query:
        print(plain(f"No memory file in {where} holds {query!r}."))
    else:
        remedy = "Put Markdown, YAML or text files there, or set HALTWIRE_MEMORY_DIR."
        print(plain(f"No memory files in {where}. {remedy}"))


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="NAME", help="With or without its extension.")],
    namespace: Namespace = "",
) -> None:
    """Print a memory file."""
    from haltwire.runtime.memory import Memory

    if url := daemon_url(env := environment()):
        wanted = MemoryName(namespace, name=name)
        file = daemon_at(url, env, "agent").search(MemoryFile, "/v1/memory/entry", wanted)
    else:
        file = Memory(settings().memory_dir).read(namespace, name)
    write_text(file.content)
