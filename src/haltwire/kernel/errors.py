"""The failures that every layer may raise. Each message names the cause and a remedy."""


class Refused(Exception):
    """A request that haltwire will not serve. The doors map `code` to a status."""

    def __init__(self, code: str, message: str, *, halted: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.halted = halted


class Stale(Exception):
    """Keys, teams or policies have changed since a command was built. Build it again."""


class SetupError(Exception):
    """Something that the operator must fix: a setting, a file, a port."""
