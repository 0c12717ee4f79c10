"""The bot's log. A line written during a request starts with that request's id."""

import logging
import secrets
import traceback
from collections.abc import MutableMapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Scope, Section, one_of

section = Section("Logging")
log_level = section.setting(
    "logLevel",
    "WARNING",
    Scope.GLOBAL,
    "DEBUG, INFO, WARNING, ERROR or CRITICAL. INFO adds the flow of requests, DEBUG errors' own words.",
    one_of("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"),
)
log_megabytes = section.setting(
    "logMaxMegabytes",
    10,
    Scope.GLOBAL,
    "The size at which a log file is moved aside and a new one begun. Four older files are kept. 0 never moves it.",
)

request_id: ContextVar[str] = ContextVar("request_id", default="")


def begin_request() -> None:
    """Give the current task a new request id, with which its log lines start."""
    request_id.set(secrets.token_hex(4))


def fields(**values: object) -> str:
    """Format values for a log line, as `name=value` pairs."""
    return " ".join([f"{name}={value}" for name, value in values.items()])


class _WithRequestId(logging.LoggerAdapter[logging.Logger]):
    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        current = request_id.get()
        if current:
            msg = f"[{current}] {msg}"
        return msg, kwargs


def unquoted(error: BaseException) -> str:
    """Describe an error for the log without quoting anybody.

    An error's words may hold what somebody said, so above DEBUG most errors are given only by class and place.
    """
    harmless = isinstance(error, OSError | ImportError)
    if isinstance(error, ChinwagError):
        harmless = error.quotes_nobody
    if harmless or logger.isEnabledFor(logging.DEBUG):
        return str(error)
    places = [
        f" at {'/'.join(Path(at.filename).parts[-2:])}:{at.lineno}" for at in traceback.extract_tb(error.__traceback__)
    ]
    return type(error).__name__ + "".join(places[-1:])


def _unquote_errors(record: logging.LogRecord) -> bool:
    """Pass the errors among a log record's arguments through `unquoted`, within a request or a job.

    To log the words of an error that can be only about the bot's setup, pass `str(error)`.
    """
    if request_id.get() and isinstance(record.args, tuple):
        record.args = tuple(unquoted(arg) if isinstance(arg, Exception) else arg for arg in record.args)
    return True


logger = logging.getLogger("chinwag")
logger.filters = [_unquote_errors]  # The logger outlives a reload of this module.
log = _WithRequestId(logger)
