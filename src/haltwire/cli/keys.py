"""`haltwire keys`."""

from typing import Annotated

import typer

from haltwire.cli.desk import Desk, open_desk
from haltwire.cli.options import checked
from haltwire.cli.teams import SPENDING, budgets_of, spending
from haltwire.cli.terminal import AsJson, note, plain, print_json, print_table
from haltwire.kernel.errors import Refused
from haltwire.runtime.roster import LOCAL
from haltwire.wire import keys as wire

app = typer.Typer(help="Make, limit and revoke keys.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
TeamName = Annotated[str | None, typer.Option(help="The team whose budgets it also draws on.")]
PolicyName = Annotated[str | None, typer.Option(help="A policy that binds all of its runs.")]
Ceiling = Annotated[
    str | None, typer.Option(metavar="DOLLARS", help='0 for no limit; "default" for the setting.')
]


@app.command()
def create(
    name: Name,
    role: Annotated[str, typer.Option(help="agent, approver or operator.")] = "agent",
    team: TeamName = None,
    policy: PolicyName = None,
    daily_dollars: Ceiling = None,
    monthly_dollars: Ceiling = None,
    openbox: Annotated[bool, typer.Option("--openbox", help="For OpenBox's clients.")] = False,
    public_key: Annotated[
        str, typer.Option(metavar="BASE64", help="Take only requests that are signed under it.")
    ] = "",
    did: Annotated[str, typer.Option(help="The DID that signed requests must name.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a key, and print its token."""
    terms = _terms(team, policy, daily_dollars, monthly_dollars)
    terms |= {"openbox": openbox, "publicKey": public_key.strip(), "did": did.strip()}
    new = checked(wire.NewKey, name=name, role=role.lower(), **terms)
    with open_desk() as desk:
        was_open = any(key.name == LOCAL.id for key in desk.keys())
        shown = desk.create_key(new)
        if as_json:
            print_json(shown)
        else:
            print(shown.token, flush=True)
        note(f"Made the {shown.role} key {shown.name}. Its token is shown this once.")
        if was_open:
            note("This is the first key: from now on, local callers need one too.")
        _warn_if_team_is_unlimited(desk, new.team)


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys, with their budgets and what they have spent."""
    with open_desk() as desk:
        shown = desk.keys()
    if as_json:
        print_json(shown)
    else:
        _print_keys(shown)


@app.command("set")
def set_key(
    name: Name,
    team: TeamName = None,
    policy: PolicyName = None,
    daily_dollars: Ceiling = None,
    monthly_dollars: Ceiling = None,
    as_json: AsJson = False,
) -> None:
    """Change a key's budgets, team or policy.

    What is left out stays as it is. An empty --team or --policy takes it away.
    """
    change = checked(wire.KeyChange, **_terms(team, policy, daily_dollars, monthly_dollars))
    if change == wire.KeyChange():
        raise Refused("bad_request", "Give --daily-dollars, --monthly-dollars, --team or --policy.")
    with open_desk() as desk:
        shown = desk.change_key(plain(name), change)
        _warn_if_team_is_unlimited(desk, team)
    if as_json:
        print_json(shown)
    else:
        _print_keys([shown])


@app.command()
def revoke(name: Name, as_json: AsJson = False) -> None:
    """Revoke a key, and the run tokens that were made under it."""
    with open_desk() as desk:
        shown = desk.revoke_key(plain(name))
    if as_json:
        print_json(shown)
    else:
        print(f"Revoked the key {plain(shown.name)}. Its calls in flight are left to finish.")


def _terms(
    team: str | None, policy: str | None, daily: str | None, monthly: str | None
) -> dict[str, object]:
    ceilings = {"dailyDollars": _amount(daily), "monthlyDollars": _amount(monthly)}
    return {"team": team, "policy": policy, **ceilings}


def _amount(text: str | None) -> float | str | None:
    if text is None:
        return None
    try:
        return float(text.removeprefix("$"))
    except ValueError:
        return text.lower()


def _warn_if_team_is_unlimited(desk: Desk, team: str | None) -> None:
    if team and not any(budgets_of(desk, team)):
        remedy = f"haltwire teams set {team} --monthly-dollars N"
        note(f"The team {team} has no budget. To give it one: {remedy}")


def _print_keys(shown: list[wire.Key]) -> None:
    rows = (
        (key.name, key.role, _status(key), key.team, key.policy, *spending(key)) for key in shown
    )
    columns = ("NAME", "ROLE", "STATUS", "TEAM", "POLICY", *SPENDING)
    print_table(columns, rows, ("POLICY", "TEAM"))


def _status(key: wire.Key) -> str:
    return "revoked" if key.revoked_at else "active" if key.created_at else "built in"
