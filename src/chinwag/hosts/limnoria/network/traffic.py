"""One network's traffic. Everything here runs on Limnoria's thread."""

from collections.abc import Callable
from typing import Any

from supybot import callbacks

from chinwag.app.router import ForHost, Request, Router, Work
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line, Place
from chinwag.hosts.limnoria.access import rights
from chinwag.hosts.limnoria.access.logins import Logins
from chinwag.hosts.limnoria.adapter.surroundings import LimnoriaSurroundings
from chinwag.hosts.limnoria.network.channel_entry import Forwards, JoinRetries
from chinwag.hosts.limnoria.network.reader import Reader, whole_message
from chinwag.hosts.limnoria.network.realname import Realname
from chinwag.hosts.limnoria.network.supervision import Supervision
from chinwag.hosts.limnoria.patches.departed_users import DepartedUsers
from chinwag.hosts.limnoria.patches.tool_joins import JoinGuard
from chinwag.hosts.limnoria.sending.queue import PacedQueue
from chinwag.hosts.limnoria.sending.writer import Writer
from chinwag.infra.consent.optouts import OptOuts
from chinwag.text.conversation import relays
from chinwag.text.conversation.follow_ups import FollowUps

_FULL_WIDTH = str.maketrans("[]", "［］")


class Network:
    def __init__(
        self,
        irc: Any,
        host: Host,
        follow_ups: FollowUps,
        people: OptOuts,
        later: Callable[[float, Callable[[], None]], None],
        on_supervisor: Callable[[Place], None],
    ) -> None:
        self.irc = irc
        self.queue = PacedQueue(irc, host, later)
        self.reader = Reader(irc, host, people)
        self.writer = Writer(irc, self.queue)
        self.supervision = Supervision(irc, host, self.reader.place, on_supervisor)
        self.realname = Realname(irc, host)
        self._joins = JoinGuard(irc, host)
        self._join_retries = JoinRetries(irc, later)
        self._forwards = Forwards(irc)
        self._logins = Logins(irc, self.reader.account)
        self._departed_users = DepartedUsers(irc)
        self._router = Router(host, follow_ups, people.add_at_once)
        self._people = people
        self._settings = host

    def close(self) -> None:
        self._logins.close()
        self.queue.uninstall()
        self._joins.uninstall()

    def review(self) -> None:
        """For when settings or users may have changed."""
        self.supervision.review()
        self.realname.review()

    def admits(self, message: Any) -> bool:
        """Whether a message may go on to the plugins. Every message passes here first."""
        self._logins.watch(message)
        self._join_retries.watch(message)
        return self._forwards.admits(message)

    def claim(self, message: Any) -> Work | None:
        """Decides what Limnoria may run of a message, and returns what it holds for us."""
        self.reader.watch(message)
        self.writer.watch(message)
        self._departed_users.watch(message)
        self.supervision.watch(message)
        if message.command in ("376", "422"):
            self.realname.review()
        if not (whole := whole_message(self.irc, message)):
            return None
        # Limnoria reads this tag instead of deciding for itself. Set first, it also holds if we fail.
        tagged = message if message.command == "PRIVMSG" else message.tagged("batch").messages[0]
        tagged.tag("addressed", "")
        line = self.reader.read(*whole)
        if line is None:
            return None
        ignored = rights.is_ignored(line)
        line = relays.unwrapped(line, self._settings)
        self._people.notice(line)
        around = LimnoriaSurroundings(self.irc, self.reader, line)
        if ignored:
            return self._router.route_ignored(line, around)
        route = self._router.route(line, around)
        if isinstance(route, ForHost):
            if line.person.userhost:  # Limnoria would take any other prefix for a user's name.
                tagged.tag("addressed", _for_tokenizer(route.text.partition("\n")[0]))
            return None
        if isinstance(route, Request):
            # `more` now means the rest of our answer, not of an earlier command's.
            callbacks.NestedCommandsIrcProxy._mores.pop(line.person.userhost, None)
        return route

    def sees(self, line: Line, channel: str) -> bool:
        state = self.irc.state.channels.get(channel)
        return state is not None and line.person.nick in state.users


def _for_tokenizer(text: str) -> str:
    depth = 0
    for character in text:
        depth += (character == "[") - (character == "]")
        if depth < 0:
            break
    return text.translate(_FULL_WIDTH) if depth else text
