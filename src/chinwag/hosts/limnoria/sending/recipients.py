"""Decides whether the person for whom a private line is meant still holds a nick, and which.

IRC addresses a line to a nick, and a nick can change hands while a model writes or the line waits in the queue. So each
private line carries a `Recipient`: a person, and a moment at which they are known to have been that.

The server tells us of the NICK and QUIT of everybody who shares a channel with us. For somebody who has shared one ever
since that moment, the record of those changes gives the answer. Of anybody else we hear nothing, and the same goes for
everybody while we are disconnected. Then only a WHOIS can tell, and its answer is good for an instant,
or until we hear of a change to the nick.

A person with an account is whoever is logged in to it. A person without one is a connection, which a QUIT ends. Where
we could not watch the connection, it must have the same `user@host`, and no account or later sign-on time.
"""

import time
from collections import deque
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Person
from chinwag.core.names import fold

# Seconds for which the server's word on who holds a nick is believed.
PROOF_SECONDS = 0.1
# Seconds. A command that is answered later than this was scheduled, and its sender may well have reconnected.
_SCHEDULED_AFTER = 900
_READ_AT = "chinwag-read-at"
_NICKS_KEPT, _CHANGES_KEPT = 5000, 20


class Holder(Enum):
    """Who holds a recipient's nick."""

    RECIPIENT = auto()
    NOT_RECIPIENT = auto()
    UNKNOWN = auto()


@dataclass(eq=False)
class Recipient:
    """Whom a private line is for. `Recipients.holder` keeps it up to date. Times are those of `time.monotonic`."""

    person: Person
    # When they were last known to be `person`.
    since: float
    # When the server last vouched for them.
    proved: float = float("-inf")
    gone: bool = False
    # Channels that they joined after `since`, and which therefore prove nothing about the time between.
    joined: set[str] = field(default_factory=set)
    # They may have quit or been replaced without our seeing who came instead.
    lost_track: bool = False
    # The server told us of their change of nick, and they have left no channel since, so it would tell of the next.
    reported: bool = False
    followed_until: float = float("-inf")


@dataclass(frozen=True, slots=True)
class _Change:
    at: float
    # NICK, JOIN, PART, CHGHOST, ACCOUNT, QUIT, or TAKEN when somebody else changed to the nick.
    kind: str
    userhost: str
    # The new nick, the channel, the new `user@host` or the account.
    value: str = ""


@dataclass
class _Whois:
    # None if nobody has the nick.
    person: Person | None
    signed_on: float = float("-inf")
    ended: float | None = None


class Recipients:
    """One network's record of who has held which nick."""

    def __init__(self, irc: Any) -> None:
        self._irc = irc
        self._changes: BoundedDict[str, deque[_Change]] = BoundedDict(_NICKS_KEPT)
        # The time of the latest change that was forgotten to make room for another nick.
        self._forgotten_until = float("-inf")
        self._answers: BoundedDict[str, _Whois] = BoundedDict(100)
        # When we joined each channel.
        self._joined: BoundedDict[str, float] = BoundedDict(10_000)
        # When we last connected, or joined or left any channel.
        self._moved_at = float("-inf")

    def fold(self, name: str) -> str:
        """Return the name as this server compares it."""
        return fold(str(name), (self._irc.state.supported.get("casemapping") or "rfc1459").lower())

    def watch(self, message: Any) -> None:
        """Take note of a live message from the server."""
        command, args, now = message.command, message.args, time.monotonic()
        userhost = message.prefix.partition("!")[2]
        if command in ("PRIVMSG", "NOTICE"):
            message.tag(_READ_AT, now)
        elif command == "QUIT":
            self._note(message.nick, _Change(now, command, userhost))
        elif command == "JOIN" and args and message.nick == self._irc.nick:
            self._joined[self.fold(args[0])] = self._moved_at = now
        elif command == "001":
            self._moved_at = now
        elif command in ("PART", "KICK"):
            leaver = "".join(args[1:2]) if command == "KICK" else message.nick
            self._note(leaver, _Change(now, "PART", ""))
            if self.fold(leaver) == self.fold(self._irc.nick):
                self._moved_at = now
        elif command in ("JOIN", "NICK") and args:
            self._note(message.nick, _Change(now, command, userhost, args[0]))
            if command == "NICK" and self.fold(args[0]) != self.fold(message.nick):
                self._note(args[0], _Change(now, "TAKEN", userhost))
        elif command == "CHGHOST" and len(args) > 1:
            self._note(message.nick, _Change(now, command, userhost, f"{args[0]}@{args[1]}"))
        elif command in ("311", "317", "318", "330", "401") and len(args) > 2:
            self._read_whois(message, now)
        self._note_account(message, userhost)

    def sender_of(self, message: Any) -> Recipient:
        """Return the recipient for a private reply by one of Limnoria's own commands to this message."""
        now, state = time.monotonic(), self._irc.state
        account = message.server_tags.get("account") or ""
        if "account-tag" not in state.capabilities_ack and self._channels_of(message.nick):
            account = state.nicksToAccounts.get(message.nick) or ""
        person = Person(message.nick, message.prefix.partition("!")[2], account)
        read_at = message.tagged(_READ_AT)
        if read_at is None or not 0 <= now - read_at < _SCHEDULED_AFTER:
            return Recipient(person, now)
        # The message is itself the server's word on who holds the nick.
        return Recipient(person, read_at, proved=read_at)

    def holder(self, recipient: Recipient, now: float) -> Holder:
        """Follow the recipient to their present nick, and tell whether they hold it."""
        self._follow(recipient)
        person = recipient.person
        if recipient.gone:
            return Holder.NOT_RECIPIENT
        if not person.userhost and not person.account:
            # A relayed name. Any IRC user could hold it, unless it is one that only the server can give.
            return Holder.RECIPIENT if "/" in person.nick else Holder.NOT_RECIPIENT
        just_proved = now - recipient.proved < PROOF_SECONDS and not recipient.lost_track
        if just_proved or self._was_watched(recipient):
            return Holder.RECIPIENT
        answer = self._answers.get(self.fold(person.nick))
        if answer is None or answer.ended is None or answer.ended <= max(recipient.since, now - PROOF_SECONDS):
            return Holder.UNKNOWN
        if answer.person is None or not self._is_same(recipient, answer.person, answer.signed_on):
            recipient.gone = True
            return Holder.NOT_RECIPIENT
        recipient.person = replace(person, userhost=answer.person.userhost)
        recipient.since = recipient.proved = answer.ended
        recipient.joined, recipient.lost_track, recipient.reported = set(), False, False
        return Holder.RECIPIENT

    def has_changed(self, nick: str, since: float) -> bool:
        """Tell whether the server has told of any change to the nick since that time."""
        changes = self._changes.get(self.fold(nick))
        return changes is not None and changes[-1].at > since

    def _note(self, nick: str, change: _Change) -> None:
        nick = self.fold(nick)
        # What a WHOIS has said so far may be about the nick's last holder.
        self._answers.pop(nick, None)
        if nick not in self._changes and len(self._changes) == _NICKS_KEPT:
            _, forgotten = self._changes.popitem(last=False)
            self._forgotten_until = forgotten[-1].at
        changes = self._changes.get(nick) or deque(maxlen=_CHANGES_KEPT)
        changes.append(change)
        self._changes[nick] = changes

    def _note_account(self, message: Any, userhost: str) -> None:
        """Note the account that a login, a logout or a JOIN shows, or that talk shows and a WHOIS did not."""
        command, args = message.command, message.args
        if command == "ACCOUNT" and args:
            account = args[0]
        elif command == "JOIN" and len(args) > 2:
            account = args[1]
        elif self._contradicts_whois(message):
            account = message.server_tags["account"]
        else:
            return
        self._note(message.nick, _Change(time.monotonic(), "ACCOUNT", userhost, account))

    def _contradicts_whois(self, message: Any) -> bool:
        account = message.server_tags.get("account")
        answer = self._answers.get(self.fold(message.nick)) if account else None
        if answer is None or answer.person is None:
            return False
        return self.fold(answer.person.account) != self.fold(account)

    def _read_whois(self, message: Any, now: float) -> None:
        command, args, nick = message.command, message.args, self.fold(message.args[1])
        if command == "401":
            self._answers[nick] = _Whois(None, ended=now)
        elif command == "311" and len(args) > 3:
            self._answers[nick] = _Whois(Person(args[1], f"{args[2]}@{args[3]}"))
        answer = self._answers.get(nick)
        if answer is None or answer.person is None or answer.ended is not None:
            return
        if command == "330":
            answer.person = replace(answer.person, account=args[2])
        elif command == "317" and len(args) > 4 and args[2].isdecimal() and args[3].isdecimal():
            answer.signed_on = now - _connection_age(message)
        elif command == "318":
            answer.ended = now

    def _follow(self, recipient: Recipient) -> None:
        while not recipient.gone:
            person, after = recipient.person, max(recipient.since, recipient.followed_until)
            changes = self._changes.get(self.fold(person.nick), deque())
            some_are_forgotten = len(changes) == _CHANGES_KEPT and changes[0].at > after
            if some_are_forgotten or self._forgotten_until > after:
                recipient.lost_track = True
            change = next((change for change in changes if change.at > after), None)
            if change is None:
                return
            recipient.followed_until = change.at
            if change.kind == "PART":
                recipient.reported = False
            elif change.kind in ("QUIT", "TAKEN") or self.fold(change.userhost) != self.fold(person.userhost):
                # Somebody with an account may come back and log in to it.
                recipient.gone, recipient.lost_track = not person.account, True
            elif change.kind == "NICK":
                recipient.person = replace(person, nick=change.value)
                recipient.reported = not recipient.joined
            elif change.kind == "CHGHOST":
                recipient.person = replace(person, userhost=change.value)
            elif change.kind == "ACCOUNT":
                if person.account and self.fold(change.value) != self.fold(person.account):
                    recipient.lost_track = True
            else:
                recipient.joined.add(self.fold(change.value))

    def _was_watched(self, recipient: Recipient) -> bool:
        """Tell whether we would have heard of any change to the recipient, and all that we heard still fits them."""
        person, state = recipient.person, self._irc.state
        userhost = state.nicksToHostmasks.get(person.nick, "").partition("!")[2]
        if recipient.lost_track or self.fold(userhost) != self.fold(person.userhost):
            return False
        if person.account and self.fold(state.nicksToAccounts.get(person.nick) or "") != self.fold(person.account):
            return False
        if recipient.reported and self._moved_at < recipient.since:
            return True
        shared = self._channels_of(person.nick) - recipient.joined
        return any(self._joined.get(channel, float("-inf")) < recipient.since for channel in shared)

    def _channels_of(self, nick: str) -> set[str]:
        return {self.fold(name) for name, channel in list(self._irc.state.channels.items()) if nick in channel.users}

    def _is_same(self, recipient: Recipient, found: Person, signed_on: float) -> bool:
        person = recipient.person
        if person.account:
            return self.fold(found.account) == self.fold(person.account)
        # Without the tag, a line that named no account may still have come from somebody who has one.
        has_another_account = bool(found.account) and "account-tag" in self._irc.state.capabilities_ack
        came_later = signed_on > recipient.since + PROOF_SECONDS
        return self.fold(found.userhost) == self.fold(person.userhost) and not has_another_account and not came_later


def _connection_age(message: Any) -> float:
    """Return for how many seconds somebody has been connected, from the idle and sign-on times of a WHOIS."""
    idle, age = int(message.args[2]), float(message.time - int(message.args[3]))
    if "time" in message.server_tags:
        return age
    # The message's time is by our own clock, which may be behind the server's. But no connection is younger than its
    # idle time, which is in whole seconds.
    return max(age, idle + 1)
