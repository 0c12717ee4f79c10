"""Sends our log, and libraries' warnings, to Limnoria's handlers, and keeps secrets out of all of them."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import supybot.log

from chinwag.core.logs import logger, unquoted
from chinwag.core.secrets import Secrets
from chinwag.host.log_writer import LogWriter, report_failure
from chinwag.host.settings import PRIVATE, RegistrySettings
from chinwag.host.shortcuts import wrapped

# At DEBUG, Limnoria logs every line that it sends, and this one holds the password in base64.
_SASL = re.compile(r"(AUTHENTICATE :?)\S{16,}")
# It also logs the line that sets a private setting, before the value is known to be one.
_PRIVATE_NAMES = "|".join(rf"{setting.plugin}\.{setting.name}" for setting in PRIVATE)
_BEING_SET = re.compile(rf"(\bconfig\b.{{0,200}}?\bplugins\.(?:{_PRIVATE_NAMES})\S* +)\S.*", re.IGNORECASE)
_NOT_A_COMMAND = re.compile(r"^Not replying to .*(?= in \S+, not a command)")
# Its warnings of a line that is too long, or that it won't send, show the whole line.
_A_LINE = re.compile(r"""(IrcMsg\(.*?command=["'](?:PRIVMSG|NOTICE|TOPIC)["']).*""")


class _Redaction(logging.Filter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "redacted", False):  # For another handler.
            return True
        text = self._secrets.redact(record.getMessage())
        text = _NOT_A_COMMAND.sub("Not replying to a line", text)
        text = _A_LINE.sub(r"\1, …)", text) if record.levelno > logging.DEBUG else text
        record.msg, record.args = _BEING_SET.sub(r"\1[redacted]", _SASL.sub(r"\1[redacted]", text)), ()
        # Limnoria exits by having its formatter raise SystemExit again, so that one is left for it to format.
        if record.exc_info and isinstance(record.exc_info[1], Exception):
            record.exc_text = self._secrets.redact(_traceback(record.exc_info[1], record.name))
        record.redacted = True
        return True


def _traceback(error: BaseException, source: str) -> str:
    """Without the errors' own words, unless the fault is all Limnoria's or another plugin's."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    theirs = source.startswith("supybot") and not any(module.startswith("chinwag.") for module in modules)
    if theirs or logger.isEnabledFor(logging.DEBUG):
        return "".join(traceback.format_exception(error)).rstrip()
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}{unquoted(each)}"
        for each in reversed(chain)
    )


@contextmanager
def joined_log(secrets: Secrets) -> Iterator[LogWriter]:
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    handlers = {handler for logger in loggers if isinstance(logger, logging.Logger) for handler in logger.handlers}
    handlers = {handler for handler in handlers if not isinstance(handler, logging.NullHandler)}
    redaction, forward = _Redaction(secrets.including(RegistrySettings().private_values)), LogWriter()
    patches = ExitStack()
    for handler in handlers:
        handler.addFilter(redaction)
        handler.addFilter(forward.keep_order)
        patches.enter_context(wrapped(handler, "handleError", lambda _: report_failure))
    logging.root.addHandler(forward)
    supybot.log.info(
        "secret redaction: %s handler(s) filtered, %s variable(s) covered: %s",
        len(handlers),
        len(secrets.names),
        ", ".join(secrets.names) or "none",
    )
    try:
        yield forward
    finally:
        logging.root.removeHandler(forward)
        forward.close()
        for handler in handlers:
            handler.removeFilter(redaction)
            handler.removeFilter(forward.keep_order)
        patches.close()
