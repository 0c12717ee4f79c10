"""What the carriers of VibeBot's rows share: whose a row is, where it belongs, and that it is taken once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from chinwag.core.line import Line, Person, Place, Room, is_channel
from chinwag.ops.importers.intake import Intake
from chinwag.ops.importers.vibebot.source import Row, Tables, Unfit


class Declined(Unfit):
    """For good: a later run doesn't offer the row again, whatever has been cleared or erased by then."""


class OptedOut(Declined):
    def __init__(self) -> None:
        super().__init__("their owners have opted out.")


@dataclass(frozen=True)
class Move:
    intake: Intake
    # The private place of the network that gets what VibeBot kept under none.
    private: Place
    # By VibeBot's name for a network, in lower case, ours.
    networks: Mapping[str, str]

    def place(self, target: str, network: str = "") -> Place:
        """A nick in place of a channel means a private message."""
        if network and network.lower() not in self.networks:
            raise Unfit(f"this bot has no network {network}.")
        name = self.networks[network.lower()] if network else self.private.network
        return replace(self.private, network=name, channel=target if is_channel(target) else "")

    def is_out(self, place: Place, person: Person) -> bool:
        # VibeBot's nicks and accounts look alike, so a name is tried as both.
        people, named = self.intake.opt_outs, replace(person, account=person.account or person.nick)
        return people.may_have(place, person) or people.may_have(place, named) or people.has_nick(place, person.nick)

    def line(self, place: Place, person: Person) -> Line:
        if not person.nick:
            raise Unfit("it is nobody's.")
        if self.is_out(place, person):
            raise OptedOut
        return Line(place, person, "", Room(""))

    def account(self, row: Row, target: str = "") -> Line:
        """For the tables whose `nick` is an account."""
        if (name := row.text("nick")).startswith("!"):
            raise Unfit("its owner had no account, and a nick alone doesn't tell who somebody is.")
        return self.line(self.place(target), Person(name, account=name))

    def each(self, tables: Tables, table: str, kind: str, identity: str, carry: Callable[[Row], None]) -> None:
        """`identity` names the columns that tell one row from another. The first is its label in the report."""
        intake, report, columns = self.intake, self.intake.report, identity.split()
        for row in tables.rows(table):
            key, version = self.key(table, row, identity), row.text("updated_at")
            if intake.has_seen(*key):
                # With no name, since its owner may have opted out.
                intake.count_again(kind, "", key, version)
                continue
            try:
                carry(row)
                report.added[kind] += 1
            except Unfit as error:
                report.leave(kind, str(error), "" if isinstance(error, OptedOut) else label(row, columns[0]))
                if not isinstance(error, Declined):
                    continue
            intake.mark(*key)
            if version:
                intake.mark_version(key, version)

    def key(self, table: str, row: Row, identity: str) -> tuple[str, ...]:
        return "vibebot", self.private.network.lower(), table, *map(row.text, identity.split())


def label(row: Row, column: str = "id") -> str:
    return f"{'#' * (column == 'id')}{row.text(column)}"
