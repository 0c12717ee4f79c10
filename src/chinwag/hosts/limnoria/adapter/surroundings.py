"""What Limnoria knows at the place and moment of one line, as the router asks for it."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from supybot import callbacks, conf, ircdb, plugins

from chinwag.app.router import Found
from chinwag.core.line import Line
from chinwag.features.chat.asked import listens, mentioned
from chinwag.hosts.limnoria.access import rights
from chinwag.hosts.limnoria.config.settings import RegistrySettings
from chinwag.hosts.limnoria.config.values import at
from chinwag.hosts.limnoria.network.reader import Reader
from chinwag.runtime.api.feature import Command

# A plugin, a group inside it and a command: `user hostmask add`.
_LONGEST_NAME = 4
_ADDRESSED = conf.supybot.reply.whenAddressedBy
_BY_NICK, _BY_NICKS, _BY_STRINGS = _ADDRESSED.nick, _ADDRESSED.nicks, _ADDRESSED.strings
# By plugin, its own name and those of its groups of commands.
_HEADS: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class LimnoriaSurroundings:
    def __init__(self, irc: Any, reader: Reader, line: Line) -> None:
        self._irc = irc
        self._reader = reader
        self._line = line
        place = line.place
        self.names: Sequence[str] = [irc.nick, *at(_BY_NICKS, place)] if at(_BY_NICK, place) else []
        self._passive = irc.getCallback("Chat") is not None and listens(RegistrySettings(), place)
        self.prefixes: Sequence[str] = [*at(_BY_STRINGS, place), *line.room.prefixes]

    def find(self, words: Sequence[str]) -> Found | None:
        names = [callbacks.canonicalName(word) for word in words[:_LONGEST_NAME]]
        matches = [
            (plugin, name)
            for plugin in self._irc.callbacks
            if _may_have(plugin, names[0]) and (name := plugin.getCommand(names))
        ]
        if not matches:
            return None
        plugin, name = max(matches, key=lambda match: (len(match[1]), self._preference(match[0], match[1], words)))
        if name == ["chat", "more"] and words[2:]:
            name = ["chat"]  # "chat more slowly" doesn't mean the plugin's `more`.
        method = plugin.getCommandMethod(name)
        syntax = (method.__doc__ or "").strip().partition("\n")[0]
        qualified = len(name) > 1 or (name == ["config"] and self.knows("setting", "".join(words[1:2])))
        return Found(len(name), syntax, qualified, getattr(method, "declaration", None))

    def asking(self) -> Command | None:
        if plugin := self._irc.getCallback("LLM"):
            return plugin.ask.declaration if plugin.isCommandMethod("ask") else None
        return mentioned if self._passive and self._irc.getCallback("Chat").isCommandMethod("chat") else None

    def knows(self, kind: str, word: str) -> bool:
        irc = self._irc
        match kind:
            case "nick":
                here = irc.state.channels.get(self._line.place.channel)
                channels = [here] if here else irc.state.channels.values()
                return any(word in channel.users for channel in channels)
            case "channel":
                return bool(irc.isChannel(word))
            case "command":
                return self.find([word]) is not None
            case "setting":
                return bool(conf.supybot.__hasattr__(word.removeprefix("supybot.").partition(".")[0]))
            case "plugin":
                return irc.getCallback(word) is not None or word.lower() in _installed_plugins()
            case _:
                own_name = self._line.place.private and word.lower() == self._line.person.nick.lower()
                return own_name or ("!" not in word and bool(ircdb.users.hasUser(word)))

    def trusted(self) -> bool:
        return rights.has(self._line, "trusted") or rights.has(self._line, "admin")

    def we_last_spoke(self) -> float:
        return self._reader.we_last_spoke(self._line)

    def _preference(self, plugin: Any, name: list[str], words: Sequence[str]) -> int:
        """Among plugins with a command of one name, ours comes first, and then Limnoria's own order."""
        if name == ["more"] and plugin.name() == "Misc":
            mores = callbacks.NestedCommandsIrcProxy._mores
            held = mores.get(words[1], (True, []))[1] if words[1:] else mores.get(self._line.person.userhost)
            return 4 if held else 1
        if hasattr(plugin.getCommandMethod(name), "declaration"):
            return 3
        defaults = dict(conf.supybot.commands.defaultPlugins.getValues(fullNames=False))
        if plugin.canonicalName() == name[0] or (name[0] in defaults and defaults[name[0]]() == plugin.name()):
            return 2
        return int(plugin.name() in conf.supybot.commands.defaultPlugins.importantPlugins())


def _may_have(plugin: Any, word: str) -> bool:
    """Whether a command of the plugin's could start with that word. Most words are talk, and asking is dear."""
    if (heads := _HEADS.get(plugin)) is None:
        kind, stock = type(plugin), callbacks.Commands
        if getattr(kind, "getCommand", None) is not stock.getCommand:
            return hasattr(plugin, "getCommand")
        if kind.isCommandMethod is not stock.isCommandMethod and not kind.__module__.startswith("chinwag."):
            return True  # Such as Aka, whose commands are not its methods.
        heads = _HEADS[plugin] = {part.canonicalName() for part in (plugin, *plugin.cbs)}
    return word in heads or hasattr(plugin, word)


def _installed_plugins() -> set[str]:
    folders = [Path(plugins.__file__).parent, *map(Path, conf.supybot.directories.plugins())]
    names = [file.parent.name for folder in folders for file in folder.glob("*/plugin.py")]
    return {name.lower() for name in (*names, *entry_points(group="limnoria.plugins").names)}
