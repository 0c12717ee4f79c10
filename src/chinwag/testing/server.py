"""A micro IRC server on loopback, with the IRCv3 features that the bot uses. It is no public server."""

import asyncio
import os
import ssl
from collections import deque
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Self

from irctokens import Line, tokenise

from chinwag.core.errors import ChinwagError
from chinwag.testing.members import Member
from chinwag.testing.protocol import CAPABILITIES, Network

_LONGEST_LINE, _LONGEST_TAGS = 512, 4096


async def _next_line(reader: asyncio.StreamReader) -> bytes:
    """Of a line past the reader's own limit, enough is kept to be refused as too long."""
    start = b""
    while True:
        try:
            return start + await reader.readuntil(b"\n")
        except asyncio.LimitOverrunError as error:
            start = await reader.readexactly(error.consumed)
        except asyncio.IncompleteReadError as error:
            return error.partial


class Server:
    """An IRC server on loopback. Use it as an asynchronous context manager.

    `passwords` are the accounts that SASL and OPER accept. `without` names capabilities and commands to lack. `name` is
    its NETWORK.
    """

    def __init__(
        self,
        port: int = 0,
        *,
        everyone_has_account: bool = False,
        passwords: Mapping[str, str] | None = None,
        without: Collection[str] = (),
        name: str = "Micro",
        tls: ssl.SSLContext | None = None,
        watch: Callable[[str], None] | None = None,
    ) -> None:
        self.port = port
        offered = {name: value for name, value in CAPABILITIES.items() if name not in without}
        self.network = Network(offered, dict(passwords or {}), everyone_has_account, name, lacks=set(without))
        # The latest lines that clients sent, each with its sender's hostmask as its source.
        self.received: deque[Line] = deque(maxlen=10_000)
        self._tls = tls
        self._watch = watch
        self._changed = asyncio.Event()

    @property
    def url(self) -> str:
        """The server's address, as `chinwag run --server` takes it."""
        return f"irc{'s' if self._tls else ''}://127.0.0.1:{self.port}"

    async def __aenter__(self) -> Self:
        try:
            self._listener = await asyncio.start_server(self._serve, "127.0.0.1", self.port, ssl=self._tls, backlog=512)
        except OSError as error:
            raise ChinwagError(f"Can't listen on port {self.port}: {os.strerror(error.errno or 0)}.") from None
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        for member in self.network.members:
            member.writer.transport.abort()
        await self.until(lambda: not self.network.members)

    def inject(self, nick: str, *lines: str) -> None:
        """Sends raw lines to a client, as if from this server."""
        for line in lines:
            self._member(nick).send_raw(line)

    def drop(self, nick: str) -> None:
        """Cut a client's connection without warning."""
        self._member(nick).writer.transport.abort()

    async def until(self, condition: Callable[[], object], timeout: float | None = 60) -> None:
        """Waits until something that a client does makes the condition true."""
        async with asyncio.timeout(timeout):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    async def until_joined(self, nick: str, channel: str) -> None:
        """Wait until that nick is in the channel."""
        await self.until(lambda: (room := self.network.room(channel)) and self.network.member(nick) in room.members)

    def _member(self, nick: str) -> Member:
        member = self.network.member(nick)
        if member:
            return member
        raise LookupError(f"{nick} is not connected")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        member = Member(writer)
        self.network.members.append(member)
        try:
            with suppress(OSError):
                while not writer.is_closing() and (raw := await _next_line(reader)):
                    self._read(member, raw)
                    self._changed.set()
        finally:
            self.network.leave(member, "Connection closed")
            self.network.members.remove(member)
            self._changed.set()

    def _read(self, member: Member, raw: bytes) -> None:
        tags, _, rest = raw.partition(b" ") if raw.startswith(b"@") else (b"", b"", raw)
        if len(rest) > _LONGEST_LINE or len(tags) > _LONGEST_TAGS:
            member.reply("417", "Input line was too long")
        elif raw.strip():
            try:
                line = tokenise(raw).with_source(member.mask)
            except (ValueError, IndexError):
                member.reply("421", "*", "Malformed line")
                return
            if self._watch:
                self._watch(f"{member.nick}: {ascii(raw.decode(errors='replace').strip())[1:-1]}")
            self.received.append(line)
            self.network.handle(member, line)
