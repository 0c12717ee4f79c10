"""A person's choice to opt out or back in, and the file in the data folder that lists them. All of it blocks."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from chinwag.core.errors import ChinwagError
from chinwag.core.files import rewrite

FILE = "opt-outs.json"
Key = tuple[str, str]


@dataclass(frozen=True)
class Choice:
    """One person's latest decision to opt out or back in, with the names under which they have been seen."""

    network: str
    # A `Line.sender_key`. Or a `person_key`, for one person who has opted in at a `user@host` that stays out.
    person: str
    at: float
    out: bool = True
    # Each `nick!`, `user@host` and `$account` that they have had while out, starting with the nick they chose under.
    # For a `user@host`, also the `nick!user@host` of each who asked. After opting in, only the nicks are kept.
    aliases: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        """The network and the person."""
        return self.network, self.person

    @property
    def is_of_account(self) -> bool:
        """Whether it is an account's. Any other may cover several people."""
        return self.person.startswith("$")

    @property
    def nicks(self) -> tuple[str, ...]:
        """The aliases of the form `nick!`."""
        return tuple(alias for alias in self.aliases if alias.endswith("!"))

    @property
    def askers(self) -> frozenset[str]:
        """The `nick!` of each person who asked for a `user@host` to be out. Empty if that is unknown."""
        if self.is_of_account or not self.out:
            return frozenset()
        marked = [alias.removesuffix(self.person) for alias in self.aliases if self._marks_an_asker(alias)]
        return frozenset(marked or self.nicks[:1])

    def asked_by(self, nicks: Iterable[str]) -> "Choice":
        """Return this choice with those as its `askers`."""
        if self.is_of_account:
            return self
        others = [alias for alias in self.aliases if not self._marks_an_asker(alias)]
        return replace(self, aliases=(*others, *sorted(nick + self.person for nick in nicks)))

    def _marks_an_asker(self, alias: str) -> bool:
        return alias.endswith(f"!{self.person}")


def read(file: Path) -> list[Choice]:
    """Return the file's choices, or none if there is no file. Raises `ChinwagError` if it can't be read."""
    try:
        entries = json.loads(file.read_bytes()) if file.exists() else []
        return [Choice(**{**entry, "at": float(entry["at"]), "aliases": tuple(entry["aliases"])}) for entry in entries]
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise ChinwagError(f"Can't read {file}, which says who has opted out: {error}") from error


def write(file: Path, choices: list[Choice]) -> None:
    """Replace the file with those choices."""
    file.parent.mkdir(parents=True, exist_ok=True)
    rewrite(file, json.dumps([asdict(choice) for choice in choices]).encode())


def merge_files(newer: Path, into: Path) -> None:
    """Gives `into` the later of each person's choices in the two. Either may be missing."""
    choices = sorted([*read(into), *read(newer)], key=lambda choice: choice.at)
    if choices:
        write(into, list({choice.key: choice for choice in choices}.values()))
