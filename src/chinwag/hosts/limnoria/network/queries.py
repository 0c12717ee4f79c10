"""Pairs our queries on one network with the server's answers. All of it runs on Limnoria's thread."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

from supybot import ircdb, ircmsgs, ircutils

from chinwag.core.errors import ServiceError
from chinwag.core.host.irc import IrcMessage, Query
from chinwag.core.line import Person
from chinwag.hosts.limnoria.network.history import MULTILINE, PART_OF, attributed
from chinwag.hosts.limnoria.sending.classifying import AWAITED

MOST_LINES = 200_000
_REFUSALS = {
    "263": "The server is too busy for {}. Try again in a minute.",
    "421": "This server has no {}.",
}


@dataclass(eq=False)
class Exchange:
    """One query, with as much of its answer as has come."""

    query: Query
    answer: list[IrcMessage] = field(default_factory=list)
    # Its result is why the answer was cut short, or empty.
    over: Future[str] = field(default_factory=Future)


class Exchanges:
    """The queries that wait for an answer on one connection."""

    def __init__(self, irc: Any) -> None:
        self._irc = irc
        self._open: list[Exchange] = []

    def begin(self, exchange: Exchange) -> None:
        """Send the query. Raises `ServiceError` if the send queue is full."""
        query = exchange.query
        message = ircmsgs.IrcMsg(command=query.command, args=query.params, server_tags=dict(query.tags))
        message.tag(AWAITED, True)
        if not self._irc.queueMsg(message):
            raise ServiceError("I have too many lines waiting to be sent. Try again later.")
        self._open.append(exchange)

    def end(self, exchange: Exchange, fault: str = "") -> None:
        """Stop collecting the answer. `fault` says why it was cut short."""
        if exchange in self._open:
            self._open.remove(exchange)
            exchange.over.set_result(fault)

    def watch(self, raw: Any) -> None:
        """Add a message from the server to each answer that it belongs to."""
        if not self._open or is_replayed(self._irc, raw):
            return
        message = snapshot(self._irc, raw, time.time())
        for exchange in self._open[:]:
            query = exchange.query
            fault = _refusal(query.command, message)
            if fault:
                self.end(exchange, fault)
            elif query.takes(message):
                exchange.answer.append(message)
                if query.ends(message):
                    self.end(exchange)
                elif len(exchange.answer) > MOST_LINES:
                    self.end(exchange, f"The server's answer has more than {MOST_LINES:,} lines.")


def _refusal(command: str, message: IrcMessage) -> str:
    if message.command in _REFUSALS and message.param(1).upper() == command:
        return _REFUSALS[message.command].format(command)
    if message.command == "FAIL" and message.param(0).upper() == command:
        return f"The server refused {command}: {message.params[-1]}"
    return ""


def is_replayed(irc: Any, raw: Any) -> bool:
    """Whether the message is inside a batch of history."""
    batches = irc.state.getParentBatches(raw) if raw.server_tags.get("batch") in irc.state.batches else ()
    # The end of a batch is news, whatever the batch holds.
    around = batches[1:] if raw.command == "BATCH" else batches
    return any("history" in batch.type or "playback" in batch.type for batch in around)


def is_ours(irc: Any, raw: Any) -> bool:
    """Whether the bot itself sent the message."""
    return bool(raw.tagged("emulatedEcho")) or raw.nick == irc.nick


def snapshot(irc: Any, raw: Any, at: float) -> IrcMessage:
    """Return Limnoria's message in a form that any thread may read."""
    if raw.command == "BATCH" and raw.args[0].startswith("-") and (batch := raw.tagged("batch")):
        return IrcMessage("BATCH", (batch.type, *batch.arguments), batch=talk(irc, batch.messages))
    ours, reaction = is_ours(irc, raw), raw.server_tags.get("+draft/react") or ""
    nick = irc.nick if ours else raw.nick or ""
    sender = _sender(raw) if raw.command == "PRIVMSG" else None
    return IrcMessage(
        raw.command, tuple(raw.args), nick, at, ours, reaction, (), sender, raw.server_tags.get("msgid") or ""
    )


def _sender(raw: Any) -> Person | None:
    tags = raw.server_tags
    if not ircutils.isUserHostmask(raw.prefix):
        return None
    if "draft/relaymsg" in tags or "relaymsg" in tags:
        return Person(raw.nick)
    return Person(raw.nick, raw.prefix.partition("!")[2], tags.get("account") or "")


def talk(irc: Any, messages: Any) -> tuple[IrcMessage, ...]:
    """Return the PRIVMSGs among the messages, each multiline one whole, less those of ignored people."""
    said, batch = list[IrcMessage](), None
    for raw in attributed(messages):
        ignored = ircutils.isUserHostmask(raw.prefix) and ircdb.checkIgnored(raw.prefix, raw.channel or "")
        if raw.command != "PRIVMSG" or ignored:
            continue
        if batch and raw.tagged(PART_OF) == batch:
            joint = "" if f"{MULTILINE}-concat" in raw.server_tags else "\n"
            said[-1] = replace(said[-1], params=(raw.args[0], said[-1].param(1) + joint + raw.args[-1]))
        else:
            said.append(snapshot(irc, raw, raw.time or 0.0))
        batch = raw.tagged(PART_OF)
    return tuple(said)
