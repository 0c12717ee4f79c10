"""Writes the lines that are heard, in batches, and deletes them when their time is up."""

import asyncio
from collections import defaultdict

from chinwag.conversation.said import Said
from chinwag.core.line import Place
from chinwag.features.recall.archive import Archive, known_places
from chinwag.features.recall.settings import keep_days, oldest_kept
from chinwag.turn.call import Parts

BATCH_LINES, BATCH_SECONDS = 256, 1.0


class Keeper:
    """There is one: `parts.shared(Keeper)`."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._waiting: defaultdict[Place, list[Said]] = defaultdict(list)
        self._timer: asyncio.TimerHandle | None = None

    def keep(self, place: Place, said: Said) -> None:
        waiting = self._waiting[place]
        waiting.append(said)
        if len(waiting) >= BATCH_LINES:
            self.flush()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)

    def archive(self, place: Place) -> Archive:
        """Whatever is read from it includes every line heard so far."""
        self.flush()
        return Archive(self._parts.database, place)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, defaultdict(list), None
        for place, lines in waiting.items():
            Archive(self._parts.database, place).add_later(lines)

    async def expire(self) -> None:
        self.flush()
        host = self._parts.host
        for place, row in (await known_places(self._parts.database)).items():
            archive, days = self.archive(place), row.days
            if days is None or not host.irc or host.irc.has_network(place.network):
                days = host.get(keep_days, place)
            if days != row.days:
                archive.note(days=days)
            await archive.expire(oldest_kept(days, self._parts.clock.now()))

    async def close(self) -> None:
        self.flush()
