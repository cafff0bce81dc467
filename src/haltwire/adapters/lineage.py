"""Which provider a model's client speaks to, told without importing that provider's package."""


def comes_from(client: object, package: str) -> bool:
    """Whether its class, or one that this extends, is defined in `package`."""
    return any(f"{kind.__module__}.".startswith(f"{package}.") for kind in type(client).__mro__)
