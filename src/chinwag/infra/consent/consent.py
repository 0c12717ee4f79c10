"""Answers whether a line may be stored or sent to a model. Every part of the bot asks here, from any thread."""

from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.infra.consent.channels import Channels
from chinwag.infra.consent.erasures import Erasures
from chinwag.infra.consent.optouts import OptOuts
from chinwag.infra.store.database import Database


class NoConsent(ChinwagError):
    """The channel or the person does not allow this. The message says which."""


class Consent:
    """Joins the channels' switches, people's opt-outs and the record of erasures."""

    def __init__(self, host: Host, database: Database, clock: Clock) -> None:
        self._host = host
        self.channels = Channels(host, database, clock)
        self.people = OptOuts(database, clock)
        self.erasures = Erasures(database, clock)

    async def load(self) -> None:
        """Read all three from the database and the data folder."""
        await self.channels.load()
        await self.people.load(self._host.data_folder)
        await self.erasures.load(self._host.data_folder)

    def allows(self, line: Line) -> bool:
        """Whether the line may be stored or sent to a model."""
        return not self.channels.closed(line.place) and not self.people.has(line)

    def check(self, line: Line) -> None:
        """Raise `NoConsent`, with the reason, unless the line may be stored or sent to a model."""
        if why := self.channels.closed(line.place):
            raise NoConsent(why)
        if self.people.has(line):
            prefix = line.room.prefixes[:1]
            raise NoConsent(f"You have opted out, so I did nothing with that. {prefix}privacy optin undoes it.")
