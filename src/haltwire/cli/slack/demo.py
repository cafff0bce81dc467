"""`haltwire slack demo`."""

from haltwire.cli.slack.context import require_slack_extra
from haltwire.cli.slack.serve import BackendOption


def demo(backend: BackendOption = None) -> None:
    """Watch a whole task, on a double of Slack. Needs no account, and leaves nothing behind."""
    require_slack_extra()
    from haltwire.cli.slack.rehearsal import rehearse

    rehearse(backend)
