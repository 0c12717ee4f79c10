"""Logs reactions to narration, from which an operator can pick `verseStyleExemplars`."""

import asyncio
import json
from collections import deque

from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.recent import Recent
from chinwag.core.setting import Scope
from chinwag.core.text import one_line
from chinwag.features.verse.records import folded
from chinwag.features.verse.settings import feature
from chinwag.features.verse.world import has_verse
from chinwag.turn.call import Call, Parts
from chinwag.turn.desk import Desk

enabled = feature.setting(
    "verseReactionCaptureEnabled",
    True,
    Scope.CHANNEL,
    "Whether reactions to narration are logged to data/verse/reactions.jsonl.",
)

# Bytes. A full file becomes reactions.jsonl.1, in place of the last one.
LARGEST_FILE = 2_000_000
NARRATIONS_KEPT, MOST_WAITING, MOST_FROM_ONE_PERSON = 50, 200, 3
LONGEST_EMOJI, LONGEST_LINE, LONGEST_NARRATION = 32, 600, 4000


class Reactions:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._narrations: Recent[tuple[str, str], deque[str]] = Recent(200)
        self._given: Recent[tuple[str, str, str], set[str]] = Recent(10_000)
        self._waiting: list[str] = []

    def narrated(self, line: Line, reply: str) -> None:
        key = line.place.network, line.place.key
        kept = self._narrations[key] = self._narrations.get(key) or deque(maxlen=NARRATIONS_KEPT)
        kept.append(folded(reply[:LONGEST_NARRATION]))

    def take(self, line: Line) -> None:
        place, emoji = line.place, one_line(line.text, LONGEST_EMOJI)
        key = place.network, line.sender_key, line.reply_msgid
        given = self._given.get(key, set())
        repeated = emoji in given or len(given) >= MOST_FROM_ONE_PERSON
        if repeated or len(self._waiting) >= MOST_WAITING or not self._is_narration(line):
            return
        self._given[key] = given | {emoji}
        row = {"at": line.at, "network": place.network, "place": place.key, "person": line.person_key}
        row |= {"nick": line.person.nick, "reaction": emoji, "line": one_line(line.replies_to, LONGEST_LINE)}
        self._waiting.append(self._parts.outbox.redact(json.dumps(row, ensure_ascii=False)) + "\n")
        if len(self._waiting) == 1:
            self._parts.shared(Desk).spawn(self._drain())

    def _is_narration(self, line: Line) -> bool:
        # What was sent is a piece of the reply, perhaps after a nick and before a pointer to the rest.
        words = " ".join(folded(line.replies_to).split()[1:9])
        narrations = self._narrations.get((line.place.network, line.place.key), ())
        return bool(words) and any(words in narration for narration in narrations)

    async def _drain(self) -> None:
        while rows := self._waiting[:]:
            try:
                await asyncio.to_thread(self._append, rows)
            except OSError as error:
                log.warning("A reaction was not logged: %s", error)
            del self._waiting[: len(rows)]

    def _append(self, rows: list[str]) -> None:
        path = self._parts.host.data_folder / "verse" / "reactions.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size >= LARGEST_FILE:
            path.replace(path.with_suffix(".jsonl.1"))
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.writelines(rows)


@feature.reaction
def capture(parts: Parts, line: Line) -> None:
    if has_verse(call := Call(line, parts)) and call.get(enabled):
        parts.shared(Reactions).take(line)
