"""A bot on a server with a scripted model, and channels in which a test's people talk to it."""

import os
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from irctokens import Line

from chinwag.app.catalogue import SETTINGS, setting_named
from chinwag.core.secrets import SUFFIXES
from chinwag.core.text import without_controls
from chinwag.llm.providers import KEY_VARIABLES
from chinwag.testing.bot import LOOPBACK_SETTINGS, BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server

BOT, OWNER, PASSWORD = "chinwag", "boss", "test-only-password"
KEYS = {name: f"test-only-{name.lower()}" for name in KEY_VARIABLES}
_ADDRESS = re.compile(r"\b(?P<scheme>http|ws)s?://(?P<host>[\w.-]+)\S*")


def environment(**extra: str) -> dict[str, str]:
    """Return this process's environment, with made-up keys in place of any real secrets."""
    return {name: value for name, value in os.environ.items() if not name.endswith(SUFFIXES)} | KEYS | extra


def options(model: ScriptedModel, settings: Mapping[str, object] | None = None) -> list[str]:
    """Return the `--set` options for a bot that reaches nothing but that model, and doesn't pace itself.

    It loads the embedding model only if `settings` turn `recallByMeaning` on, and calls the model to note facts only
    if they turn `memoryEnabled` on. It serves no pages, unless they set `httpListen` to `FREE_PORT`.
    """
    nowhere = {
        name: value
        for name, value in addresses_under(f"{model.url}/nowhere").items()
        if name.removeprefix("plugins.LLM.") not in model.settings
    }
    no_downloads = {"assistantModel": "scripted", "recallByMeaning": False}
    values = {
        **nowhere,
        **model.settings,
        **no_downloads,
        "memoryEnabled": False,
        "httpListen": "",
        **LOOPBACK_SETTINGS,
        **(settings or {}),
    }
    return [f"--set={_full_name(name)}={value}" for name, value in values.items()]


def addresses_under(url: str) -> dict[str, str]:
    """Return each setting whose default holds an address, with `url/HOST` in that address's place."""
    loopback = rf"\g<scheme>{url.removeprefix('http')}/\g<host>"
    return {
        f"plugins.{setting.plugin}.{setting.name}": _ADDRESS.sub(loopback, default)
        for setting in SETTINGS
        if _ADDRESS.search(default := setting.show(setting.default))
    }


def _full_name(setting: str) -> str:
    return setting if "." in setting else f"plugins.LLM.{setting}"


@dataclass
class Stage:
    """A running bot, with its IRC server, its scripted model and its owner's client."""

    home: Path
    server: Server
    model: ScriptedModel
    bot: BotProcess
    owner: Client
    _stack: AsyncExitStack
    _launch: Callable[[], BotProcess]

    @classmethod
    @asynccontextmanager
    async def open(
        cls, home: Path, settings: Mapping[str, object] | None = None, without: Sequence[str] = ()
    ) -> AsyncIterator["Stage"]:
        """Start everything, and stop it when the block ends.

        `without` names the IRCv3 capabilities that the server should lack.
        """
        async with (
            Server(passwords={OWNER: PASSWORD}, without=without) as server,
            ScriptedModel() as model,
            Client(server.port, OWNER, password=PASSWORD) as owner,
            AsyncExitStack() as stack,
        ):
            given = [
                "--server",
                server.url,
                "--channel",
                "#stage",
                "--owner",
                OWNER,
                *options(model, settings),
            ]
            launch = partial(BotProcess.run, home, given, environment())
            bot = await stack.enter_async_context(launch())
            await bot.unless_it_ends(server.until_joined(BOT, "#stage"))
            yield cls(home, server, model, bot, owner, stack, launch)

    async def restart(self) -> None:
        """Stops the bot, if it is running, and starts another in the same home. It returns without waiting for that."""
        await self.bot.stop()
        await self.server.until(lambda: not self.server.network.member(BOT))
        self.bot = await self._stack.enter_async_context(self._launch())

    async def command(self, text: str) -> str:
        """Runs a command as the owner, in private, and returns the reply."""
        return " ".join(await private(self.owner, f"@{text}"))

    @asynccontextmanager
    async def channel(self, name: str) -> AsyncIterator["Channel"]:
        """Open a channel with the bot and its owner in it.

        Its people leave, and its changes to global settings are undone, when it closes.
        """
        async with AsyncExitStack() as stack:
            await self.owner.join(name)
            await self.command(f"admin join {name}")
            await self.server.until_joined(BOT, name)
            stack.push_async_callback(self.command, f"channel part {name}")
            self.server.received.clear()
            yield Channel(self, name, stack)


async def private(client: Client, text: str) -> list[str]:
    """Says it to the bot in private, and returns the lines of the answer."""
    client.received.clear()
    client.say(BOT, text)
    await client.settle(BOT)
    lines = [line.params[1] for line in client.received if _is_speech(line, client.nick)]
    return [without_controls(line) for line in lines if not line.startswith("\x01SETTLE")]


def _is_speech(line: Line, target: str) -> bool:
    return line.command in ("PRIVMSG", "NOTICE") and line.hostmask.nickname == BOT and line.params[0] == target


@dataclass
class Channel:
    """A channel in which a test's people talk to the bot."""

    stage: Stage
    name: str
    _stack: AsyncExitStack
    _people: dict[str, Client] = field(default_factory=dict)

    @property
    def sent(self) -> list[Line]:
        """Every line that the bot has sent since the channel opened, to any target."""
        return [line for line in self.stage.server.received if line.hostmask.nickname == BOT]

    @property
    def heard(self) -> list[str]:
        """What the bot has said here."""
        return [line.params[1] for line in self.sent if _is_speech(line, self.name)]

    async def person(self, nick: str, *, account: bool = False) -> Client:
        """Return that member's client, which joins if need be.

        Each channel's people have a `user@host` of their own.
        """
        if nick == OWNER:
            return self.stage.owner
        if nick not in self._people:
            self.stage.server.network.passwords[nick] = PASSWORD
            user = f"u{next(self.stage.server.network.ids)}"
            client = Client(self.stage.server.port, nick, user=user, password=PASSWORD if account else "")
            self._people[nick] = await self._stack.enter_async_context(client)
            await client.join(self.name)
        return self._people[nick]

    async def say(self, nick: str, text: str, tags: dict[str, str] | None = None) -> list[str]:
        """Says it, waits until the bot is done, and returns what the bot said here meanwhile."""
        client, before = await self.person(nick), len(self.heard)
        client.say(self.name, text, tags)
        await client.settle(BOT)
        return self.heard[before:]

    async def whisper(self, nick: str, text: str) -> list[str]:
        """Have that person say it to the bot in private, and return the lines of the answer."""
        return await private(await self.person(nick), text)

    async def use(self, nick: str, tool: str, /, **arguments: Any) -> Any:
        """Has the model call a tool for that person, and returns what the model was then told, if anything."""
        model = self.stage.model
        model.will_call(tool, **arguments)
        await self.say(nick, f"{BOT}: please use {tool}")
        return model.requests[-1].results[-1] if model.requests[-1].results else None

    async def inject(self, *lines: str) -> None:
        """Sends the bot raw lines from the server, and waits until it is done."""
        self.stage.server.inject(BOT, *lines)
        await self.stage.owner.settle(BOT)

    async def set(self, **settings: object) -> None:
        """Changes channel settings here: those of the plugin LLM, or else of Chat."""
        for name, value in settings.items():
            plugin = "Chat" if setting_named(f"plugins.Chat.{name}") else "LLM"
            await self._configure(f"channel {self.name} plugins.{plugin}.{name}", value)

    async def set_globally(self, name: str, value: object) -> None:
        """Change a global setting until the channel closes."""
        name = _full_name(name)
        old = (await self.stage.command(f"config {name}")).removeprefix("Global: ").split(";")[0]
        self._stack.push_async_callback(self._configure, name, old.strip())
        await self._configure(name, value)

    async def _configure(self, name: str, value: object) -> None:
        quoted = str(value).replace("\\", "\\\\").replace('"', '\\"') or "''"
        reply = await self.stage.command(f'config {name} "{quoted}"')
        if "succeeded" not in reply:
            raise ValueError(f"{name}: {reply}")
