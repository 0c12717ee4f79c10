"""The ids of one network's latest messages, for reactions and deletions. No text is kept."""

from typing import Any

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.line import Line
from chinwag.hosts.limnoria.network.history import MULTILINE
from chinwag.hosts.limnoria.network.queries import is_ours, is_replayed
from chinwag.hosts.limnoria.network.traffic import NetworkTraffic

REPLIES_KEPT = 5
MOST_LINES_IN_A_REPLY = 20


class MessageIds:
    """Remembers the id of each nick's latest message, and the ids of the bot's latest replies."""

    def __init__(self, network: NetworkTraffic) -> None:
        self._irc, self._place = network.irc, network.reader.place
        self._theirs: BoundedDict[tuple[str, str], str] = BoundedDict(10_000)
        # By audience: the id of the line that each reply answers, and the ids of its own messages.
        self._ours: BoundedDict[str, list[tuple[str, list[str]]]] = BoundedDict(1000)

    def watch(self, message: Any) -> Deletion | ReplyId | None:
        """Notes the message's id, and returns what the engine must know of it."""
        command, args, tags = message.command, message.args, message.server_tags
        if command == "REDACT" and len(args) > 1:
            return self._delete(*args[:2])
        msgid, target = tags.get("msgid"), _spoken_to(message)
        if not msgid or not target or is_replayed(self._irc, message):
            return None
        if is_ours(self._irc, message):
            answers = tags.get("+reply") or tags.get("+draft/reply") or ""
            self._note_ours(self._fold(target), answers, msgid)
            if not answers:
                return None
            return ReplyId(self._irc.network, msgid, answers)
        if message.nick:
            place = self._place(target)
            self._theirs[place.key, place.fold(message.nick)] = msgid
        return None

    def latest_of(self, line: Line, nick: str) -> str:
        """Return the id of that nick's latest message at the line's place, or nothing."""
        place = line.place
        if place.fold(nick) == place.fold(line.room.nick):
            return "".join(self.last_reply(line)[-1:])
        if place.private:
            return ""
        return self._theirs.get((place.key, place.fold(nick)), "")

    def last_reply(self, line: Line) -> list[str]:
        """Return the ids of the bot's latest reply at the line's place that is not wholly deleted."""
        replies = self._ours.get(self._fold(line.target), [])
        return next((list(ids) for _, ids in reversed(replies) if ids), [])

    def _delete(self, target: str, id: str) -> Deletion | None:
        for _, ids in self._ours.get(self._fold(target), ()):
            if id in ids:
                ids.remove(id)
        return Deletion(self._place(target), id) if id else None

    def _note_ours(self, audience: str, answers: str, id: str) -> None:
        replies = self._ours[audience] = self._ours.get(audience, [])
        if not (answers and replies and replies[-1][0] == answers):
            replies.append((answers, []))
        _, ids = replies[-1]
        ids.append(id)
        del replies[:-REPLIES_KEPT], ids[:-MOST_LINES_IN_A_REPLY]

    def _fold(self, target: str) -> str:
        return self._place(target).fold(target)


def _spoken_to(message: Any) -> str:
    """Return the target of a message that people would read, or nothing."""
    args: tuple[str, ...] = message.args
    if message.command == "BATCH":
        return args[2] if args[1:-1] == (MULTILINE,) else ""
    if message.command not in ("PRIVMSG", "NOTICE") or len(args) != 2:
        return ""
    is_ctcp = args[1].startswith("\x01") and not args[1].startswith("\x01ACTION ")
    return "" if is_ctcp else args[0]
