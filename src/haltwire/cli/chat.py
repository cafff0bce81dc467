"""`haltwire chat`: one model call, governed and recorded like any other."""

from typing import Annotated

import typer

from haltwire.cli.context import local_settings
from haltwire.kernel.errors import Refused
from haltwire.wire.fields import MAX_DOLLARS


def chat(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="The prompt.")],
    model: Annotated[
        str, typer.Option(metavar="ID", help="[default: claude-sonnet-4-5, or gpt-4.1 on OpenAI]")
    ] = "",
    provider: Annotated[
        str, typer.Option(metavar="NAME", help="[default: the model's own, or one with a key]")
    ] = "",
    dollars: Annotated[
        float | None, typer.Option(metavar="N", help="The cap. [default: a run's usual budget]")
    ] = None,
) -> None:
    """Ask a model one question, as a recorded run."""
    from haltwire.cli.asking import ask

    if not (prompt := " ".join(words)).strip():
        raise Refused("bad_request", "The prompt is empty. Try: haltwire chat say hello")
    if dollars is not None and not 0 < dollars <= MAX_DOLLARS:
        raise Refused("bad_request", f"--dollars must be above 0, and at most {MAX_DOLLARS:,}.")
    ask(local_settings(), prompt, model, provider.lower(), dollars)
