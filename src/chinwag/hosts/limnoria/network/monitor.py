"""Our part of one connection's MONITOR list. All of it runs on Limnoria's thread."""

import textwrap
from collections.abc import Collection
from typing import Any

from supybot import ircmsgs

from chinwag.core.host.irc import Presence
from chinwag.hosts.limnoria.network.traffic import NetworkTraffic

_ONLINE, _OFFLINE, _LIST_IS_FULL = "730", "731", "734"


class Monitor:
    """Follows nicks with MONITOR, and those that don't fit its list by their joins and changes of nick."""

    def __init__(self, network: NetworkTraffic) -> None:
        self._irc, self._place = network.irc, network.reader.place
        self._wanted: set[str] = set()
        self._listed: set[str] = set()
        self._online: set[str] = set()
        # Kept until it is read, so that a short visit counts too.
        self._came: set[str] = set()

    def watch(self, message: Any) -> bool:
        """Returns whether a nick that we follow has appeared."""
        command, args = message.command, message.args
        if not self._wanted or not args:
            return False
        came: set[str] = set()
        if command == _ONLINE:
            came = self._among(args[-1])
            self._online |= came
        elif command == _OFFLINE:
            self._online -= self._among(args[-1])
        elif command == _LIST_IS_FULL and len(args) > 2:
            self._listed -= self._among(args[2])
        elif command in ("JOIN", "NICK"):
            came = self._among(args[0] if command == "NICK" else message.nick) - self._listed
        self._came |= came
        return bool(came)

    def follow(self, nicks: Collection[str]) -> Presence:
        """Follow just these folded nicks, and return who is online or has been since the last call."""
        wanted, supported = set(nicks), self._irc.state.supported
        # Other plugins' entries share the list and its limit.
        theirs = {self._place("").fold(nick) for nick in self._irc.monitoring}
        self._send("-", self._listed - wanted - theirs)
        self._listed &= wanted
        if "MONITOR" in supported:
            limit = supported["MONITOR"]
            room = max(int(limit) - len(self._listed | theirs), 0) if limit else None
            new = sorted(wanted - self._wanted)[:room]
            self._send("+", new)
            self._listed.update(new)
        self._wanted = wanted
        self._online &= self._listed
        came, self._came = self._came & wanted, set()
        return Presence(frozenset(self._online | came), frozenset(wanted - self._listed), self._place("").casemapping)

    def _among(self, targets: str) -> set[str]:
        fold = self._place("").fold
        return {fold(target.partition("!")[0]) for target in targets.split(",")} & self._wanted

    def _send(self, sign: str, nicks: Collection[str]) -> None:
        # A hundred characters fit in a line whatever their encoding.
        for group in textwrap.wrap(" ".join(nicks), 100, break_on_hyphens=False):
            self._irc.queueMsg(ircmsgs.IrcMsg(command="MONITOR", args=(sign, group.replace(" ", ","))))
