"""Ends a login to one of Limnoria's users when the person who made it is gone.

Limnoria remembers a login, by `identify` or by a network account, as a bare `nick!user@host`. It keeps that until it
restarts, and on every network. On a web gateway the next visitor can have the same hostmask, and would inherit it.

So we note the network and the account that each hostmask last spoke from. A line from any other ends the hostmask's
logins before a command sees it, and so do a logout, a QUIT, a change of nick and our own reconnection. A person with no
account who shares no channel with us could leave unseen: MONITOR tells of that, and their login lapses when idle.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from supybot import conf, ircdb, ircutils

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.hosts.limnoria.network.history import MULTILINE
from chinwag.hosts.limnoria.network.reader import whole_message
from chinwag.hosts.limnoria.patches.logins import log_out

# How long a login lasts without a line, where neither an account nor a shared channel shows who holds the nick.
UNSEEN_SECONDS = 600
# The same, on a server without MONITOR, where nothing at all tells us that its maker has left.
UNMONITORED_SECONDS = 60
_WELCOME, _WHOX_REPLY, _OFFLINE = "001", "354", "731"
# If one of these names no account, its sender has none. Servers may leave the tag off other commands.
_ALWAYS_TELL_THE_ACCOUNT = ("PRIVMSG", "NOTICE", "INVITE", "JOIN")


@dataclass
class _Holder:
    """Who was last seen with a hostmask."""

    network: str
    account: str
    last_seen: float = field(default_factory=time.monotonic, compare=False)


# By hostmask. Like Limnoria's logins, it is shared by all networks.
_holders: BoundedDict[str, _Holder] = BoundedDict(1000)


def belongs_to_another(hostmask: str, line: Line) -> bool:
    """Tell whether the hostmask has a login that somebody other than the line's sender made."""
    same_holder = _holders.get(hostmask) == _Holder(line.place.network, line.person.account)
    return not same_holder and hostmask in _logged_in()


class Logins:
    """Follows one network's messages, on Limnoria's thread. It must see each one after NickAuth's filter."""

    def __init__(self, irc: Any, account_of: Callable[[Any], str]) -> None:
        self._irc, self._account_of = irc, account_of
        # The nicks of those who have a login but no account, and share no channel with us.
        self._unseen: set[str] = set()
        # Logins that were made before our plugins were loaded.
        for mask in _logged_in() & set(irc.state.nicksToHostmasks.values()):
            self._note(mask, irc.state.nicksToAccounts.get(ircutils.nickFromHostmask(mask)), end_others=False)

    def close(self) -> None:
        """Take our nicks off the MONITOR list."""
        self._monitor(set())

    def watch(self, message: Any) -> None:
        """End the logins that this message shows to be over."""
        logins = [mask for mask in _logged_in() if mask in _holders and _holders[mask].network == self._irc.network]
        self._expire(logins)
        command, args = message.command, message.args
        if command == _WELCOME:
            _end(*logins)
        elif command == _OFFLINE:
            gone = ircutils.IrcSet(args[-1].split(","))
            _end(*(mask for mask in logins if ircutils.nickFromHostmask(mask) in gone))
        elif command == _WHOX_REPLY and len(args) == 9:
            # NickAuth logs in whoever is listed with a linked account.
            _, _, ident, _, host, nick, _, account, _ = args
            if ircdb.users.getUserFromNick(self._irc.network, account):
                self._note(f"{nick}!{ident}@{host}", account)
        else:
            whole = whole_message(self._irc, message)
            self._watch_sender(whole[0] if whole else message)
        self._monitor({ircutils.nickFromHostmask(mask) for mask in logins if self._could_leave_unseen(mask)})

    def _watch_sender(self, message: Any) -> None:
        mask, command, args = message.prefix, message.command, message.args
        if not ircutils.isUserHostmask(mask):
            return
        if command in ("QUIT", "CHGHOST"):
            _end(mask)
        elif command == "NICK" and args:
            self._change_nick(mask, f"{args[0]}!{message.user}@{message.host}")
        elif command == "ACCOUNT" and args:
            # Logging in to the network ends nothing, since the connection is the same.
            was_guest = _holders.get(mask) == _Holder(self._irc.network, "")
            if args[0] == "*":
                _end(mask)
            else:
                self._note(mask, args[0], end_others=not was_guest)
        elif command == "JOIN" and len(args) > 2:
            self._note(mask, "" if args[1] == "*" else args[1])
        elif account := message.server_tags.get("account"):
            self._note(mask, account)
        elif self._is_whole_line(message):
            self._note(mask, self._account_of(message))

    def _is_whole_line(self, message: Any) -> bool:
        """Tell whether the message would name an account. For a multiline batch, only its start does."""
        if message.command == "BATCH":
            return MULTILINE in message.args
        batches = self._irc.state.getParentBatches(message) if "batch" in message.server_tags else []
        is_inside_a_paste = batches and batches[0].type == MULTILINE
        return message.command in _ALWAYS_TELL_THE_ACCOUNT and not is_inside_a_paste

    def _note(self, mask: str, account: str | None, end_others: bool = True) -> None:
        """Record who holds the hostmask. If that is somebody new, only their own account's login stays."""
        lines_have_accounts = not self._irc.state.capabilities_ack.isdisjoint(("account-tag", "account-notify"))
        holder = _Holder(self._irc.network, account if account and lines_have_accounts else "")
        if end_others and _holders.get(mask) != holder:
            _end(mask, keep=ircdb.users.getUserFromNick(self._irc.network, account) if account else None)
        _holders[mask] = holder

    def _change_nick(self, old: str, new: str) -> None:
        holder = _holders.get(old)
        _end(old)
        limnoria_moved_the_login = conf.supybot.followIdentificationThroughNickChanges()
        if holder and limnoria_moved_the_login and new not in _holders:
            _holders[new] = holder
        else:
            _end(new)

    def _could_leave_unseen(self, mask: str) -> bool:
        if mask not in _holders or _holders[mask].account:
            return False
        nick = ircutils.nickFromHostmask(mask)
        return not any(nick in channel.users for channel in self._irc.state.channels.values())

    def _expire(self, logins: list[str]) -> None:
        now = time.monotonic()
        longest = UNSEEN_SECONDS if "MONITOR" in self._irc.state.supported else UNMONITORED_SECONDS
        for mask in logins:
            _holders.move_to_end(mask)  # So that strangers don't push it out.
            if ircutils.nickFromHostmask(mask) not in self._unseen:
                _holders[mask].last_seen = now
            elif now - _holders[mask].last_seen > longest:
                _end(mask)

    def _monitor(self, unseen: set[str]) -> None:
        if unseen != self._unseen and "MONITOR" in self._irc.state.supported:
            self._irc.unmonitor((self._unseen - unseen) & set(self._irc.monitoring))
            self._irc.monitor(unseen - self._unseen)
        self._unseen = unseen


def _logged_in() -> set[str]:
    return {mask for user in list(ircdb.users.users.values()) for _, mask in user.auth}


def _end(*masks: str, keep: Any = None) -> None:
    """Forget who holds the hostmasks, and log them out of every user but `keep`."""
    for mask in masks:
        _holders.pop(mask, None)
    log_out(masks, keep)
