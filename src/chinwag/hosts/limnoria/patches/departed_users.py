"""Clears Limnoria's tables of people who have gone.

Limnoria forgets a nick only at a QUIT, which it never hears of somebody who has parted first or only wrote in private.
Each sender of one of its own commands also leaves a flood queue and a place for `more`, for good. So its memory would
grow without end.
"""

from typing import Any

from supybot import callbacks, ircutils

from chinwag.core.bounded_dict import BoundedDict

MESSAGES_BETWEEN_SWEEPS = 2000
MOST_WHISPERERS = 1000
# Limnoria makes two for each person whom one of its commands has given a long reply.
MOST_MORES = 100


class DepartedUsers:
    """Follows one network's messages, and sweeps its tables now and then."""

    def __init__(self, irc: Any) -> None:
        self._irc = irc
        self._messages = 0
        # They may share no channel with us, and a private reply goes only to the one who still holds the nick.
        self._whisperers: BoundedDict[str, None] = BoundedDict(MOST_WHISPERERS)
        self._old_rests: dict[str, Any] = {}

    def watch(self, message: Any) -> None:
        """Note who writes in private, and sweep if it is time."""
        if message.command == "PRIVMSG" and not message.channel:
            self._whisperers[message.nick] = None
        elif message.command == "NICK" and message.nick in self._whisperers:
            self._whisperers[message.args[0]] = None
        self._messages += 1
        if self._messages % MESSAGES_BETWEEN_SWEEPS == 0:
            self._sweep_nicks()
            self._sweep_commands()

    def _sweep_nicks(self) -> None:
        state = self._irc.state
        kept = {nick.lowered for channel in state.channels.values() for nick in channel.users}
        kept.update(map(ircutils.toLower, (self._irc.nick, *self._whisperers)))
        for table in (state.nicksToHostmasks, state.nicksToAccounts):
            for nick in set(table) - kept:
                del table[nick]

    def _sweep_commands(self) -> None:
        # A threaded command may add to these meanwhile, so each is copied in one step.
        mores = callbacks.NestedCommandsIrcProxy._mores.data
        # A person's new rest takes the place of their first, however long ago that was.
        rests = sorted(mores.copy().items(), key=lambda item: item[1] is not self._old_rests.get(item[0]))
        for key, _ in rests[:-MOST_MORES]:
            mores.pop(key, None)
        self._old_rests = dict(rests[-MOST_MORES:])
        for plugin in self._irc.callbacks:
            for flood in [value for value in list(vars(plugin).values()) if isinstance(value, ircutils.FloodQueue)]:
                for key, (_, queue) in list(flood.queues.data.items()):
                    if not len(queue):  # Counting drops what is older than the flood interval.
                        del flood.queues.data[key]
