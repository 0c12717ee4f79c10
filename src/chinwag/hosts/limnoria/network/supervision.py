"""Which of one network's channels have a supervisor in them. A nick proves nothing, since anybody can take it."""

from collections.abc import Callable, Iterable
from typing import Any

from supybot import ircdb, ircmsgs, ircutils

from chinwag.core.host.protocol import Host
from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.hosts.limnoria.access import rights
from chinwag.infra.consent import policy

_USER = "user:"
# A list of members or of their accounts has ended, or time has passed, in which an identification can lapse.
_REVIEWS_ALL = ("366", "315", "318", "376", "422", "PING", "PONG")
_REVIEWS_SENDER = ("JOIN", "PART", "KICK", "NICK", "ACCOUNT", "CHGHOST", "PRIVMSG")


class _Supervisors:
    """The accounts, users and hostmasks that may supervise one channel."""

    def __init__(self, names: Iterable[str], place: Place) -> None:
        self._fold = place.fold
        names, everyone = [name.removeprefix("$a:") for name in names], list(ircdb.users.users.values())
        self._masks = [name for name in names if ircutils.isUserHostmask(name)]
        given = {name.lower() for name in names}
        self._users = [
            user
            for user in everyone
            # Anybody can register a user, so a bare name finds only one that the owner has raised.
            if _USER + user.name.lower() in given
            or (user.name.lower() in given and not rights.ONLY_IF_GRANTED.isdisjoint(user.capabilities))
        ]
        if not names:
            self._users += rights.owners()
        linked = [account for user in self._users for account in user.nicks.get(place.network, ())]
        self.accounts = {self._fold(name) for name in (*names, *linked) if name}

    def include(self, nick: str, state: Any) -> bool:
        """Whether whoever holds the nick is one of them."""
        if self._fold(state.nicksToAccounts.get(nick) or "") in self.accounts:
            return True
        mask = state.nicksToHostmasks.get(nick)
        return bool(mask) and (
            any(user.checkHostmask(mask) for user in self._users)
            or any(ircutils.hostmaskPatternEqual(pattern, mask) for pattern in self._masks)
        )


class Supervision:
    """Tracks which channels have a supervisor. Any thread may call `has`; the rest runs on Limnoria's."""

    def __init__(self, irc: Any, host: Host, place: Callable[[str], Place], on_return: Callable[[Place], None]) -> None:
        self._irc, self._host, self._place, self._on_return = irc, host, place, on_return
        # By channel: a supervisor who is there. While they stay, nobody else need be looked at.
        self._present: dict[str, str] = {}
        # Channels that were last found quiet, and whether the log has said so.
        self._quiet: dict[str, bool] = {}

    def has(self, channel: str) -> bool:
        """Whether a supervisor is in the channel."""
        if not self._irc.afterConnect:
            return False
        place = self._place(channel)
        return place.fold(place.channel) in self._present

    def watch(self, message: Any) -> None:
        """Check again the channels in which this message may have brought or taken a supervisor."""
        command, args, accounts = message.command, message.args, self._irc.state.nicksToAccounts
        if command == "001":
            self._present, self._quiet = {}, {}
        elif command == "330" and len(args) > 2 and args[1] in accounts:
            accounts[args[1]] = args[2]
        elif command in _REVIEWS_ALL:
            if command == "366" and len(args) > 1:
                self._ask_about(args[1])
            self.review()
        elif command == "QUIT":  # It may have no argument, or a reason that reads like a channel.
            for channel in self._channels():
                self._review(channel, [])
        elif command in _REVIEWS_SENDER and args and message.nick:
            if command == "JOIN" and "extended-join" not in self._irc.state.capabilities_ack:
                self._ask_about(args[0], message.nick)
            nick = args[0] if command == "NICK" else message.nick
            for channel in [message.channel] if message.channel else self._channels():
                self._review(channel, [nick])

    def review(self) -> None:
        """Check every channel again."""
        for channel in self._channels():
            self._review(channel)

    def _channels(self) -> list[str]:
        return [str(name) for name in self._irc.state.channels]

    def _review(self, channel: str, changed: Iterable[str] | None = None) -> None:
        place, state = self._place(channel), self._irc.state
        if channel not in state.channels:
            self._present.pop(place.key, None)
            self._quiet.pop(place.key, None)
        elif not policy.needs_supervisor(self._host, place):
            self._present.pop(place.key, None)
            self._note(place, quiet=False)
        else:
            members, wanted = state.channels[channel].users, self._supervisors(place)
            last = self._present.get(place.key)
            # Where no supervisor was, only the nicks that have changed can be one now.
            candidates = changed if changed is not None and place.key in self._quiet else members
            nicks = [last, *candidates] if last else candidates
            others = (str(nick) for nick in nicks if nick in members and not ircutils.strEqual(nick, self._irc.nick))
            found = next((nick for nick in others if wanted.include(nick, state)), None)
            if found:
                self._present[place.key] = found
            else:
                self._present.pop(place.key, None)
            self._note(place, quiet=not found)

    def _note(self, place: Place, quiet: bool) -> None:
        if quiet:
            # Just after a join, we don't know who is who.
            settled = place.channel not in self._irc.startedSync
            if settled and not self._quiet.get(place.key):
                names = " ".join(self._host.get(policy.supervisors, place)) or "the owner"
                log.warning("Quiet in %s: none of the supervisors (%s) is there.", place.channel, names)
            self._quiet[place.key] = settled
        elif place.key in self._quiet:
            if self._quiet.pop(place.key):
                log.info("No longer quiet in %s.", place.channel)
            self._on_return(place)

    def _ask_about(self, channel: str, newcomer: str = "") -> None:
        """Where the server won't tell everybody's account, asks about those whose nick is a supervisor's account."""
        place, state = self._place(channel), self._irc.state
        if channel not in state.channels or not policy.needs_supervisor(self._host, place):
            return
        accounts = self._supervisors(place).accounts
        if newcomer:
            state.nicksToAccounts[newcomer] = None
        for nick in [newcomer] if newcomer else state.channels[channel].users:
            # With an entry of their own, they don't inherit that of whoever last had a nick that they change to.
            known = state.nicksToAccounts.setdefault(nick, None)
            if not known and place.fold(nick) in accounts and (newcomer or "WHOX" not in state.supported):
                self._irc.queueMsg(ircmsgs.whois(str(nick)))

    def _supervisors(self, place: Place) -> _Supervisors:
        return _Supervisors(self._host.get(policy.supervisors, place), place)
