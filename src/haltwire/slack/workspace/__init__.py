"""A task's clone, and everything that is done to it. Nothing here knows of Slack or of models.

```python
sandbox = Bubblewrap()  # One for all workspaces. `await sandbox.probe()` names any problem.
shop = Repository(url="https://github.com/acme/shop")
workspace = await Workspace.open(folder, repositories=[shop], sandbox=sandbox, host=GitHub(token))

await workspace.clone("git@github.com:acme/shop.git")
command = await workspace.classify("pytest -q")
result = await workspace.run(command, approved=command.needs_approval and await ask(command))

proposal = await workspace.propose()
pull_request = await workspace.deliver(proposal, "Fix the total", "It left out tax.")
```
"""

from haltwire.slack.workspace.bubblewrap import Bubblewrap, mount_that_shows
from haltwire.slack.workspace.classifier import Command, Kind
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.github import GitHub, GitHubApp
from haltwire.slack.workspace.hosts import CodeHost
from haltwire.slack.workspace.limits import Limits
from haltwire.slack.workspace.repositories import Repository, find_repository
from haltwire.slack.workspace.results import Diff, FileChange, Head, Patch, Proposal, PullRequest
from haltwire.slack.workspace.sandbox import Sandbox, Unsandboxed
from haltwire.slack.workspace.workspace import Workspace

__all__ = [
    "Bubblewrap",
    "CodeHost",
    "Command",
    "Diff",
    "FileChange",
    "GitHub",
    "GitHubApp",
    "Head",
    "Kind",
    "Limits",
    "Patch",
    "Proposal",
    "PullRequest",
    "Repository",
    "Sandbox",
    "Unsandboxed",
    "Workspace",
    "WorkspaceError",
    "find_repository",
    "mount_that_shows",
]
