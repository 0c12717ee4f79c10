"""Fills in what was said while the bot was away, from servers that have CHATHISTORY.

For each channel, `missed_from` is a time since which it has allowed recall without a break, and up to which the
bot has heard it. No earlier line is ever taken.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import Ability, ChannelVisit, IrcAccess, IrcMessage, Query
from chinwag.core.line import Person, Place
from chinwag.core.logs import fields, log
from chinwag.features.recall.archive import Archive, Merge, known_places
from chinwag.features.recall.keeper import Keeper
from chinwag.features.recall.past import worth_keeping
from chinwag.features.recall.settings import is_on, kept_from
from chinwag.infra.consent import policy
from chinwag.runtime.api.call import Services
from chinwag.runtime.dispatch.dispatcher import log_crash

LARGEST_PAGE, MOST_PAGES = 500, 50
# Seconds. The request waits its turn behind whatever else the bot sends on joining.
PATIENCE = 60
# Seconds that a question waits for a gap to be filled.
ASKERS_PATIENCE = 5
_ACTION = "\x01ACTION "


class _Channel:
    def __init__(self, place: Place, missed_from: float | None) -> None:
        self.place = place
        self.missed_from = self.saved = missed_from
        self.joined = 0.0
        self.filling: asyncio.Task[None] | None = None


class Gaps:
    """There is one: `services.state(Gaps)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._channels: dict[tuple[str, str], _Channel] | None = None

    async def look(self) -> None:
        """Notes which channels allow recall now, and starts to fill the gap before any new visit."""
        services, irc = self._services, self._services.host.irc
        if irc is None:
            return
        if self._channels is None:
            known = await known_places(services.host, services.database)
            marks = ((place, row.missed_from) for place, row in known.items())
            self._channels = self._channels or {_key(place): _Channel(place, at) for place, at in marks}
        visits = {_key(visit.place): visit for visit in irc.visits()}
        for key, new in visits.items():
            if key not in self._channels and not new.over and is_on(services, new.place):
                self._channels[key] = _Channel(new.place, None)
        for key, channel in self._channels.items():
            # While the host starts or stops, the network's own settings can't be read, or its rules aren't known yet.
            network = channel.place.network
            if not irc.has_network(network) or policy.is_undecided(services.host, network):
                if channel.missed_from is not None and (visit := visits.get(key)):
                    self._follow(irc, channel, replace(visit, over=True), channel.missed_from)
            elif not is_on(services, channel.place):
                channel.missed_from = None
                if channel.filling:
                    channel.filling.cancel()
            elif channel.missed_from is None:
                channel.missed_from = services.clock.now()
            elif visit := visits.get(key):
                self._follow(irc, channel, visit, channel.missed_from)
            if (channel.saved is None) != (channel.missed_from is None):
                self._save(channel)

    async def filled(self, place: Place) -> None:
        await self.look()
        if (channel := (self._channels or {}).get(_key(place))) and channel.filling:
            await asyncio.wait([channel.filling], timeout=ASKERS_PATIENCE)

    def save(self) -> None:
        for channel in (self._channels or {}).values():
            if channel.saved != channel.missed_from:
                self._save(channel)

    async def close(self) -> None:
        await self.look()
        self.save()
        tasks = [channel.filling for channel in (self._channels or {}).values() if channel.filling]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _save(self, channel: _Channel) -> None:
        channel.saved = channel.missed_from
        Archive(self._services.database, channel.place).note(missed_from=channel.saved)

    def _follow(self, irc: IrcAccess, channel: _Channel, visit: ChannelVisit, missed_from: float) -> None:
        if channel.filling and not channel.filling.done():
            return
        start, is_new = max(missed_from, visit.left_before), channel.joined != visit.since
        channel.joined = visit.since
        if is_new and start < visit.since and not visit.over and irc.can(visit.place.network, Ability.HISTORY):
            channel.filling = asyncio.create_task(self._fill(irc, visit, start))
            channel.filling.add_done_callback(log_crash)
        else:
            channel.missed_from = max(missed_from, visit.until)

    async def _fill(self, irc: IrcAccess, visit: ChannelVisit, start: float) -> None:
        services, place = self._services, visit.place
        start = max(start, kept_from(services, place))
        try:
            messages = await _history(irc, visit, start)
            if not (blank := await irc.line_from(place.network, place.channel, Person("history", "history@history"))):
                return
        except ChinwagError as error:
            log.warning("Recall lacks what was said in %s while I was away: %s", place.channel, error)
            return
        lines = [
            replace(
                blank,
                person=message.sender,
                text=text.removeprefix(_ACTION),
                at=message.at,
                msgid=message.msgid,
                action=acts,
            )
            for message in messages
            if message.sender and start <= message.at <= visit.since and place.fold(message.param(0)) == place.key
            if (acts := (text := message.param(1)).startswith(_ACTION)) or not text.startswith("\x01")
        ]
        people = services.consent.people
        lines = [line for line in lines if not people.may_have(place, line.person)]
        kept = await asyncio.to_thread(worth_keeping, lines, services.host)
        # After a restore, the gap reaches back past erasures.
        erased = await services.consent.erasures.times(place.network, {said.person for said in kept})
        kept = [said for said in kept if said.at > erased.get(said.person, 0) and not people.withholds(place, said)]
        keeper = services.state(Keeper)
        if added := await Merge(keeper.archive(place)).add(keeper.undeleted(place, kept)):
            log.info("recall_filled %s", fields(channel=place.channel, lines=added))


async def _history(irc: IrcAccess, visit: ChannelVisit, start: float) -> list[IrcMessage]:
    """From the latest line back to `start`, oldest first."""
    place, size = visit.place, str(min(visit.history_page or LARGEST_PAGE, LARGEST_PAGE))

    def is_the_batch(message: IrcMessage) -> bool:
        is_history = message.command == "BATCH" and "chathistory" in message.param(0)
        return is_history and place.fold(message.param(1)) == place.key

    async def page(verb: str, mark: str) -> list[IrcMessage]:
        query = Query("CHATHISTORY", (verb, place.channel, mark, size), is_the_batch)
        return list((await irc.ask(place.network, query, PATIENCE))[-1].batch)

    messages = await page("LATEST", "*")
    # Some servers have only LATEST, and its lines are better than none.
    with suppress(ChinwagError):
        for _ in range(MOST_PAGES - 1):
            if not messages or (oldest := messages[0].at) <= start:
                break
            stamp = datetime.fromtimestamp(oldest, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            if not (earlier := [each for each in await page("BEFORE", f"timestamp={stamp}") if each.at < oldest]):
                break
            messages[:0] = earlier
    return messages


def _key(place: Place) -> tuple[str, str]:
    return place.network, place.key
