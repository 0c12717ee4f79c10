"""Keeps Limnoria's `config` command within the owner's choices, and away from private values.

Limnoria has no hook between its check of a capability and the change, where `access/owner_limits.py` must decide. So
while a `config` command runs, the two functions through which it sets and resets an entry are patched.

`config searchvalues` looks into private values for anybody, which gives them up letter by letter. It is kept to the
owner.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from supybot import callbacks, ircdb

from chinwag.hosts.limnoria.access import owner_limits
from chinwag.hosts.limnoria.patches.patching import wrapped


@contextmanager
def guarded_config() -> Iterator[None]:
    """Guard the `config` command until the block ends."""
    owner_limits.withdraw_excess()
    callbacks.Commands.pre_command_callbacks.append(_refuse_search)
    try:
        with wrapped(callbacks.Commands, "callCommand", _watching_config):
            yield
    finally:
        callbacks.Commands.pre_command_callbacks.remove(_refuse_search)


def _watching_config(stock: Any) -> Any:
    def call_command(plugin: Any, command: list[str], *args: Any, **options: Any) -> None:
        def checking_reset(check_capability: Any) -> Any:
            return partial(owner_limits.check_reset, check_capability)

        def checking_value(set_value: Any) -> Any:
            return partial(owner_limits.set_within_limits, set_value, command[-1])

        with ExitStack() as stack:
            if plugin.name() == "Config" and "reset" in command:
                stack.enter_context(wrapped(sys.modules[type(plugin).__module__], "checkCanSetValue", checking_reset))
            elif plugin.name() == "Config":
                stack.enter_context(wrapped(plugin, "_setValue", checking_value))
            stock(plugin, command, *args, **options)

    return call_command


def _refuse_search(plugin: Any, command: list[str], irc: Any, msg: Any, *_: object, **__: object) -> bool:
    is_search = (plugin.name(), command[-1]) == ("Config", "searchvalues")
    if not is_search or ircdb.checkCapability(msg.prefix, "owner", ignoreDefaultAllow=True):
        return False
    irc.errorNoCapability("owner", Raise=False)
    return True
