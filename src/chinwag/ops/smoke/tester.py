"""The micro client, on a network that may refuse it. Every way of failing is a `ChinwagError` that says which."""

import asyncio
import hashlib
import os
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from irctokens import Line, build

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line, without_controls
from chinwag.ops.smoke.plan import PASSWORD_VARIABLE, Channel, Network, Tls
from chinwag.testing.client import Client

# Numerics from 400 up that are no refusal: no MOTD, and the answers to a CAP that the server doesn't know.
_HARMLESS = ("421", "422", "451")
_LOGIN_REFUSED = ("902", "904", "905", "906")
_ADVICE = {"432": " Give --nick.", "433": " Give --nick."} | dict.fromkeys(
    _LOGIN_REFUSED, f" Check --nick and {PASSWORD_VARIABLE}."
)
_RANKS = "~&@%+"


class Tester(Client):
    """`watch` is shown each raw line, without passwords and channel keys."""

    def __init__(
        self, network: Network, nick: str, password: str, patience: float, watch: Callable[[str], None] | None
    ) -> None:
        super().__init__(0, nick, password=password, tls=_context(network.tls) if network.tls else None)
        self._network, self._patience, self._watch = network, patience, watch
        self._doing = "Registering"
        self._fault: ChinwagError | None = None

    async def __aenter__(self) -> Self:
        await self._connect_to_any()
        try:
            if self._network.password:
                self.send("PASS", self._network.password)
            async with asyncio.timeout(self._patience):
                await self._register()
        except BaseException as error:
            self._writer.transport.abort()
            if isinstance(error, TimeoutError):
                raise self._failure(f"no answer in {self._patience:g} s.") from None
            raise
        return self

    async def enter(self, channel: Channel) -> set[str]:
        """Joins, and returns the nicks that are there."""
        self._doing = f"Joining {channel.name}"
        self.received.clear()
        self.send("JOIN", channel.name, *filter(None, [channel.key]))
        try:
            await self.expect(lambda line: line.command == "366", self._patience)
        except TimeoutError:
            raise self._failure(f"no answer in {self._patience:g} s.") from None
        self._doing = f"Sending to {channel.name}"
        lists = (line.params[-1] for line in self.received if line.command == "353")
        return {nick.lstrip(_RANKS) for nicks in lists for nick in nicks.split()}

    def check(self) -> None:
        if self._fault:
            raise self._fault

    async def expect(self, wanted: Callable[[Line], object], timeout: float | None = None) -> Line:
        self.check()
        return await super().expect(wanted, timeout)

    def send(self, command: str, *params: str, tags: dict[str, str] | None = None) -> None:
        if params == ("PLAIN",) and "sasl" not in self._offered:
            raise self._failure(f"it doesn't offer SASL. Unset {PASSWORD_VARIABLE}.")
        secret = command == "PASS" or (command == "AUTHENTICATE" and params != ("PLAIN",))
        self._show(">>", build(command, ["[redacted]"] if secret else list(params)))
        super().send(command, *params, tags=tags)

    async def _connect_to_any(self) -> None:
        causes = []
        for host, port in self._network.servers:
            self._port = port
            try:
                async with asyncio.timeout(self._patience):
                    await self._connect(host)
                self._check_fingerprint()
                return
            except (OSError, UnicodeError) as error:
                causes.append(f"{host}:{port}: {_cause(error)}")
        raise ChinwagError(f"Can't connect to {self._network.name}. {'; '.join(causes)}.")

    def _check_fingerprint(self) -> None:
        if (tls := self._network.tls) and tls.fingerprints:
            certificate = self._writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
            real = {hashlib.new(name, certificate).hexdigest() for name in ("md5", "sha1", "sha256", "sha512")}
            if real.isdisjoint(fingerprint.replace(":", "").lower() for fingerprint in tls.fingerprints):
                self._writer.transport.abort()
                raise OSError("its certificate is not among ssl.serverFingerprints")

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            await super()._read(reader)
            self._fail("the server closed the connection.")
        except (ValueError, IndexError):
            self._fail("the server sent something that isn't IRC.")

    def _hear(self, line: Line) -> None:
        self._show("<<", line)
        command, words = line.command, one_line(" ".join(line.params[-1:]), 200).rstrip(".")
        if command == "ERROR" or command in _LOGIN_REFUSED or (command[0] in "45" and command not in _HARMLESS):
            self._fail(f"{words} ({command}).{_ADVICE.get(command, '')}")
        elif command == "KICK" and line.params[1] == self.nick:
            self._fail(f"{self.nick} was kicked: {words}.")
        elif command == "001":
            self.nick = line.params[0]  # A server may shorten it.
        super()._hear(line)

    def _failure(self, cause: str) -> ChinwagError:
        return ChinwagError(f"{self._doing} failed on {self._network.name}: {cause}")

    def _fail(self, cause: str) -> None:
        self._fault = self._fault or self._failure(cause)
        for found in self._waiting:
            with suppress(asyncio.InvalidStateError):
                found.set_exception(self._fault)

    def _show(self, arrow: str, line: Line) -> None:
        if self._watch:
            keys = {channel.key for channel in self._network.channels if channel.key}
            shown = ["[redacted]" if param in keys else param for param in line.params]
            head = [f":{line.source}"] * bool(line.source) + [line.command, *shown[:-1]]
            self._watch(without_controls(" ".join([arrow, *head, *(f":{last}" for last in shown[-1:])])))


def _context(tls: Tls) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=tls.authority or None)
    except OSError as error:
        raise ChinwagError(f"Can't read {tls.authority} (ssl.authorityCertificate): {_cause(error)}.") from None
    if tls.fingerprints or not (tls.verify or tls.authority):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _cause(error: Exception) -> str:
    match error:
        case TimeoutError():
            return "no answer"
        case ssl.SSLCertVerificationError():
            return f"its certificate is not valid ({error.verify_message})"
        case ssl.SSLError():
            return f"TLS failed ({error.reason})"
        case OSError(errno=int(number)) if number > 0:
            return os.strerror(number)
    return str(error) or "it hung up"
