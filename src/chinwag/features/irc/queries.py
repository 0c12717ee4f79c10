"""Each question for the server, with the numerics that answer it."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import IrcAccess, IrcMessage, Query, about, whois
from chinwag.core.line import Place
from chinwag.features.irc.settings import patience
from chinwag.runtime.api.call import Services

# Their answers don't say which question they belong to, and a second LIST aborts the first on some servers.
_ONE_AT_A_TIME = ("LIST", "ISON")


def access(services: Services) -> IrcAccess:
    if services.host.irc is None:
        raise ChinwagError("This works only on IRC.")
    return services.host.irc


class _InFlight:
    """People who ask the same at once share one query, which goes on even if they stop waiting."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._tasks: dict[tuple[str, ...], asyncio.Task[Sequence[IrcMessage]]] = {}
        self._turns: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ask(self, place: Place, query: Query) -> Sequence[IrcMessage]:
        key = (place.network, query.command, *map(place.fold, query.params), *query.tags.values())
        if key not in self._tasks or self._tasks[key].done():
            self._tasks[key] = asyncio.create_task(self._run(key, place, query))
            self._tasks[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._tasks[key])

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _run(self, key: tuple[str, ...], place: Place, query: Query) -> Sequence[IrcMessage]:
        turn = self._turns[place.network, query.command] if query.command in _ONE_AT_A_TIME else asyncio.Lock()
        try:
            async with turn:
                return await access(self._services).ask(place.network, query, self._services.host.get(patience, place))
        finally:
            del self._tasks[key]


class Server:
    """The server of one place's network."""

    def __init__(self, services: Services, place: Place) -> None:
        self._services, self._place = services, place

    async def ask(self, query: Query) -> Sequence[IrcMessage]:
        return await self._services.state(_InFlight).ask(self._place, query)

    async def list(self, *channel: str) -> Sequence[IrcMessage]:
        return await self._numerics("LIST", channel, {"322"}, {"323"})

    async def lusers(self) -> Sequence[IrcMessage]:
        return await self._numerics("LUSERS", (), {"251", "252", "254"}, {"255"})

    async def ison(self, nicks: Sequence[str]) -> frozenset[str]:
        """Those who are online, folded."""
        online: set[str] = set()
        for start in range(0, len(nicks), 8):
            (answer,) = await self._numerics("ISON", tuple(nicks[start : start + 8]), (), {"303"})
            online.update(map(self._place.fold, answer.param(1).split()))
        return frozenset(online)

    async def own_modes(self, nick: str) -> str:
        return (await self._numerics("MODE", (nick,), (), {"221"}))[-1].param(1)

    async def modes(self, channel: str) -> str | None:
        """None if the server won't say."""
        (answer,) = await self._about("MODE", channel, {}, {"324", "401", "403", "442"})
        return answer.param(2) if answer.command == "324" else None

    async def names(self, channel: str) -> Sequence[IrcMessage]:
        return await self._about("NAMES", channel, {"353": 2}, {"366", "401", "403"})

    async def who(self, channel: str) -> Sequence[IrcMessage]:
        return await self._about("WHO", channel, {"352": 1}, {"315", "403"})

    async def whois(self, nick: str) -> Sequence[IrcMessage]:
        return await self.ask(whois(self._place, nick))

    async def whowas(self, nick: str) -> Sequence[IrcMessage]:
        return await self._about("WHOWAS", nick, {"312": 1, "314": 1}, {"369", "406"})

    async def _numerics(
        self, command: str, params: tuple[str, ...], parts: Collection[str], ends: Collection[str]
    ) -> Sequence[IrcMessage]:
        return await self.ask(
            Query(command, params, lambda m: m.command in parts or m.command in ends, lambda m: m.command in ends)
        )

    async def _about(
        self, command: str, subject: str, parts: Mapping[str, int], ends: Collection[str]
    ) -> Sequence[IrcMessage]:
        return await self.ask(about(self._place, command, subject, parts, ends))
