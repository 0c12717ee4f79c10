"""Undoes, while we are loaded, two things that importing Limnoria does to every library in the process.

Limnoria replaces the built-in `format` with a function of its own, which fails on `format(1.5, ".2f")`. It also makes
every new logger one of its own class, whose format language has no `%d`. Libraries that we use need both as Python has
them.
"""

import builtins
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import supybot.log

from chinwag.hosts.limnoria.patches.patching import replaced, wrapped


class _LoggerByName(logging.Logger):
    """Becomes one of Limnoria's loggers if its name is Limnoria's, and a standard one otherwise."""

    def __init__(self, name: str, level: int = logging.NOTSET) -> None:
        super().__init__(name, level)
        kind: Any = supybot.log.Logger if _is_limnorias(name) else logging.Logger
        self.__class__ = kind


def _is_limnorias(name: str) -> bool:
    return name.partition(".")[0] == "supybot"


@contextmanager
def standard_library() -> Iterator[None]:
    """Give libraries Python's own `format` and loggers until the block ends."""
    with wrapped(builtins, "format", _standard_unless_text), _standard_loggers():
        yield


def _standard_unless_text(limnorias_format: Any) -> Any:
    def format(value: object, /, *args: Any, **options: Any) -> Any:
        if isinstance(value, str):
            return limnorias_format(value, *args, **options)
        return value.__format__(*args or ("",))

    return format


@contextmanager
def _standard_loggers() -> Iterator[None]:
    with ExitStack() as stack:
        # What `logging.setLoggerClass` sets.
        stack.enter_context(replaced(logging, "_loggerClass", _LoggerByName))
        for name, logger in list(logging.root.manager.loggerDict.items()):
            if type(logger) is supybot.log.Logger and not _is_limnorias(name):
                logger.__class__ = logging.Logger
                stack.callback(setattr, logger, "__class__", supybot.log.Logger)
        yield
