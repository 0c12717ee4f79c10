"""Keeps requests that a stranger chose on the public internet. No setting or variable turns it off.

A name is resolved once, and only those answers are connected to. IP literals skip the resolver, so the address is
checked again where its socket is made.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

from aiohttp import AddrInfoType, TCPConnector
from aiohttp.abc import AbstractResolver, ResolveResult

from chinwag.infra.http.addresses import Address, is_public
from chinwag.infra.http.errors import Refused


class Guard(AbstractResolver):
    """A resolver and socket factory for aiohttp that refuses every address that is not public."""

    def __init__(self) -> None:
        # A test in the same process replaces these two, to have loopback play the internet.
        self.look_up: Callable[[str], Awaitable[Sequence[str]]] = self._ask_the_system
        self.allows: Callable[[Address], bool] = is_public
        # Not the loop's pool, which a stranger's slow name server could fill while models' hosts wait.
        self._threads = ThreadPoolExecutor(4, "chinwag-dns")

    def connector(self) -> TCPConnector:
        """Return a guarded connector. It keeps neither answers nor connections, so every request is checked afresh."""
        return TCPConnector(limit=0, resolver=self, socket_factory=self._socket, use_dns_cache=False, force_close=True)

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        """Return a name's addresses, or raise `Refused` if any one of them is not public."""
        answers = await self.look_up(host)
        if not answers:
            raise socket.gaierror(socket.EAI_NONAME, "No address")
        for answer in answers:
            self._check(answer)
        return [
            ResolveResult(
                hostname=host,
                host=answer,
                port=port,
                family=socket.AF_INET6 if ":" in answer else socket.AF_INET,
                proto=socket.IPPROTO_TCP,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for answer in answers
        ]

    async def close(self) -> None:
        """Stop the threads that look names up."""
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    def _socket(self, target: AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        self._check(str(address[0]))
        return socket.socket(family, kind, protocol)

    def _check(self, address: str) -> None:
        if not self.allows(ip_address(address)):
            raise Refused("That link leads to a private or reserved address, which I don't open.")

    async def _ask_the_system(self, host: str) -> list[str]:
        found = await asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
        )
        return [str(address[0]) for *_, address in found]
