"""Logs reactions to narration, from which an operator can pick `verseStyleExemplars`."""

import asyncio
import json
from collections import deque
from pathlib import Path

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.files import rewrite
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.setting import Scope
from chinwag.core.text import one_line
from chinwag.features.verse.records import folded
from chinwag.features.verse.settings import feature
from chinwag.features.verse.world import has_verse
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.personal_data import Record
from chinwag.runtime.api.subject import Subject

enabled = feature.setting(
    "verseReactionCaptureEnabled",
    True,
    Scope.CHANNEL,
    "Whether reactions to narration are logged to data/verse/reactions.jsonl.",
)

# Bytes. A full file becomes reactions.jsonl.1, in place of the last one.
LARGEST_FILE = 2_000_000
FILE = "verse/reactions.jsonl"
NARRATIONS_KEPT, MOST_WAITING, MOST_FROM_ONE_PERSON = 50, 200, 3
LONGEST_EMOJI, LONGEST_LINE, LONGEST_NARRATION = 32, 600, 4000


class Reactions:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._narrations: BoundedDict[tuple[str, str], deque[str]] = BoundedDict(200)
        self._given: BoundedDict[tuple[str, str, str], set[str]] = BoundedDict(10_000)
        self._waiting: list[str] = []
        self._file = services.host.data_folder / FILE
        self._writing = asyncio.Lock()

    def narrated(self, line: Line, reply: str) -> None:
        key = line.place.network, line.place.key
        kept = self._narrations[key] = self._narrations.get(key) or deque(maxlen=NARRATIONS_KEPT)
        kept.append(folded(reply[:LONGEST_NARRATION]))

    def take(self, line: Line) -> None:
        place, emoji = line.place, one_line(line.text, LONGEST_EMOJI)
        key = place.network, line.limit_key, line.reply_msgid
        given = self._given.get(key, set())
        repeated = emoji in given or len(given) >= MOST_FROM_ONE_PERSON
        if repeated or len(self._waiting) >= MOST_WAITING or not self._is_narration(line):
            return
        self._given[key] = given | {emoji}
        row = {"at": line.at, "network": place.network, "place": place.key, "person": line.person_key}
        row |= {"nick": line.person.nick, "reaction": emoji, "line": one_line(line.replies_to, LONGEST_LINE)}
        self._waiting.append(self._services.outbox.redact(json.dumps(row, ensure_ascii=False)) + "\n")
        if len(self._waiting) == 1:
            self._services.dispatcher.spawn(self._drain())

    async def sift(self, subject: Subject, *, erase: bool) -> list[Record]:
        """Their reactions, with those that were still waiting to be written."""
        async with self._writing:
            await self._write_waiting()
            return await asyncio.to_thread(self._sift, subject, erase)

    def _sift(self, subject: Subject, erase: bool) -> list[Record]:
        found: list[Record] = []
        for path in filter(Path.exists, (self._file.with_suffix(".jsonl.1"), self._file)):
            kept, lines = [], path.read_bytes().splitlines(keepends=True)
            for line in lines:
                try:
                    row = json.loads(line)
                except ValueError:  # Cut short by a crash, and so of no use. It may have been theirs.
                    continue
                if row["network"] == subject.network and subject.owns(row["person"]):
                    found.append(row)
                else:
                    kept.append(line)
            if erase and kept != lines:
                rewrite(path, b"".join(kept))
        return found

    def _is_narration(self, line: Line) -> bool:
        # What was sent is a piece of the reply, perhaps after a nick and before a pointer to the rest.
        words = " ".join(folded(line.replies_to).split()[1:9])
        narrations = self._narrations.get((line.place.network, line.place.key), ())
        return bool(words) and any(words in narration for narration in narrations)

    async def _drain(self) -> None:
        async with self._writing:
            await self._write_waiting()

    async def _write_waiting(self) -> None:
        while rows := self._waiting[:]:
            try:
                await asyncio.to_thread(self._append, rows)
            except OSError as error:
                log.warning("A reaction was not logged: %s", error)
            del self._waiting[: len(rows)]

    def _append(self, rows: list[str]) -> None:
        path = self._file
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size >= LARGEST_FILE:
            path.replace(path.with_suffix(".jsonl.1"))
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.writelines(rows)


@feature.reaction
def capture(services: Services, line: Line) -> None:
    if has_verse(call := Call(line, services)) and call.get(enabled):
        services.state(Reactions).take(line)


feature.holds(
    "verse reactions",
    export=lambda services, subject: services.state(Reactions).sift(subject, erase=False),
    erase=lambda services, subject: services.state(Reactions).sift(subject, erase=True),
    files=(f"{FILE}*",),
)
