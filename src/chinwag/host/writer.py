"""From pieces of a reply to one network's IRC messages, using what its server offers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from supybot import conf, ircmsgs, ircutils

from chinwag.core.host import Piece
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.recent import Recent
from chinwag.host.queue import BEHIND, PacedQueue
from chinwag.host.reader import MULTILINE
from chinwag.host.receipts import Receipt, Receipts

# The tag of an outgoing message that the engine already knows of.
KNOWN = "chinwag-known"


class Writer:
    def __init__(self, irc: Any, queue: PacedQueue) -> None:
        self._irc = irc
        self._queue = queue
        self._typing_at: Recent[str, bool] = Recent(1000)
        self._renamed: Recent[str, str] = Recent(1000)
        self.receipts = Receipts(irc, queue)

    def watch(self, message: Any) -> None:
        self.receipts.watch(message)
        if message.command == "NICK":
            self._renamed[message.prefix] = message.args[0]
            self._renamed.pop(f"{message.args[0]}!{message.prefix.partition('!')[2]}", None)
        elif message.command == "PRIVMSG":
            self._renamed.pop(message.prefix, None)

    def send(self, answering: Line, pieces: Sequence[Piece]) -> None:
        # The asker may have changed nick while the model was writing.
        while nick := self._renamed.get(f"{answering.person.nick}!{answering.person.userhost}"):
            answering = replace(answering, person=replace(answering.person, nick=nick))
        if not self._can_reach(answering):
            log.warning("A reply was dropped: %s can no longer be reached.", answering.target)
            return
        target = answering.target
        self._typing_at.pop(target, None)
        tags = self._threading(answering)
        for group in self._groups(pieces):
            if len(group) == 1:
                self._irc.queueMsg(_message("PRIVMSG", target, group[0].text.rstrip(), **tags))
            else:
                self._irc.queueBatch(list(_batch(target, group, tags)))

    def send_confirmed(self, answering: Line, pieces: Sequence[Piece], receipt: Receipt) -> None:
        """Fills in the receipt, which will say whether the server took the lines."""
        target, tags = answering.target, self._threading(answering)
        messages = [_message("PRIVMSG", target, piece.text.rstrip(), **tags) for piece in pieces]
        receipt.target, receipt.last_text = target, messages[-1].args[1] if messages else ""
        if messages and "labeled-response" in self._irc.state.capabilities_ack:
            for message in messages:
                message.server_tags["label"] = receipt.token = ircutils.makeLabel()
            receipt.labels = [message.server_tags["label"] for message in messages]
        else:
            # A server answers in order, so any refusal comes before the PONG.
            receipt.token = ircutils.makeLabel()
            messages.append(_message("PING", receipt.token))
            messages[-1].tag(BEHIND, target)
        if self._can_reach(answering) and all(map(self._irc.queueMsg, messages)):
            self.receipts.expect(receipt)
        else:
            receipt.taken.set_result(False)

    def typing(self, answering: Line, active: bool) -> None:
        target = answering.target
        # A message ends the notice by itself, so "done" is owed only if none followed.
        if not active and not self._typing_at.pop(target, False):
            return
        tags = self._allowed({"+typing": "active" if active else "done"})
        if tags and self._can_reach(answering):
            sent = self._queue.send_if_spare(_message("TAGMSG", target, **tags))
            if sent and active:
                self._typing_at[target] = True

    def _threading(self, line: Line) -> dict[str, str]:
        return self._allowed({"+reply": line.msgid, "+draft/reply": line.msgid} if line.msgid else {})

    def _can_reach(self, line: Line) -> bool:
        irc, person = self._irc, line.person
        if irc.zombie or not irc.afterConnect:
            return False
        if not line.place.private:
            return line.place.channel in irc.state.channels
        # Somebody else may have taken the nick while the model was writing.
        holder: str = irc.state.nicksToHostmasks.get(person.nick, "")
        return not holder or not person.userhost or holder.partition("!")[2] == person.userhost

    def _allowed(self, tags: dict[str, str]) -> dict[str, str]:
        state = self._irc.state
        offered = "message-tags" in state.capabilities_ack
        return {name: value for name, value in tags.items() if offered and not state.getClientTagDenied(name)}

    def _groups(self, pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
        """As many pieces at a time as a batch may hold: one, if the server has no batches."""
        if len(pieces) == 1:
            yield [*pieces]
            return
        state = self._irc.state
        most_lines, most_bytes = 1, 0
        if {
            MULTILINE,
            "batch",
        } <= state.capabilities_ack and conf.supybot.protocols.irc.experimentalExtensions():
            limits = ircutils.parseCapabilityKeyValue(state.capabilities_ls.get(MULTILINE) or "")
            most_lines = min(int(limits.get("max-lines") or 100), self._queue.pace.burst)
            most_bytes = int(limits.get("max-bytes") or 0)
        group: list[Piece] = []
        for piece in pieces:
            size = sum(len(member.text.encode()) + 1 for member in (*group, piece))
            if group and (len(group) == most_lines or size > most_bytes):
                yield group
                group = []
            group.append(piece)
        yield group


def _batch(target: str, pieces: Sequence[Piece], tags: dict[str, str]) -> Iterator[Any]:
    name = ircutils.makeLabel()
    yield _message("BATCH", f"+{name}", MULTILINE, target, **tags)
    for number, piece in enumerate(pieces):
        joined = {f"{MULTILINE}-concat": None} if piece.continues and number else {}
        yield _message("PRIVMSG", target, piece.text, batch=name, **joined)
    yield _message("BATCH", f"-{name}")


def _message(command: str, *args: str, **tags: str | None) -> Any:
    message = ircmsgs.IrcMsg(command=command, args=args, server_tags=tags)
    message.tag(KNOWN)
    return message
