"""Makes `chinwag run` get onto a server and keep its nick, where Limnoria's ways fail on real servers.

Limnoria reconnects at once each time that it is thrown out, tries variants of an invalid nick without end, asks for a
freed nick so often that it floods, and logs few of a server's refusals. A plugin sees these messages only after
Limnoria has acted on them, so its class `Irc` is replaced with a subclass.
"""

import time
from typing import Any

from supybot import conf, irclib, ircmsgs, ircutils, log, world

from chinwag.core.errors import ChinwagError
from chinwag.core.text import duration
from chinwag.hosts.limnoria.launch.options import WrongConfiguration
from chinwag.hosts.limnoria.patches.patching import replace_for_good

# Seconds. A connection that lasted this long was not turned away.
_LASTING = 300
# The nick and Limnoria's two variants of it. A reserved nick is refused in the same way, but its variants are not.
_NICKS_TO_TRY = 3
# Seconds. NickCapture asks at each sign that the nick is free, and servers count a NICK as several lines.
_BETWEEN_NICKS = 5
# Seconds before a network that refused the nick or the login is tried again. It doubles if that has never worked.
_AFTER_A_REFUSAL, _LONGEST_AFTER_A_REFUSAL = 60, 3600


class Connections:
    """Makes every connection back off when it is thrown out, and say what the server refused."""

    def __init__(self) -> None:
        # By network, the refusals of a nick or login that has not worked since the start.
        self._refusals: dict[str, ChinwagError] = {}
        self._waits: dict[str, int] = {}
        connections = self

        class Irc(irclib.Irc):  # type: ignore[misc]
            _welcomed = False
            _times_closed = _invalid_nicks = 0
            _asked_for = ("", 0.0)

            def reset(self) -> None:
                self._invalid_nicks = 0
                super().reset()

            def sendMsg(self, msg: Any) -> None:
                if msg.command == "NICK" and self.afterConnect:
                    nick, at = self._asked_for
                    if msg.args[0] == nick and time.monotonic() - at < _BETWEEN_NICKS:
                        return
                    self._asked_for = msg.args[0], time.monotonic()
                super().sendMsg(msg)

            def feedMsg(self, msg: Any, tag: bool = True) -> None:
                # In a labelled batch, InspIRCd 3 gives our new nick as the sender of our own change of nick.
                if msg.command == "NICK" and "batch" in msg.server_tags and msg.args == (msg.nick,):
                    msg = ircmsgs.IrcMsg(msg=msg, prefix=f"{self.nick}!{msg.user}@{msg.host}")
                super().feedMsg(msg, tag)

            def do001(self, msg: Any) -> None:
                self._welcomed = True
                connections._refusals.pop(self.network, None)
                wanted = wanted_nick(self.network)
                if not ircutils.strEqual(self.nick, wanted):
                    log.warning(
                        "On %s the bot is %s until it can have the nick %s. Send no password to %s.",
                        *(self.network, self.nick, wanted, wanted),
                    )

            def do432(self, msg: Any) -> None:
                self._invalid_nicks += 1
                all_were_invalid = self._invalid_nicks == len(self.triedNicks) == _NICKS_TO_TRY
                if self._welcomed or not all_were_invalid:
                    super().do432(msg)
                else:
                    refusal = f"{self.network} refuses the nick {wanted_nick(self.network)} ({msg.args[-1]})"
                    connections.turned_away(self, WrongConfiguration(f"{refusal}: give another with --nick."))

            def doError(self, msg: Any) -> None:
                lasted = time.time() - self.startedAt > _LASTING
                self._times_closed = 1 if lasted else self._times_closed + 1
                if self._times_closed == 1 or self.zombie:
                    super().doError(msg)
                    return
                log.warning("Error message from %s: %s", self.network, msg.args[0])
                drivers = conf.supybot.drivers
                wait = drivers.minReconnectWait() * 2 ** min(self._times_closed - 2, 20)
                self.driver.currentDelay = min(wait, drivers.maxReconnectWait())
                self.driver.reconnect(wait=True)

            def dispatchCommand(self, command: str, args: Any = None) -> Any:
                handler = super().dispatchCommand(command, args)
                is_a_refusal = command.isdecimal() and command[0] in "45"
                if handler is None and is_a_refusal:
                    return self._log_refusal
                return handler

            def _log_refusal(self, msg: Any) -> None:
                log.warning("%s says: %s (%s)", self.network, ": ".join(msg.args[1:]), msg.command)

        replace_for_good(irclib, "Irc", Irc)

    def turned_away(self, irc: Any, cause: ChinwagError) -> None:
        """Leave a network that refuses the bot's nick or login, and try it again later."""
        wait = _AFTER_A_REFUSAL
        # A login that has worked before is failing because the network's services are away.
        if not irc._welcomed:
            self._refusals[irc.network] = cause
            wait = self._waits.get(irc.network, wait)
            self._waits[irc.network] = min(wait * 2, _LONGEST_AFTER_A_REFUSAL)
        if not self._all_refuse():
            log.error("%s Trying again in %s.", str(cause), duration(wait))
        irc.driver.currentDelay = wait
        irc.driver.reconnect(wait=True)

    def check(self) -> None:
        """Raise if every network has turned the bot away from the start, since it then has nothing to do."""
        if not self._all_refuse():
            return
        causes = " ".join(map(str, self._refusals.values()))
        if any(isinstance(cause, WrongConfiguration) for cause in self._refusals.values()):
            raise WrongConfiguration(causes)
        raise ChinwagError(causes)

    def _all_refuse(self) -> bool:
        return bool(self._refusals) and all(irc.network in self._refusals for irc in world.ircs)


def wanted_nick(network: str) -> str:
    """Return the nick that the bot should have on a network: the one set by `admin nick`, or else the global one."""
    return str(conf.supybot.networks.get(network).nick() or conf.supybot.nick())
