"""The bot's log. A line written during a request starts with that request's id."""

import logging
import secrets
from collections.abc import MutableMapping
from contextvars import ContextVar
from typing import Any

from chinwag.core.setting import Scope, Section, one_of

section = Section("Logging")
log_level = section.setting(
    "logLevel",
    "WARNING",
    Scope.GLOBAL,
    "DEBUG, INFO, WARNING, ERROR or CRITICAL. INFO adds the flow of requests, DEBUG providers' error bodies.",
    one_of("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"),
)

request_id: ContextVar[str] = ContextVar("request_id", default="")


def begin_request() -> None:
    request_id.set(secrets.token_hex(4))


def fields(**values: object) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())


class _WithRequestId(logging.LoggerAdapter[logging.Logger]):
    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        current = request_id.get()
        return (f"[{current}] {msg}" if current else msg), kwargs


logger = logging.getLogger("chinwag")
log = _WithRequestId(logger)
