"""Drops a JOIN that a tool has caused, whichever plugin sends it.

Limnoria's `outFilter` sees a message only as it leaves the queue, when nothing tells who put it there. So the two
methods that queue a message are patched.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from typing import Any

from chinwag.core.host.protocol import Host
from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.hosts.limnoria.adapter import capture
from chinwag.hosts.limnoria.patches.patching import wrapped
from chinwag.infra.consent import policy

# True in the engine's tasks, in the threads that they borrow, and in the jobs that they give Limnoria's thread.
for_the_engine = ContextVar("for_the_engine", default=False)
_WAYS_OUT = ("queueMsg", "sendMsg")
_JOINS = ("JOIN", "SAJOIN", "OJOIN", "KNOCK")


class JoinGuard:
    """Checks what is sent to one network, until `uninstall`."""

    def __init__(self, irc: Any, host: Host) -> None:
        self._irc, self._host = irc, host
        self._patches = ExitStack()
        for name in _WAYS_OUT:
            self._patches.enter_context(wrapped(irc, name, lambda stock: partial(self._send, stock)))

    def uninstall(self) -> None:
        """Stop checking."""
        self._patches.close()

    def _send(self, send: Callable[[Any], Any], message: Any) -> Any:
        is_a_tools_join = message.command.upper() in _JOINS and (for_the_engine.get() or _in_a_bridged_thread())
        if is_a_tools_join and policy.applies(self._host, policy.forbid_tool_joins, Place(self._irc.network)):
            log.warning("A tool tried to join %s, which forbidToolJoins stops.", "".join(message.args[:1]))
            return False
        return send(message)


def _in_a_bridged_thread() -> bool:
    """Tell whether this is the thread of a command that the bridge ran. Its arguments hold our stand-in for `irc`."""
    arguments = getattr(threading.current_thread(), "_args", ())
    return any(type(argument).__module__ == capture.__name__ for argument in arguments)
