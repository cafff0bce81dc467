"""`haltwire run`."""

import gc
import os
from typing import Annotated

import typer

from haltwire.cli.options import checked, naming_bundle
from haltwire.kernel.errors import Refused
from haltwire.wire.fields import Budget
from haltwire.wire.runs import NewRun


def run(
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="The agent and its arguments.")
    ],
    dollars: Annotated[str | None, typer.Option(metavar="N", help="The cap. [default: 5]")] = None,
    tokens: Annotated[int | None, typer.Option(metavar="N", help="Input and output.")] = None,
    loops: Annotated[int | None, typer.Option(metavar="N", help="Model calls.")] = None,
    seconds: Annotated[int | None, typer.Option(metavar="N", help="Time on the clock.")] = None,
    policy: Annotated[str, typer.Option(metavar="NAME", help="A bundle of rules.")] = "",
    name: Annotated[str, typer.Option(metavar="TEXT", help="[default: the program's]")] = "",
    record: Annotated[
        bool, typer.Option("--record", help="Store replies, for --resume to replay.")
    ] = False,
    resume: Annotated[
        str | None, typer.Option(metavar="RUN", help="Go on in this run, replaying its recordings.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Give the agent this credential. Repeatable."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="The receipt as JSON, on the last line of stderr.")
    ] = False,
) -> None:
    """Run an agent under a cap that it cannot pass."""
    gc.disable()  # Until the child has started: what imports make is not garbage.
    from haltwire.cli.wrapping.job import Job
    from haltwire.cli.wrapping.wrapper import wrap

    amount = dollars and dollars.removeprefix("$")
    limits = {"dollars": amount, "tokens": tokens, "loops": loops, "seconds": seconds}
    budget = checked(Budget, **limits)
    given = [option for option, limit in limits.items() if limit is not None]
    for option in given:
        if not getattr(budget, option):
            raise Refused("bad_request", f"--{option} must be above 0.")
    if resume == "":
        raise Refused("bad_request", "--resume needs the id of a run. See `haltwire runs list`.")
    if resume and (given or policy or name):
        problem = "A resumed run keeps its name, policy and limits. Leave those options out."
        raise Refused("bad_request", problem)
    new = checked(NewRun, name=name or os.path.basename(command[0]), policyRef=policy)
    new.budget, new.record = budget, record
    with naming_bundle(policy):
        raise typer.Exit(wrap(Job(command, new, resume, frozenset(keep or ()), as_json)))
