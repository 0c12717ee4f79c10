"""Tells which of Limnoria's replies may repeat what was said at another time or place.

Such a reply doesn't show when or by whom each word was said, so none of it may be stored or sent to a model. The
command's message is marked as the command runs, which also catches one that is nested or behind an alias.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from supybot import callbacks, ircutils

from chinwag.core.host.bridge import CHANNEL_BLIND

_QUOTES = "chinwag-quotes"
# SedRegex has no command. It gives this tag to a line that it answers with an earlier one.
_IS_CORRECTION = "SedRegex.isRegex"
_QUOTING_PLUGINS = frozenset(("Seen", "QuoteGrabs", "URL", "Topic", "Later", "Note"))
_QUOTING_COMMANDS = frozenset((("Misc", "last"), ("Misc", "more"), ("Channel", "topic")))
# They only run other commands, which are judged for themselves.
_ALIASES = frozenset(("Aka", "Alias"))


@contextmanager
def watched() -> Iterator[None]:
    """Mark commands for as long as the block lasts."""
    callbacks.Commands.pre_command_callbacks.append(_mark)
    try:
        yield
    finally:
        callbacks.Commands.pre_command_callbacks.remove(_mark)


def has_quoted(message: Any) -> bool:
    """Whether somebody's message has run a command that quotes, or that is about another channel."""
    return bool(message.tagged(_QUOTES) or message.tagged(_IS_CORRECTION))


def is_quotation(reply: Any) -> bool:
    """Whether an outgoing message answers such a command, or carries a reply from one place into a channel."""
    asked = reply.tagged("inReplyTo")
    if not asked:
        return False
    from_elsewhere = ircutils.isChannel(reply.args[0]) and not ircutils.strEqual(reply.args[0], asked.args[0])
    return has_quoted(asked) or bool(from_elsewhere)


def _mark(plugin: Any, command: Sequence[str], irc: Any, message: Any, arguments: Sequence[str] = ()) -> None:
    name = plugin.name()
    if plugin.__module__.startswith("chinwag.") or name in _ALIASES or name in CHANNEL_BLIND:
        return
    # A channel may also be an option's value, `--in=#a`, or one of a list, `#a,#b`.
    words = [word for argument in arguments for word in re.split("[=,]", str(argument))]
    elsewhere = any(irc.isChannel(word) and not ircutils.strEqual(word, message.channel or "") for word in words)
    if elsewhere or name in _QUOTING_PLUGINS or (name, command[-1]) in _QUOTING_COMMANDS:
        message.tag(_QUOTES)
