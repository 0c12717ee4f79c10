"""What becomes of unsent lines when the bot stops: a notice to their askers, or a wait for the reloaded plugin."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace
from typing import Any

from supybot import ircmsgs

from chinwag.core.line import Person
from chinwag.core.logs import log
from chinwag.core.text import plural
from chinwag.hosts.limnoria.sending.outgoing import Outgoing
from chinwag.hosts.limnoria.sending.recipients import Recipient

CUT_SHORT = "I was stopped before I could finish answering. Please ask again."
_NAMES_IN_A_NOTICE = 10
# The attribute of the `Irc` in which private lines wait, as plain values that outlast a reload of our classes.
_LEFT_OVER = "chinwag_private_lines"


def cut_short_notice(entries: list[Outgoing]) -> Outgoing:
    """Return the one notice that stands for these dropped replies, which all have the same target."""
    last, askers = entries[-1], list(dict.fromkeys(entry.asker for entry in entries))
    names = ", ".join(askers[:_NAMES_IN_A_NOTICE])
    if len(askers) > _NAMES_IN_A_NOTICE:
        names += " and others"
    text = CUT_SHORT if last.recipient else f"{names}: {CUT_SHORT}"
    return replace(last, messages=[ircmsgs.privmsg(last.target, text)], asker="")


def keep_private_lines(irc: Any, entries: Iterable[Outgoing]) -> None:
    """Leave private lines on the `Irc`, for the next queue to take."""
    kept = [
        (line.messages[0], astuple(entry.recipient.person), entry.recipient.since, entry.queued_at)
        for entry in entries
        if entry.recipient
        for line in entry.as_plain_lines()
    ]
    if kept:
        log.info("Keeping %s until the plugin is loaded again.", plural(len(kept), "private line"))
        setattr(irc, _LEFT_OVER, kept)


def take_private_lines(irc: Any) -> Iterator[Outgoing]:
    """Yield the private lines that the previous queue left on the `Irc`."""
    for message, person, since, queued_at in vars(irc).pop(_LEFT_OVER, ()):
        recipient = Recipient(Person(*person), since, lost_track=True)
        nick = recipient.person.nick
        yield Outgoing([message], nick, asker=nick, recipient=recipient, queued_at=queued_at, held_over=True)
