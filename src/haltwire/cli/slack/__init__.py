"""`haltwire slack`: the coding agent."""

import typer

from haltwire.cli.slack.demo import demo
from haltwire.cli.slack.manifest import manifest
from haltwire.cli.slack.serve import serve

app = typer.Typer(help="Run the coding agent in Slack.", no_args_is_help=True)
app.command()(demo)
app.command()(manifest)
app.command()(serve)
