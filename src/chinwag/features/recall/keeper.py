"""Writes the lines that are heard, unless they are redacted, and deletes them when their time is up."""

from collections.abc import Sequence

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Place
from chinwag.features.recall.archive import Archive, known_places
from chinwag.features.recall.settings import keep_days, oldest_kept
from chinwag.runtime.api.call import Services
from chinwag.text.conversation.history_line import HistoryLine


class Keeper:
    """There is one: `services.state(Keeper)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        # A deletion can overtake its line, if that waits for a turn or comes in a gap's history.
        self._deleted: BoundedDict[tuple[str, str], None] = BoundedDict(10_000)
        self._unscrubbed = False

    def keep(self, place: Place, said: HistoryLine) -> None:
        """Hands the line to the database at once, unless it has been redacted already."""
        self.archive(place).add_later(self.undeleted(place, [said]))

    def archive(self, place: Place) -> Archive:
        """Whatever is read from it lacks every line that has been redacted so far."""
        self.flush()
        return Archive(self._services.database, place)

    def flush(self) -> None:
        """Notes the redactions that have arrived. `Redactions` deletes the lines that are stored already."""
        irc = self._services.host.irc
        for deletion in irc.take_deletions() if irc else ():
            self._deleted[deletion.place.network, deletion.msgid] = None
            self._unscrubbed = True

    def undeleted(self, place: Place, lines: Sequence[HistoryLine]) -> list[HistoryLine]:
        return [line for line in lines if (place.network, line.msgid or line.answers) not in self._deleted]

    async def expire(self) -> None:
        self.flush()
        host = self._services.host
        for place, row in (await known_places(host, self._services.database)).items():
            archive, days = self.archive(place), row.days
            if days is None or not host.irc or host.irc.has_network(place.network):
                days = host.get(keep_days, place)
            if days != row.days:
                archive.note(days=days)
            if await archive.expire(oldest_kept(days, self._services.clock.now_for_deleting())):
                self._unscrubbed = True
        if self._unscrubbed:
            self._unscrubbed = False
            await self._services.database.scrub()

    async def close(self) -> None:
        self.flush()
