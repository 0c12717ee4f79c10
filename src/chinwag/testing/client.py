"""A micro IRC client."""

import asyncio
import base64
import itertools
import ssl
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from irctokens import Line, build, tokenise

from chinwag.core.host.piece import Piece
from chinwag.testing.protocol import MOST_BATCH_LINES, MULTILINE
from chinwag.text.reply.split import Layout, page

WANTED = {"account-tag", "batch", "message-tags", "sasl", "server-time", MULTILINE}
_LAYOUT = Layout(400, MOST_BATCH_LINES, (), lambda _: " [cut]")
_NO_SUCH_COMMAND = ("421", "451")
_tokens = itertools.count()


class Client:
    """An IRC client for a server on loopback.

    Use it as an asynchronous context manager. With a `password`, it logs in to its nick's account.
    """

    def __init__(
        self, port: int, nick: str, *, user: str = "", password: str = "", tls: ssl.SSLContext | None = None
    ) -> None:
        self.nick = nick
        # The latest lines from the server.
        self.received: deque[Line] = deque(maxlen=10_000)
        self.on_line: Callable[[Line], object] = lambda _: None
        self._port, self._user, self._password, self._tls = port, user or nick, password, tls
        self._offered: set[str] = set()
        self._waiting: dict[asyncio.Future[Line], Callable[[Line], object]] = {}

    async def __aenter__(self) -> Self:
        await self._connect("127.0.0.1")
        await self._register()
        return self

    async def _connect(self, host: str) -> None:
        reader, self._writer = await asyncio.open_connection(host, self._port, ssl=self._tls)
        self._reading = asyncio.create_task(self._read(reader))

    async def _register(self) -> None:
        self.send("CAP", "LS", "302")
        await self.expect(
            lambda line: line.command in _NO_SUCH_COMMAND or (line.command == "CAP" and line.params[2] != "*")
        )
        self.send("NICK", self.nick)
        self.send("USER", "".join(filter(str.isalnum, self._user)), "0", "*", self.nick)
        if wanted := WANTED & self._offered:
            self.send("CAP", "REQ", " ".join(wanted))
        if self._password:
            self.send("AUTHENTICATE", "PLAIN")
            await self.expect(lambda line: line.command == "AUTHENTICATE")
            self.send("AUTHENTICATE", base64.b64encode(f"\0{self.nick}\0{self._password}".encode()).decode())
            await self.expect(lambda line: line.command == "903")
        self.send("CAP", "END")
        await self.expect(lambda line: line.command in ("376", "422"))

    async def __aexit__(self, *_: object) -> None:
        with suppress(OSError):
            self.send("QUIT")
            await asyncio.wait([self._reading], timeout=5)
        self._reading.cancel()
        self._writer.close()

    def send(self, command: str, *params: str, tags: dict[str, str] | None = None) -> None:
        """Send one IRC line."""
        self._writer.write(build(command, list(params), tags=tags).format().encode() + b"\r\n")

    def say(self, target: str, text: str, tags: dict[str, str] | None = None) -> None:
        """Say something to a channel or a nick. Text that is long or has line breaks goes as a multiline batch."""
        pieces, _ = page([Piece(line) for line in text.split("\n")], _LAYOUT)
        if len(pieces) == 1:
            self.send("PRIVMSG", target, text, tags=tags)
            return
        self.send("BATCH", "+text", MULTILINE, target, tags=tags)
        for piece in pieces:
            joined = {f"{MULTILINE}-concat": ""} if piece.continues else {}
            self.send("PRIVMSG", target, piece.text, tags={"batch": "text", **joined})
        self.send("BATCH", "-text")

    async def expect(self, wanted: Callable[[Line], object], timeout: float | None = 60) -> Line:
        """Wait for the next line that is wanted, and return it. Lines that came before this was called don't count."""
        found: asyncio.Future[Line] = asyncio.get_running_loop().create_future()
        self._waiting[found] = wanted
        try:
            async with asyncio.timeout(timeout):
                return await found
        finally:
            del self._waiting[found]

    async def join(self, channel: str) -> None:
        """Join a channel, and wait until the server has dealt with that."""
        self.send("JOIN", channel)
        await self.sync()

    async def sync(self) -> None:
        """Waits until the server has read all that we sent, and we have read all that it sent before."""
        token = f"sync{next(_tokens)}"
        self.send("PING", token)
        await self.expect(lambda line: line.command == "PONG" and line.params[-1] == token)

    async def settle(self, bot: str = "chinwag", timeout: float | None = 60) -> None:
        """Waits until a bot started by `BotProcess` has dealt with every line so far, even by silence."""
        token = f"\x01SETTLE {next(_tokens)}\x01"
        self.send("PRIVMSG", bot, token)
        await self.expect(lambda line: line.command == "NOTICE" and line.params[-1] == token, timeout)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with suppress(OSError):
            while raw := await reader.readline():
                if raw.strip():
                    self._hear(tokenise(raw))

    def _hear(self, line: Line) -> None:
        self.received.append(line)
        if line.command == "PING":
            self.send("PONG", *line.params)
        elif line.command == "CAP" and line.params[1] == "LS":
            self._offered |= {offer.partition("=")[0] for offer in line.params[-1].split()}
        elif line.command == "NICK" and line.hostmask.nickname == self.nick:
            self.nick = line.params[0]
        self.on_line(line)
        for found, wanted in self._waiting.items():
            if not found.done() and wanted(line):
                found.set_result(line)
