"""`haltwire import`."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from haltwire.cli.ledger import open_ledger
from haltwire.cli.terminal import AsJson, plain, print_json
from haltwire.kernel.errors import SetupError
from haltwire.runtime.database import wall_clock
from haltwire.runtime.settings import Settings


def import_data(
    file: Annotated[
        Path | None,
        typer.Argument(help="[default: riskkernel.db in the data directory, else in ./data]"),
    ] = None,
    key: Annotated[
        str,
        typer.Option(help="The key that is to own the runs. [default: api if set, else local]"),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Import a RiskKernel data file.

    The file is not changed. Run it again to add what is new, or to finish an interrupted one.
    """
    from haltwire.runtime.importing.importer import import_file

    with open_ledger() as ledger:
        file = file or _usual_file(ledger.settings)
        report = import_file(file, key, ledger.settings, ledger.db, ledger.writer, wall_clock())
    if as_json:
        print_json(report)
        return
    print(plain(f"Read {report.file} (schema version {report.schema_version})."))
    counts = [f"{name.replace('_', ' ')} {n:,}" for name, n in asdict(report.added).items() if n]
    print(f"Added: {', '.join(counts)}." if counts else "No rows were new.")
    if report.added.runs:
        print(f"The runs belong to the key `{report.key}`.")
    for oddity in report.warnings:
        print(f"warning: {oddity.problem} ({oddity.count:,} in all)")
        for example in oddity.examples:
            print(f"  {plain(example)}")


def _usual_file(settings: Settings) -> Path:
    from haltwire.runtime.importing.places import usual_places

    for file in (places := usual_places(settings)):
        if file.is_file():
            return file
    looked = " or ".join(map(str, places))
    raise SetupError(f"There is no {looked}. Name the file: haltwire import FILE")
