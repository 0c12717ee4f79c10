"""Makes queue entries of the messages that Limnoria and other plugins send."""

from typing import Any

from chinwag.hosts.limnoria.sending.outgoing import TO_A_TARGET, Outgoing
from chinwag.hosts.limnoria.sending.recipients import Recipients
from chinwag.text.reply.pacing import Priority

# The tag of a query whose answer somebody is waiting for, which makes it no chore.
AWAITED = "chinwag-awaited"
_MODE_QUERIES = ((), ("+b",))
_BACKGROUND_QUERIES = ("ISON", "MONITOR", "WHOIS")


def entry_for(irc: Any, message: Any, recipients: Recipients) -> Outgoing:
    """Return the entry for a message: with its priority and, if it answers somebody, with who that is."""
    command, args = message.command.upper(), message.args
    if command == "BATCH":
        entry = Outgoing(irc._queued_batches.pop(args[0][1:]), args[-1])
    elif command in TO_A_TARGET:
        entry = Outgoing([message], args[0])
    else:
        return Outgoing([message], priority=_priority(message))
    asked = next((line.tagged("inReplyTo") for line in entry.lines), None)
    if asked and asked.nick:
        entry.asker = asked.nick
        if recipients.fold(entry.target) == recipients.fold(asked.nick):
            entry.recipient = recipients.sender_of(asked)
    return entry


def _priority(message: Any) -> Priority:
    """Return the priority of a command to the server."""
    command = message.command.upper()
    if message.tagged(AWAITED):
        return Priority.NORMAL
    if command == "WHO" or (command == "MODE" and message.args[1:] in _MODE_QUERIES):
        return Priority.CHORE
    return Priority.LOW if command in _BACKGROUND_QUERIES else Priority.NORMAL
