"""A home's settings for one channel, and what the router may know of that channel from its log."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from chinwag.app.catalogue import COMMANDS, setting_named
from chinwag.app.home import Home
from chinwag.core.host.piece import Piece
from chinwag.core.line import Line, Place, Room
from chinwag.hosts.console import Console, saved_entries
from chinwag.hosts.limnoria.launch.options import WrongOption
from chinwag.infra.consent.policy import start_off
from chinwag.runtime.dispatch.rate_limits import TIER_CAPABILITIES
from chinwag.runtime.dispatch.surroundings import Surroundings

# A name, and then the network or the channel that its value is for.
_ENTRY = re.compile(r"(?:supybot\.)?(.*?)(?:\.\\?:([^.]+))?(?:\.([#&].*))?", re.IGNORECASE)
# Limnoria's settings that a rehearsal reads, with the defaults of `chinwag run`.
_NICK, _PREFIXES, _NICKS = "nick", "reply.whenaddressedby.chars", "reply.whenaddressedby.nicks"
_LIMNORIAS = {_NICK: "chinwag", _PREFIXES: "@", _NICKS: ""} | {
    f"plugins.{command.plugin.lower()}": "True" for command in COMMANDS
}


class Understudy(Console):
    """Everybody has the rights of a stranger, and what the bot says goes to `on_speech`."""

    def __init__(self, home: Home, overrides: Sequence[tuple[str, str]], channel: str | None, scratch: Path) -> None:
        saved = {name.lower(): text for name, text in saved_entries(home).items()}
        joined = " ".join(text for name, text in saved.items() if re.fullmatch(r".*\.networks\..*\.channels", name))
        only = joined.strip() if len(joined.split()) == 1 else ""
        self.place = Place("rehearsal", channel or only or "#channel")
        for name, _ in overrides:
            if not setting_named(stem := _parts(name)[0]) and stem not in _LIMNORIAS:
                raise WrongOption(f"There is no setting {name} in a rehearsal.")
        values = _LIMNORIAS | self._here(list(saved.items())) | self._here(overrides)
        # It shows what the bot would do once the channel had allowed it.
        values[f"plugins.llm.{start_off.name.lower()}"] = "False"
        super().__init__(Home(scratch), [(name, text) for name, text in values.items() if setting_named(name)])
        self._limnorias = {name: values[name].strip(" '\"") for name in _LIMNORIAS}
        self.room = Room(self._limnorias[_NICK], prefixes=self._limnorias[_PREFIXES])
        self.names = [self.room.nick, *self._limnorias[_NICKS].split()]
        self.on_speech: Callable[[Line, str], None] = lambda _line, _text: None

    def loaded(self, plugin: str) -> bool:
        return self._limnorias.get(f"plugins.{plugin.lower()}", "").lower() in ("true", "on", "1")

    async def granted(self, line: Line, capabilities: Collection[str]) -> frozenset[str]:
        return frozenset(capabilities).difference(TIER_CAPABILITIES)

    async def operates(self, line: Line) -> bool:
        return False

    def send(self, answering: Line, pieces: Sequence[Piece]) -> None:
        self.on_speech(answering, pieces[0].text)

    def _here(self, entries: Sequence[tuple[str, str]]) -> dict[str, str]:
        """As in Limnoria, a value for a network beats one for a channel, and one for both beats either."""
        parted = sorted(((_parts(name), text) for name, text in entries), key=lambda e: (bool(e[0][1]), bool(e[0][2])))
        here = ("", self.place.key)
        return {stem: text for (stem, _, channel), text in parted if self.place.fold(channel) in here}


def _parts(name: str) -> tuple[str, str, str]:
    found = _ENTRY.fullmatch(name.lower())
    return (found[1], found[2] or "", (found[3] or "").replace("\\.", ".")) if found else (name, "", "")


class LogSurroundings(Surroundings):
    """Knows the bot's own commands, and the people who have spoken so far."""

    def __init__(self, host: Understudy) -> None:
        super().__init__(command for command in COMMANDS if host.loaded(command.plugin))
        self._host = host
        self.present: set[str] = set()
        self.spoke = 0.0

    def names(self, line: Line) -> Sequence[str]:
        return self._host.names

    def knows(self, line: Line, kind: str, word: str) -> bool:
        return kind == "nick" and line.place.fold(word) in self.present

    def we_last_spoke(self, line: Line) -> float:
        return self.spoke
