"""`haltwire teams`."""

from contextlib import suppress
from typing import Annotated

import typer

from haltwire.cli.desk import Desk, open_desk
from haltwire.cli.desk.ledger import LedgerDesk
from haltwire.cli.options import checked
from haltwire.cli.terminal import AsJson, note, print_json, print_table
from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.money import format_usd, usd
from haltwire.runtime.settings import Settings
from haltwire.wire.keys import Key, TeamStanding
from haltwire.wire.policies import Team

app = typer.Typer(help="Set the budgets that a team's keys share.", no_args_is_help=True)

SPENDING = (">TODAY", ">THIS MONTH")


@app.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """List teams, with their budgets and what they have spent."""
    with open_desk() as desk:
        teams = desk.teams()
    if as_json:
        print_json(teams)
    elif teams:
        _print_teams(teams)
    else:
        print("No teams yet. Give a key one with `haltwire keys set NAME --team TEAM`.")


@app.command("set")
def set_team(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    daily_dollars: Annotated[float | None, typer.Option(help="0 for no limit.")] = None,
    monthly_dollars: Annotated[float | None, typer.Option(help="0 for no limit.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set a team's budgets. One that is left out stays as it is."""
    if daily_dollars is None and monthly_dollars is None:
        raise Refused("bad_request", "Give --daily-dollars, --monthly-dollars or both.")
    team = checked(Team, name=name, dailyDollars=daily_dollars, monthlyDollars=monthly_dollars)
    with open_desk() as desk:
        daily, monthly = budgets_of(desk, team.name)
        if daily_dollars is None:
            team.daily_dollars = daily
        if monthly_dollars is None:
            team.monthly_dollars = monthly
        shown = desk.set_team(team)
    if isinstance(desk, LedgerDesk):
        _warn_if_the_file_sets(team.name, desk.settings)
    if as_json:
        print_json(shown)
    else:
        _print_teams([shown])


def budgets_of(desk: Desk, name: str) -> tuple[float, float]:
    """A team's for a day and for a month."""
    found = ((t.daily_dollars, t.monthly_dollars) for t in desk.teams() if t.name == name)
    return next(found, (0, 0))


def spending(owner: Key | TeamStanding) -> list[str]:
    """The cells under `SPENDING`."""
    return [
        format_usd(usd(spent)) + (f" of {format_usd(usd(limit))}" if limit else "")
        for spent, limit in (
            (owner.spent_today, owner.daily_dollars),
            (owner.spent_this_month, owner.monthly_dollars),
        )
    ]


def _warn_if_the_file_sets(name: str, settings: Settings) -> None:
    from haltwire.runtime.policies.loading import configured_file

    with suppress(SetupError):  # A broken file is not loaded, so it overrides nothing.
        if any(team.name == name for team in configured_file(settings).teams):
            path = settings.policy_file
            note(f"{path} sets this team too, and wins when it is next loaded. Change it there.")


def _print_teams(teams: list[TeamStanding]) -> None:
    print_table(("NAME", *SPENDING), ((team.name, *spending(team)) for team in teams), ())
