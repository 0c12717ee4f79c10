"""ngIRCd, and InspIRCd with Anope: each in a temporary folder and on loopback, with a plain port and one for TLS."""

import asyncio
import os
import pwd
import signal
import socket
import string
import tempfile
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import trustme

from chinwag.testing.client import Client
from chinwag.testing.stage import PASSWORD

# Under root, InspIRCd refuses to start and Anope pauses.
_NOBODY = pwd.getpwnam("nobody")
_USER = {"user": _NOBODY.pw_uid, "group": _NOBODY.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}


async def until(condition):
    """For what gives no signal, such as a line in a server's log."""
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.05)


class Daemon:
    has_accounts = False

    def __init__(self, folder, find, ports):
        self.folder, self._find, self._processes = folder, find, {}
        self.port, self.tls_port, self._link_port = ports
        self.url, self.authority = f"ircs://127.0.0.1:{self.tls_port}", folder / "authority.pem"
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        self._write(self.authority.name, authority.cert_pem.bytes().decode())
        self._write("certificate.pem", issued.cert_chain_pems[0].bytes().decode())
        self._write("key.pem", issued.private_key_pem.bytes().decode())

    @classmethod
    @asynccontextmanager
    async def running(cls, find):
        """`find` gives a program's path."""
        with ExitStack() as stack:
            # Not pytest's folder, which no other user can enter.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chinwag-ircd-")))
            if _USER:
                os.chown(folder, _NOBODY.pw_uid, _NOBODY.pw_gid)
            daemon = cls(folder, find, [_hold_port(stack) for _ in range(3)])
            try:
                await daemon.start()
                yield daemon
            finally:
                for name in list(daemon._processes):
                    await daemon._end(name, signal.SIGKILL)

    @property
    def logs(self):
        return "".join(file.read_text(errors="replace") for file in sorted(self.folder.glob("*.log*")))

    async def stop(self):
        await self._end(self.name, signal.SIGTERM)

    def _write(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o644)

    async def _launch(self, name, *options):
        template = string.Template(Path(__file__).with_name(f"{name}.conf").read_text())
        ports = {"port": self.port, "tls_port": self.tls_port, "link_port": self._link_port}
        self._write(f"{name}.conf", template.substitute(ports, folder=self.folder, password=PASSWORD))
        with (self.folder / f"{name}-output.log").open("a") as log:
            self._processes[name] = await asyncio.create_subprocess_exec(
                self._find(name),
                *options,
                cwd=self.folder,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **_USER,
            )

    async def _end(self, name, how):
        if (process := self._processes.pop(name, None)) and process.returncode is None:
            process.send_signal(how)
            await process.wait()

    async def _until(self, condition):
        await until(lambda: condition() or any(one.returncode is not None for one in self._processes.values()))
        assert condition(), self.logs

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Ngircd(Daemon):
    name = "ngircd"

    async def start(self):
        await self._launch("ngircd", "--nodaemon", "--config", self.folder / "ngircd.conf")
        await self._until(self._listens)


class Inspircd(Daemon):
    name, has_accounts = "inspircd", True

    async def start(self):
        """Anope outlasts `stop`, and links again."""
        links = self._links()
        await self._launch("inspircd", "--nofork", "--nopid", "--config", self.folder / "inspircd.conf")
        await self._until(self._listens)
        if "anope" not in self._processes:
            folders = (f"--{kind}dir={self.folder}" for kind in ("conf", "db", "log"))
            await self._launch("anope", "--nofork", "--config=anope.conf", "--modulesdir=/usr/lib/anope", *folders)
        await self._until(lambda: self._links() > links)

    def _links(self):
        return self.logs.count("Received end of netburst")

    @staticmethod
    async def register(client: Client):
        """Makes an account of the client's nick, and logs it in."""
        client.say("NickServ", f"REGISTER {PASSWORD}")
        await client.expect(lambda line: line.command == "900")


def _hold_port(stack):
    """On Linux, a server can listen on a port that is bound like this, and no other test is given it meanwhile."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]
