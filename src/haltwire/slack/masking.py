"""Keeps keys out of Slack, the model's context and the log: our own, and any of a known shape."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from haltwire.kernel.redaction import Detector, mask_secrets, redactor_for

PLACEHOLDER = "[SECRET]"
MIN_LENGTH = 8
"""A shorter value would be found in ordinary words."""


class Secrets:
    def __init__(self, known: Iterable[str] = ()) -> None:
        long_enough = {value for value in known if len(value) >= MIN_LENGTH}
        self._known = sorted(long_enough, key=len, reverse=True)
        self._shapes = redactor_for(frozenset({Detector("secret")}))

    def mask(self, text: str) -> str:
        return self._shapes.text(self.mask_known(text))

    def mask_for_approver(self, text: str) -> str:
        """Leaves in view whatever could be part of a command, however much it looks like a key."""
        return str(mask_secrets(self.mask_known(text)))

    def mask_known(self, text: str) -> str:
        for value in self._known:
            text = text.replace(value, PLACEHOLDER)
        return text


def within(value: Any, mask: Callable[[str], str]) -> Any:
    """Decoded JSON, with each of its strings masked."""
    if isinstance(value, dict):
        return {key: within(member, mask) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [within(member, mask) for member in value]
    return mask(value) if isinstance(value, str) else value


class MaskingFormatter(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.mask(super().format(record))
