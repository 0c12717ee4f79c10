"""The person whose data is to be exported or erased."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sqlalchemy import ColumnElement, Table

from chinwag.core.line import Line
from chinwag.infra.store.tables import BY_SENDER


@dataclass(frozen=True)
class Subject:
    """The person who asks: an account or, without one, a nick and `user@host` together, as in the context."""

    network: str
    # A `Line.person_key`.
    person: str
    # For somebody who is logged in, the `person_key` that they would have if they logged out.
    logged_out: str = ""
    # The `Line.sender_key` of each of the two.
    senders: tuple[str, ...] = ()
    # The bot's nick, under which its replies to their commands are kept.
    bot: str = field(default="", compare=False)

    @classmethod
    def of(cls, line: Line) -> Self:
        """Return the subject that the line's sender is."""
        network, person = line.place.network, line.person
        if not (person.account and person.userhost):
            return cls(network, line.person_key, "", (line.sender_key,), line.room.nick)
        guest = replace(line, person=replace(person, account=""))
        return cls(network, line.person_key, guest.person_key, (line.sender_key, guest.sender_key), line.room.nick)

    @property
    def account(self) -> str:
        """Their account's folded name, or empty."""
        return self.person[1:] if self.person.startswith("$") else ""

    @property
    def keys(self) -> list[str]:
        """Each `person_key` that is theirs."""
        return [key for key in (self.person, self.logged_out) if key]

    def owns(self, key: str) -> bool:
        """Whether that `person_key` is theirs."""
        return key in self.keys

    def rows(self, table: Table) -> ColumnElement[bool]:
        """Select their rows of a table that has the columns `network` and `person`."""
        keys = self.senders if table.info.get(BY_SENDER) else self.keys
        return (table.c.network == self.network) & table.c.person.in_(keys)

    def evict(self, cache: MutableMapping[Any, Any]) -> None:
        """Drop the person's entries from a cache whose keys start with the network and end with a person."""
        for key in [key for key in cache if key[0] == self.network and self.owns(key[-1])]:
            del cache[key]
