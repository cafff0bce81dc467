"""What `slack serve` and `doctor` must agree on."""

from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from importlib.util import find_spec
from typing import cast

from haltwire.cli.context import environment
from haltwire.extras import lacking
from haltwire.kernel.errors import SetupError

FOLDER = "slack"
"""In the data directory."""


def slack_variables() -> Mapping[str, str]:
    """A `.env` may be a stranger's, so an address from it gets no token from elsewhere."""
    found = environment()
    is_redirected = "SLACK_API_URL" in found.file and "SLACK_API_URL" not in found.process
    process = {} if is_redirected else found.process
    return ChainMap(process, cast(MutableMapping[str, str], found.file))


def require_slack_extra() -> None:
    if not find_spec("slack_bolt"):
        raise SetupError(f"The Slack agent {lacking('slack')}")
