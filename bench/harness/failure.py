"""The one error of the harness: a measurement that cannot be trusted is never a number."""


class Failure(Exception):
    """A target could not be installed or started, or gave a wrong answer. Says which and why."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)
