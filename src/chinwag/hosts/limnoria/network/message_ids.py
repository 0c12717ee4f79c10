"""The ids of one network's latest messages, for reactions and deletions. No text is kept."""

from typing import Any

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.line import Line
from chinwag.hosts.limnoria.network.history import MULTILINE
from chinwag.hosts.limnoria.network.queries import is_ours, is_replayed
from chinwag.hosts.limnoria.network.traffic import Network

REPLIES_KEPT = 5
MOST_LINES_IN_A_REPLY = 20


class MessageIds:
    def __init__(self, network: Network) -> None:
        self._irc, self._place = network.irc, network.reader.place
        self._theirs: BoundedDict[tuple[str, str], str] = BoundedDict(10_000)
        # By audience: the id of the line that each reply answers, and the ids of its own messages.
        self._ours: BoundedDict[str, list[tuple[str, list[str]]]] = BoundedDict(1000)

    def watch(self, message: Any) -> Deletion | ReplyId | None:
        """Notes the message's id, and returns what the engine must know of it."""
        command, args, tags = message.command, message.args, message.server_tags
        if command == "REDACT" and len(args) > 1:
            return self._delete(*args[:2])
        if tags.get("msgid") and (target := _spoken_to(message)) and not is_replayed(self._irc, message):
            if is_ours(self._irc, message):
                answers = tags.get("+reply") or tags.get("+draft/reply") or ""
                self._note_ours(self._fold(target), answers, tags["msgid"])
                return ReplyId(self._irc.network, tags["msgid"], answers) if answers else None
            if message.nick:
                place = self._place(target)
                self._theirs[place.key, place.fold(message.nick)] = tags["msgid"]
        return None

    def latest_of(self, line: Line, nick: str) -> str:
        place = line.place
        if place.fold(nick) == place.fold(line.room.nick):
            return "".join(self.last_reply(line)[-1:])
        return "" if place.private else self._theirs.get((place.key, place.fold(nick)), "")

    def last_reply(self, line: Line) -> list[str]:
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
        (ids := replies[-1][1]).append(id)
        del replies[:-REPLIES_KEPT], ids[:-MOST_LINES_IN_A_REPLY]

    def _fold(self, target: str) -> str:
        return self._place(target).fold(target)


def _spoken_to(message: Any) -> str:
    args: tuple[str, ...] = message.args
    if message.command == "BATCH":
        return args[2] if args[1:-1] == (MULTILINE,) else ""
    if message.command not in ("PRIVMSG", "NOTICE") or len(args) != 2:
        return ""
    return "" if args[1].startswith("\x01") and not args[1].startswith("\x01ACTION ") else args[0]
