"""What the command line may say about a bot. Importing this does not import Limnoria."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from chinwag.core.errors import ChinwagError


class WrongOption(ChinwagError):
    pass


class WrongConfiguration(ChinwagError):
    """Starting again would fail in the same way. The exit status is 2, on which the systemd unit does not restart."""


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, text: str) -> "Server":
        try:
            url = urlsplit(text if "://" in text else f"ircs://{text}")
            if url.scheme not in ("irc", "ircs") or not url.hostname or url.username or url.path.strip("/"):
                raise ValueError
            # A port with no scheme means what it does everywhere else.
            tls = url.scheme == "ircs" and ("://" in text or url.port != 6667)
            return cls(url.hostname, url.port or (6697 if tls else 6667), tls)
        except ValueError:
            raise WrongOption("--server takes ircs://HOST[:PORT], or irc://HOST[:PORT] without TLS.") from None

    @property
    def network(self) -> str:
        """The whole host, so that two networks' accounts are never taken for the same."""
        return re.sub(r"[^a-z0-9]+", "-", self.host).strip("-")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Options:
    server: Server | None = None
    network: str | None = None
    nick: str | None = None
    # Each is a name, or a name and its key.
    channels: tuple[str, ...] = ()
    owner: str | None = None
    # Registry names without `supybot.`, with their values.
    settings: tuple[tuple[str, str], ...] = ()

    @property
    def named_network(self) -> str:
        """The network that `--server` is about, or "" without that option."""
        return (self.network or self.server.network) if self.server else ""
