"""What the adapter's classes may use of the `Bot` that holds them."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar

from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.host.protocol import Host
from chinwag.hosts.limnoria.network.traffic import NetworkTraffic
from chinwag.hosts.limnoria.patches.waker import Waker
from chinwag.infra.consent.channels import Channels

T = TypeVar("T")


class RunningBot(Host, Protocol):
    """The bot's networks, and the ways between Limnoria's thread and the engine's."""

    networks: dict[str, NetworkTraffic]
    # The names of our plugins that are loaded.
    plugins: set[str]
    waker: Waker

    @property
    def channels(self) -> Channels:
        """The channels' `ai` switches."""

    @property
    def is_running(self) -> bool:
        """Whether this bot's engine has not been stopped."""

    async def on_limnorias_thread(self, job: Callable[[], T]) -> T:
        """Run a job on Limnoria's thread, and return its result."""

    def take_back(self, deletion: Deletion) -> None:
        """Tell the engine that a message was redacted."""

    def note_reply(self, reply: ReplyId) -> None:
        """Tell the engine the id that a message of ours was given."""

    def stop_answering(self) -> Future[None]:
        """Cancel the requests in progress. The result is done once their askers' notices are on their way."""

    def resume_answering(self) -> None:
        """Undo `stop_answering`."""
