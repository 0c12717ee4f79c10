"""Undoes, while we are loaded, two things that importing Limnoria does to every library in the process."""

import builtins
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import supybot.log


class _LoggerByName(logging.Logger):
    """Limnoria's loggers keep their own format language; all others get the standard one, with %d."""

    def __init__(self, name: str, level: int = logging.NOTSET) -> None:
        super().__init__(name, level)
        kind: Any = supybot.log.Logger if _is_limnorias(name) else logging.Logger
        self.__class__ = kind


def _is_limnorias(name: str) -> bool:
    return name.partition(".")[0] == "supybot"


@contextmanager
def standard_library() -> Iterator[None]:
    their_format: Any = builtins.format
    their_class = logging.getLoggerClass()

    def format(value: object, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, str):
            return their_format(value, *args, **kwargs)
        return value.__format__(*args or ("",))

    changed = [
        logger
        for name, logger in list(logging.root.manager.loggerDict.items())
        if type(logger) is supybot.log.Logger and not _is_limnorias(name)
    ]
    for logger in changed:
        logger.__class__ = logging.Logger
    logging.setLoggerClass(_LoggerByName)
    builtins.format = format
    try:
        yield
    finally:
        builtins.format = their_format
        logging.setLoggerClass(their_class)
        for logger in changed:
            logger.__class__ = supybot.log.Logger
