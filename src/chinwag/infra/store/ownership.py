"""Whose rows they are: a bot's, in a database that others use too, or a person's."""

from sqlalchemy import ColumnElement, Table, true

from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.infra.store.database import Database


def ours(host: Host, database: Database, table: Table) -> ColumnElement[bool]:
    """Select the rows that this bot's settings may expire or move. Another bot has its own settings and disk."""
    return table.c.network.in_(host.own_networks()) if database.shared else true()


def of_sender(line: Line, table: Table) -> ColumnElement[bool]:
    """Select the rows of the line's sender, anywhere on that network."""
    return (table.c.network == line.place.network) & (table.c.person == line.person_key)


def under_same_limits(line: Line, table: Table) -> ColumnElement[bool]:
    """Select the rows that count against the sender's limits: those of all with the line's `limit_key`."""
    person, fold, key = line.person, line.place.fold, table.c.person
    if person.account or not person.userhost:
        return of_sender(line, table)
    theirs: ColumnElement[bool]
    if person.unverified_host:
        at_host = key.endswith(fold(f"@{person.unverified_host}"), autoescape=True)
        theirs = at_host & key.contains(fold("!~"), autoescape=True)
    else:
        theirs = key.endswith(fold(f"!{person.userhost}"), autoescape=True)
    return (table.c.network == line.place.network) & theirs
