"""Asks Limnoria about the capabilities of a line's sender, and whether they are ignored."""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

from supybot import callbacks, conf, ircdb, ircutils

from chinwag.app.catalogue import NEEDING_A_GRANT
from chinwag.core.line import Line
from chinwag.hosts.limnoria.access import logins

# Limnoria allows whatever nobody denies, so a `capabilities` list without `-admin` makes everyone an admin.
ONLY_IF_GRANTED = frozenset(("owner", "admin", "trusted"))
# Limnoria takes anything but a hostmask for a user's name, so a relayed "owner" would be the owner.
_NOBODY = "relayed!relayed@relayed.invalid"


def hostmask(line: Line) -> str:
    """Return the hostmask by which Limnoria should judge the sender. It never leads to somebody else's login."""
    person = line.person
    if not person.userhost:
        return _NOBODY
    mask = f"{person.nick}!{person.userhost}"
    if logins.belongs_to_another(mask, line):
        return f"{person.nick}!gone@gone.invalid"
    return mask


def granted(line: Line, capabilities: Collection[str]) -> frozenset[str]:
    """Return those of the capabilities that the line's sender has."""
    return frozenset(capability for capability in set(capabilities) if has(line, capability))


def has(line: Line, capability: str) -> bool:
    """Tell whether the line's sender has the capability where the line was said."""
    if capability in ONLY_IF_GRANTED:
        withheld = line.replayed and capability != "trusted"
        return not withheld and bool(ircdb.checkCapability(_subject(line), capability, ignoreDefaultAllow=True))
    if capability in NEEDING_A_GRANT:  # Such a grant may be for one channel.
        return _is_granted_here(line, capability)
    sender = SimpleNamespace(prefix=_subject(line), channel=_channel(line))
    return not callbacks.checkCommandCapability(sender, SimpleNamespace(name=str), capability)


def _is_granted_here(line: Line, capability: str) -> bool:
    """Look for a grant: first the user's own, then the channel's default, and then the bot's."""
    subject, channel = _subject(line), _channel(line)
    try:
        user = ircdb.users.getUser(subject)
    except (KeyError, ValueError):
        user = None
    defaults = [ircdb.channels.getChannel(channel).capabilities] if channel else []
    defaults.append(conf.supybot.capabilities())
    if user and (not user.secure or user.checkHostmask(subject, useAuth=False)):
        names = [capability]
        if channel:
            names.append(ircdb.makeChannelCapability(channel, capability))
        # An owner's set holds every capability.
        own = [user.capabilities.check(name) for name in names if name in user.capabilities]
        if own:
            return all(own)
        defaults.append(conf.supybot.capabilities.registeredUsers())
    return next((bool(default.check(capability)) for default in defaults if capability in default), False)


def owners() -> list[Any]:
    """Return Limnoria's users who have the capability `owner`."""
    return [user for user in list(ircdb.users.users.values()) if "owner" in set(user.capabilities)]


def operates(line: Line, irc: Any) -> bool:
    """Tell whether the sender is an operator of the line's channel, by its modes or by a capability."""
    person, channel = line.person, line.place.channel
    if not channel or not person.userhost or line.replayed:
        return False
    # Limnoria's scheduler can replay a command long after its sender's nick has passed to somebody else.
    holds_the_nick = ircutils.strEqual(irc.state.nicksToHostmasks.get(person.nick, ""), hostmask(line))
    if holds_the_nick and channel in irc.state.channels and irc.state.channels[channel].isOp(person.nick):
        return True
    # Asked of the user alone, since a channel's defaults allow whatever they don't deny.
    name = user_of(line)
    user = ircdb.users.getUser(name) if name else None
    if user is None or (user.secure and not user.checkHostmask(hostmask(line), useAuth=False)):
        return False
    op = _channel(line) and ircdb.makeChannelCapability(channel, "op")
    return has(line, "owner") or bool(op and op in user.capabilities and user.capabilities.check(op))


def user_of(line: Line) -> str:
    """Return the name of the Limnoria user as whom the sender is logged in, or an empty string."""
    try:
        return str(ircdb.users.getUser(hostmask(line)).name)
    except (KeyError, ValueError):
        return ""


def _channel(line: Line) -> str:
    """Return the line's channel, or "" if Limnoria can keep no capabilities for it, as for a long name or a `+`."""
    return line.place.channel if ircutils.isChannel(line.place.channel) else ""


def _subject(line: Line) -> str:
    """Return whom to ask Limnoria about. It forgets logins at a restart, so a replayed line goes by its user's name."""
    if not line.replayed:
        return hostmask(line)
    users, fold = list(ircdb.users.users.values()), line.place.fold
    linked = (user for user in users if fold(line.person.account) in map(fold, user.nicks.get(line.place.network, ())))
    user = next(linked, None) or next((user for user in users if line.user and user.name == line.user), None)
    # A secure user is known only by a hostmask, and hostmasks are kept.
    if user and not user.secure:
        return str(user.name)
    return hostmask(line)


def is_ignored(line: Line) -> bool:
    """Tell whether Limnoria ignores the sender, everywhere or in the line's channel."""
    mask = f"{line.person.nick}!{line.person.userhost or 'relayed@relayed.invalid'}"
    return bool(ircdb.checkIgnored(mask, line.place.channel))
