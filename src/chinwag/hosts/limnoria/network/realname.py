"""Makes the realname say that this is a bot, and who runs it."""

import re
from typing import Any

from supybot import ircmsgs

from chinwag.core.host.protocol import Host
from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.hosts.limnoria.config.loading import DEFAULTS
from chinwag.infra.consent import policy


class Realname:
    """Labels one network's realname, where its rules ask for that. It runs on Limnoria's thread."""

    def __init__(self, irc: Any, host: Host) -> None:
        self._irc, self._host = irc, host
        # What the server has, or was last asked for.
        self._given: str = irc.user
        self._warned_nameless = False

    def registering(self, message: Any) -> Any:
        """Return the USER message to send in this one's place. The server names its network only afterwards."""
        irc, host, place = self._irc, self._host, Place(self._irc.network)
        guessing = host.get(policy.label_realname, place) == policy.AUTO and policy.is_undecided(host, irc.network)
        server = getattr(getattr(irc.driver, "currentServer", None), "hostname", "")
        # On a guess, a realname that the owner chose is left alone.
        spared = guessing and irc.user != DEFAULTS["user"] and not server.lower().endswith(policy.LIBERAS_NAME)
        labels = policy.applies(host, policy.label_realname, place) and not spared
        self._given = self._labelled() if labels else irc.user
        return ircmsgs.IrcMsg(msg=message, args=(*message.args[:3], self._given))

    def review(self) -> None:
        """Change the realname if its label is out of date, or log that this takes a reconnect."""
        irc = self._irc
        if not irc.afterConnect or not policy.applies(self._host, policy.label_realname, Place(irc.network)):
            return
        if not policy.runner(self._host, irc.network) and not self._warned_nameless:
            self._warned_nameless = True
            log.warning("Nothing says who runs the bot on %s: give --owner, or set runBy.", irc.network)
        wanted = self._labelled()
        if wanted == self._given:
            return
        self._given = wanted
        if "setname" in irc.state.capabilities_ack:
            irc.queueMsg(ircmsgs.IrcMsg(command="SETNAME", args=(wanted,)))
        else:
            log.warning('%s has no SETNAME. Reconnect, and the realname becomes "%s".', irc.network, wanted)

    def _labelled(self) -> str:
        chosen: str = self._irc.user
        runner = policy.runner(self._host, self._irc.network)
        by = f" run by {runner}" if runner else ""
        if chosen == DEFAULTS["user"]:
            return chosen + by
        if re.search(r"\bbot\b", chosen, re.IGNORECASE) and runner.lower() in chosen.lower():
            return chosen
        # Servers cut a realname short, some at 50 bytes, so the label goes first.
        return f"AI bot{by}: {chosen}"
