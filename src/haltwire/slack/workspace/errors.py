"""The one failure that a workspace raises."""


class WorkspaceError(Exception):
    """The message names a cause and a remedy, holds no credential, and is fit to show the model."""
