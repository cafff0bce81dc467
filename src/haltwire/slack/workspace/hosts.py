"""What a workspace needs from a code host. GitLab or Gitea would be one more `CodeHost`."""

from typing import Protocol

from haltwire.slack.workspace.repositories import Address
from haltwire.slack.workspace.results import PullRequest


class CodeHost(Protocol):
    """Its methods raise `WorkspaceError`."""

    def serves(self, address: Address) -> bool:
        """If not, work on the repository is delivered as a patch."""

    async def authorization(self, address: Address, remote: str, *, write: bool) -> str | None:
        """The `Authorization` header for git, as narrow and short-lived as the host can make it.

        None if `remote` is not this host over HTTP: a mirror is not shown the credential.
        """

    async def propose(
        self, address: Address, *, branch: str, base: str, title: str, body: str
    ) -> PullRequest:
        """Open a draft pull request for a pushed branch, or update the one that is open."""
