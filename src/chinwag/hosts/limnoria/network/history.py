"""Works out who said each line of a server's history, or of Limnoria's, and leaves out what nobody may read there."""

from collections.abc import Iterable, Iterator
from typing import Any

from supybot import ircmsgs

MULTILINE = "draft/multiline"
# Limnoria's tag, on each line of a multiline message, for the name of its batch.
PART_OF = "chinwag-part-of"
# Ergo, soju and the usual services. ZNC's modules, such as *buffextras, start with a star.
_SERVICES = frozenset(("histserv", "bouncerserv", "chanserv", "nickserv", "operserv", "botserv", "memoserv"))


def is_service(message: Any) -> bool:
    """Whether a service or a bouncer sent it. They retell quits and topics, with other people's words in them."""
    nick, _, userhost = message.prefix.partition("!")
    return nick.lower() in _SERVICES or (nick.startswith("*") and bool(userhost))


def continues(message: Any, previous: Any) -> bool:
    """Whether it is a later line of a multiline message that came without a batch, and so has no id of its own."""
    tags = message.server_tags
    if previous is None or "msgid" in tags or "time" not in tags or tags["time"] != previous.server_tags.get("time"):
        return False
    return bool(message.prefix == previous.prefix and message.args[0] == previous.args[0])


def attributed(messages: Iterable[Any]) -> list[Any]:
    """Return the messages with each PRIVMSG's own account, time and id, less those that are redacted or a service's."""
    completed = list(_completed(messages))
    redacted = {id for message in completed if message.command == "REDACT" for id in message.args[1:2]}
    return [
        message
        for message in completed
        if message.command != "PRIVMSG" or not (message.server_tags.get("msgid") in redacted or is_service(message))
    ]


def _completed(messages: Iterable[Any]) -> Iterator[Any]:
    openings: dict[str, Any] = {}
    previous = None
    for message in messages:
        if message.command == "BATCH" and message.args[0].startswith("+"):
            openings[message.args[0][1:]] = message
        if message.command != "PRIVMSG":
            yield message
            continue
        batch = message.server_tags.get("batch")
        if batch and batch not in openings:
            continue  # The opening is no longer held, and it may have been all that named the sender's account.
        if batch and openings[batch].args[1:2] == (MULTILINE,):
            previous = _with_tags_of(openings[batch], message)
            previous.tag(PART_OF, batch)
        elif continues(message, previous):
            previous = _with_tags_of(previous, message)
        else:
            previous = message
        yield previous


def with_text(message: Any, text: str) -> Any:
    """Return a copy of a PRIVMSG that says something else."""
    copy = ircmsgs.IrcMsg(msg=message, args=(message.args[0], text))
    copy.channel = message.channel
    return copy


def _with_tags_of(first: Any, message: Any) -> Any:
    copy = with_text(message, message.args[-1])
    copy.time, copy.server_tags = first.time, message.server_tags | first.server_tags
    return copy
