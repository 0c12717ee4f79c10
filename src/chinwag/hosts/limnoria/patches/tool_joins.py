"""Drops a JOIN that a tool has caused, whichever plugin sends it."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

from chinwag.core.host.protocol import Host
from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.hosts.limnoria.adapter import bridge
from chinwag.infra.consent import policy

# True in the engine's tasks, in the threads that they borrow, and in the jobs that they give Limnoria's thread.
for_the_engine = ContextVar("for_the_engine", default=False)
_WAYS_OUT = ("queueMsg", "sendMsg")
_JOINS = ("JOIN", "SAJOIN", "OJOIN", "KNOCK")


class JoinGuard:
    def __init__(self, irc: Any, host: Host) -> None:
        self._irc, self._host = irc, host
        for name in _WAYS_OUT:
            setattr(irc, name, partial(self._send, getattr(irc, name)))

    def uninstall(self) -> None:
        for name in _WAYS_OUT:
            vars(self._irc).pop(name, None)

    def _send(self, send: Callable[[Any], Any], message: Any) -> Any:
        joins = message.command.upper() in _JOINS and (for_the_engine.get() or _in_a_bridged_thread())
        if joins and policy.applies(self._host, policy.forbid_tool_joins, Place(self._irc.network)):
            log.warning("A tool tried to join %s, which forbidToolJoins stops.", "".join(message.args[:1]))
            return False
        return send(message)


def _in_a_bridged_thread() -> bool:
    """A threaded command gets a thread of its own, with the bridge's stand-in for `irc` among its arguments."""
    arguments = getattr(threading.current_thread(), "_args", ())
    return any(type(argument).__module__ == bridge.__name__ for argument in arguments)
