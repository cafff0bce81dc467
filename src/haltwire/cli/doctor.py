"""`haltwire doctor`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from haltwire.cli.context import daemon_url, environment, settings
from haltwire.cli.healthcheck import no_daemon, probe
from haltwire.cli.terminal import AsJson, plain, print_json
from haltwire.kernel.errors import Refused, SetupError

if TYPE_CHECKING:
    from haltwire.runtime.checkup import Finding


def doctor(as_json: AsJson = False) -> None:
    """Check the settings, the files, the ledger, the daemon and any Slack app."""
    findings = list(_findings())
    if as_json:
        print_json(findings)
    else:
        for finding in findings:
            print(f"{finding.status:<5} {finding.check:<10} {plain(finding.message)}")
    if failed := [finding.check for finding in findings if finding.status == "fail"]:
        raise SetupError(f"These checks failed: {', '.join(failed)}.")


def _findings() -> Iterator["Finding"]:
    from haltwire.runtime.checkup import Finding, examine

    try:
        current, url = settings(), daemon_url(environment())
    except SetupError as error:
        yield Finding("settings", "fail", str(error))
        return
    yield Finding("settings", "ok", "Every value is valid.")
    yield from examine(current)
    if url:
        yield _finding_at(url)
    elif problem := probe(current, "/healthz"):
        yield Finding("daemon", "warn", no_daemon(current, problem))
    elif problem := probe(current, "/readyz"):
        yield Finding("daemon", "fail", f"It is up, and takes no calls: {problem}. See its log.")
    else:
        yield Finding("daemon", "ok", f"Ready on port {current.port}.")
    yield from _slack_findings(current.data_dir)


def _finding_at(url: str) -> "Finding":
    from haltwire.cli.remote import Remote
    from haltwire.runtime.checkup import Finding

    try:
        Remote(url, "", "").request(dict, "/readyz")
    except (Refused, SetupError) as error:
        return Finding("daemon", "fail", str(error))
    return Finding("daemon", "ok", f"Ready at {url}. The checks above are of this machine.")


def _slack_findings(data_dir: Path) -> Iterator["Finding"]:
    import asyncio

    from haltwire.cli.slack.context import FOLDER, require_slack_extra, slack_variables
    from haltwire.runtime.checkup import Finding

    variables = slack_variables()
    if variables.keys().isdisjoint(["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"]):
        return
    try:
        require_slack_extra()
    except SetupError as error:
        yield Finding("slack", "warn", str(error))  # The variables may be another program's.
        return
    from haltwire.cli.slack.checkup import examine as examine_agent
    from haltwire.slack.transport.checkup import examine

    for status, message in asyncio.run(examine(variables, data_dir / FOLDER)):
        yield Finding("slack", status, message)
    yield from asyncio.run(examine_agent(variables))
