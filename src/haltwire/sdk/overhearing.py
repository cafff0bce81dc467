"""A library's log as a hook, for what it tells in no other way. The program logs no more for it."""

import logging
from collections.abc import Callable

_OPENED = logging.INFO - 1
"""A level that nobody else sets, so that a program's later choice can be told from ours."""
_SILENT = logging.CRITICAL + 1

Listener = Callable[[logging.LogRecord], None]


def overhear(name: str, listener: Listener) -> None:
    """`listener` is called where each record is logged, and what it raises is raised there.

    Call this before each use, since a program can set up its logging at any time.
    """
    logger = logging.getLogger(name)
    if not (ear := next((each for each in logger.filters if isinstance(each, _Ear)), None)):
        logger.filters.insert(0, ear := _Ear(logger, listener))
    ear.open()


class _Ear(logging.Filter):
    def __init__(self, logger: logging.Logger, listener: Listener) -> None:
        self._logger = logger
        self._listener = listener
        self._own_level = logging.NOTSET

    def open(self) -> None:
        logger = self._logger
        if logger.disabled or logger.getEffectiveLevel() > logging.INFO:
            self._own_level = _SILENT if logger.disabled else logger.level
            logger.disabled = False
            logger.setLevel(_OPENED)
        elif logger.level == _OPENED and self._wanted_level() <= logging.INFO:
            logger.setLevel(self._own_level)

    def filter(self, record: logging.LogRecord) -> bool:
        self._listener(record)
        return self._logger.level != _OPENED or record.levelno >= self._wanted_level()

    def _wanted_level(self) -> int:
        return self._own_level or (self._logger.parent or logging.root).getEffectiveLevel()
