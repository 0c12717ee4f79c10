"""Takes the place of a network's send queue, so that Limnoria's lines and ours share one bucket.

A line is judged when its turn comes, not when it is queued. A private one goes only to the person whom it is for
(`recipients.py`); if that takes a WHOIS, the query goes in the line's turn and the line as soon as it is answered.
Replies outlast a disconnect, and wait for the rejoin while they are fresh. Whatever is dropped is logged.
"""

import select
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import astuple, replace
from typing import Any

from supybot import irclib, ircmsgs, world

from chinwag.core.host.protocol import Host
from chinwag.core.line import Person, Place
from chinwag.core.logs import log
from chinwag.core.text import plural
from chinwag.hosts.limnoria.patches import send_queues
from chinwag.hosts.limnoria.sending.outgoing import TO_A_TARGET, Outgoing
from chinwag.hosts.limnoria.sending.recipients import Holder, Recipient, Recipients
from chinwag.infra.consent import policy
from chinwag.text.reply.pacing import Pace, Pacer, Priority, Verdict

# The tag of a query whose answer somebody is waiting for, which makes it no chore.
AWAITED = "chinwag-awaited"
# Seconds for which a reply waits for a connection, a rejoin or the answer to a WHOIS.
FRESH_SECONDS = 300
CUT_SHORT = "I was stopped before I could finish answering. Please ask again."
_CANNOT_WAIT = ("PING", "PONG", "QUIT", "NICK", "KICK", "REMOVE")
_MODE_QUERIES = ((), ("+b",))
_BACKGROUND_QUERIES = ("ISON", "MONITOR", "WHOIS")
# The attribute of the `Irc` in which private lines wait for our successor, as plain values that outlast a reload.
_LEFT_OVER = "chinwag_private_lines"
# Seconds: before a WHOIS is sent again, and between looks at lines that wait for something else than their turn.
_WHOIS_PATIENCE, _LOOK_EVERY = 10, 1
# Seconds for which a private line waits for unread messages, one of which may be the asker's NICK or QUIT.
_TO_CATCH_UP = 1
_NOTICES_BEFORE_QUIT = 3
_NAMES_IN_A_NOTICE = 10


class PacedQueue(irclib.IrcMsgQueue):  # type: ignore[misc]
    """Limnoria sees it as always empty: what is due moves straight to the unthrottled `fastqueue`."""

    def __init__(self, irc: Any, host: Host, later: Callable[[float, Callable[[], None]], None]) -> None:
        """`later` runs a job on Limnoria's thread after so many seconds."""
        self._irc = irc
        self._host = host
        self._later = later
        self._alarm: float | None = None
        # Threaded plugins queue their replies from their own threads.
        self._lock = threading.RLock()
        self._pacer: Pacer[Outgoing] = Pacer()
        self._recipients = Recipients(irc)
        # By target: a line that has had its turn and waits for the answer to a WHOIS, and when that was sent.
        self._checking: dict[str, tuple[Outgoing, float]] = {}
        # Replies that were sent after the server last showed a sign of life.
        self._unconfirmed: deque[Outgoing] = deque(maxlen=100)
        self._echoes = False
        # Whether a private line waits only for the server's messages to be read.
        self._catching_up = False
        self._holds_stored_lines = False
        # The channels that the bot has been in since it connected.
        self._joined = {self._recipients.fold(name) for name in irc.state.channels}
        super().__init__()
        self._stock = irc.queue
        self._patches = ExitStack()
        self._patches.enter_context(send_queues.taken_over(irc, self, self._send_promptly))
        while message := self._stock.dequeue():
            self.enqueue(message)
        for message, person, since, queued_at in vars(irc).pop(_LEFT_OVER, ()):
            recipient = Recipient(Person(*person), since, lost_track=True)
            nick = recipient.person.nick
            self.add(Outgoing([message], nick, asker=nick, recipient=recipient, queued_at=queued_at, held_over=True))

    def uninstall(self) -> None:
        """Give Limnoria its own queues back, with the lines that wait. After a reload, our successor takes them.

        Limnoria would send a private line to whoever holds the nick, so those are kept for a successor alone.
        """
        irc = self._irc
        with self._lock:
            self._patches.close()
            waiting = self._remove(lambda _: True)
            if world.dying or not self._connected:
                self._drop(waiting, "the bot has stopped")
                return
            left_over = []
            for entry in waiting:
                if entry.receipt:
                    entry.receipt.settle(False)
                elif entry.recipient is None:
                    self._stock.enqueue(self._opening(entry))
                elif self._holder(entry, time.monotonic()) is Holder.NOT_RECIPIENT:
                    self._drop([entry], "the asker no longer holds the nick")
                else:
                    known = astuple(entry.recipient.person), entry.recipient.since, entry.queued_at
                    left_over += [(line.messages[0], *known) for line in entry.as_plain_lines()]
            if left_over:
                log.info("Keeping %s until the plugin is loaded again.", plural(len(left_over), "private line"))
                setattr(irc, _LEFT_OVER, left_over)

    @property
    def pace(self) -> Pace:
        """The network's present pace."""
        return policy.pace(self._host, self._irc.network)

    @property
    def waiting(self) -> bool:
        """Whether anything is still to be sent, other than what waits for a connection or a rejoin."""
        with self._lock:
            return self._catching_up or bool(self._checking) or self._pacer.next_due(self.pace) is not None

    @property
    def has_replies(self) -> bool:
        """As `waiting`, but chores don't count."""
        with self._lock:
            return self._catching_up or bool(self._checking) or self._pacer.has_replies

    def lines_ahead(self, target: str, answer_lines: int) -> float:
        """Return how many lines would go before a model's answer of that length to that target had ended."""
        with self._lock:
            return self._pacer.lines_ahead(self._recipients.fold(target), answer_lines)

    # Lines coming in

    def enqueue(self, message: Any) -> bool:
        """Queue a message from `Irc.queueMsg` or `Irc.queueBatch`."""
        command = message.command.upper()
        if command in _CANNOT_WAIT:
            self._send_promptly(message)
            return True
        with self._lock:
            entry = self._entry_for(message)
            if command == "BATCH" and self._strict:  # Another plugin's, whose lines would all go at once.
                accepted = [self.add(line) for line in entry.as_plain_lines()]
                return all(accepted)
            return self.add(entry)

    def add(self, entry: Outgoing) -> bool:
        """Queue an entry. Return False if it was dropped instead."""
        with self._lock:
            if self._irc.zombie:
                self._drop([entry], "the bot has left the network")
                return False
            if entry.place and not self._connected:
                self._hold_over([entry])
                accepted = entry.receipt is None
            else:
                accepted = self._append(entry)
            self._release()
            return accepted

    def send_if_spare(self, entry: Outgoing) -> bool:
        """Send a line that nobody needs, if that delays no other and takes no WHOIS. Return whether it went."""
        with self._lock:
            now, pace = time.monotonic(), self.pace
            if self._strict or not self._connected or not self._pacer.has_spare(pace, now):
                return False
            if not self._is_present(entry) or self._holder(entry, now) is not Holder.RECIPIENT:
                return False
            self._pacer.spend(1, pace, now)
            self._emit(entry)
            return True

    def _send_promptly(self, message: Any) -> None:
        """Send a message at once and count it, unless it is so costly that the server might throw us out."""
        with self._lock:
            pace = self.pace
            if message.command.upper() == "QUIT":
                self._say_goodbye()
            if not self._irc.afterConnect:  # Servers don't count the registration.
                self._irc.fastqueue.append(message)
            elif pace.cost(message.command) > 1:
                self.add(Outgoing([message], priority=Priority.URGENT))
            else:
                self._pacer.spend(1, pace, time.monotonic())
                self._irc.fastqueue.append(message)

    def _entry_for(self, message: Any) -> Outgoing:
        command, args = message.command.upper(), message.args
        if command == "BATCH":
            entry = Outgoing(self._irc._queued_batches.pop(args[0][1:]), args[-1])
        elif command in TO_A_TARGET:
            entry = Outgoing([message], args[0])
        elif message.tagged(AWAITED):
            return Outgoing([message])
        elif command == "WHO" or (command == "MODE" and args[1:] in _MODE_QUERIES):
            return Outgoing([message], priority=Priority.CHORE)
        else:
            return Outgoing([message], priority=Priority.LOW if command in _BACKGROUND_QUERIES else Priority.NORMAL)
        asked = next((line.tagged("inReplyTo") for line in entry.lines), None)
        if asked and asked.nick:
            entry.asker = asked.nick
            if self._recipients.fold(entry.target) == self._recipients.fold(asked.nick):
                entry.recipient = self._recipients.sender_of(asked)
        return entry

    def _append(self, entry: Outgoing) -> bool:
        if self._pacer.add(self._lane(entry), entry, self._cost(entry), entry.priority):
            return True
        self._drop([entry], "too many lines are waiting to be sent")
        return False

    # Events

    def watch(self, message: Any) -> None:
        """Take note of a message from the server, which may be what a line was waiting for."""
        if message.tagged("emulatedEcho") or self._is_history(message):
            return
        with self._lock:
            now, command = time.monotonic(), message.command
            self._recipients.watch(message)
            if command != "ERROR":
                self._unconfirmed.clear()
            if command == "JOIN" and message.nick == self._irc.nick:
                self._joined.add(self._recipients.fold(message.args[0]))
            elif command in ("318", "366", "376", "401", "422"):  # The end of a WHOIS, a join or the welcome.
                self._release(now)

    def reset(self) -> None:
        """Keep the replies for the next connection. Limnoria calls this when one has ended."""
        super().reset()
        with self._lock:
            unconfirmed, waiting = list(self._unconfirmed), self._remove(lambda _: True)
            self._unconfirmed.clear()
            if unconfirmed and not self._echoes:
                # This server doesn't say what it has taken, so they may well have arrived.
                targets = ", ".join(sorted({entry.target for entry in unconfirmed}))
                log.info("The last lines to %s may have been lost with the connection.", targets)
                unconfirmed = []
            self._pacer = Pacer()
            if not self._irc.afterConnect:
                self._joined.clear()
            self._hold_over([*unconfirmed, *waiting])
            if unconfirmed or waiting:
                self._later(_LOOK_EVERY, self._ring)

    def drop_model_lines(self, place: Place) -> None:
        """Drop the lines that a channel's `ai off` withdraws."""

        def is_withdrawn(entry: Outgoing) -> bool:
            here = entry.place is not None and place.fold(entry.place.channel) == place.fold(place.channel)
            return here and entry.needs_ai

        with self._lock:
            self._drop(self._remove(is_withdrawn), "AI was turned off")

    def hold_stored_lines(self, held: bool) -> None:
        """Stop sending stored lines that have not begun to leave, or start again. They stay in the database."""
        with self._lock:
            self._holds_stored_lines = held
            self._drop(self._remove(self._is_held), "the bot is stopping")

    def finish_within(self, seconds: float) -> None:
        """If the queue can't be emptied in that time, drop its lines and tell their askers instead."""
        with self._lock:
            if self._pacer.seconds_to_empty(self.pace, time.monotonic()) > seconds:
                for notice in self._cut_short():
                    self._append(notice)
                self._release()

    def _say_goodbye(self) -> None:
        """Tell a few of those whose replies a QUIT overtakes. There is no time left for a WHOIS or for pacing."""
        now = time.monotonic()
        notices = [one for one in self._cut_short() if self._holder(one, now) is Holder.RECIPIENT]
        for notice in notices[:_NOTICES_BEFORE_QUIT]:
            self._emit(notice)

    def _cut_short(self) -> list[Outgoing]:
        """Drop every line but stored ones, and return one notice for each target at which somebody was waiting."""
        dropped = self._remove(lambda entry: bool(entry.target) and not entry.receipt)
        self._drop(dropped, "the bot is stopping")
        replies: dict[str, list[Outgoing]] = {}
        for entry in dropped:
            if entry.asker and self._is_present(entry):
                replies.setdefault(self._lane(entry), []).append(entry)
        notices = []
        for entries in replies.values():
            last, askers = entries[-1], list(dict.fromkeys(entry.asker for entry in entries))
            names = ", ".join(askers[:_NAMES_IN_A_NOTICE])
            if len(askers) > _NAMES_IN_A_NOTICE:
                names += " and others"
            text = CUT_SHORT if last.recipient else f"{names}: {CUT_SHORT}"
            notices.append(replace(last, messages=[ircmsgs.privmsg(last.target, text)], asker=""))
        return notices

    def _hold_over(self, entries: Iterable[Outgoing]) -> None:
        """Keep replies and lines for channels. Stored lines are sent again anyway, and the rest would be stale."""
        lost = []
        for entry in entries:
            channel = self._irc.stripChannelPrefix(entry.target)
            if entry.place is None and self._irc.isChannel(channel):
                entry.place = Place(self._irc.network, channel)
            if entry.receipt or not (entry.place or entry.recipient):
                lost.append(entry)
                continue
            entry.held_over = True
            for line in entry.as_plain_lines():
                self._append(line)
        self._drop([entry for entry in lost if entry.target], "the connection was lost")

    # Lines going out

    def _release(self, now: float | None = None) -> None:
        now, pace = now or time.monotonic(), self.pace
        self._catching_up = False
        self._finish_checks(now)
        for entry in self._pacer.release(pace, now, lambda entry: self._judge(entry, now)):
            if entry.recipient and self._holder(entry, now) is Holder.UNKNOWN:
                self._checking[self._lane(entry)] = entry, now
                self._pacer.spend(pace.cost("WHOIS"), pace, now)
                self._irc.fastqueue.append(ircmsgs.IrcMsg(command="WHOIS", args=(entry.recipient.person.nick,)))
            else:
                self._emit(entry)
        due = self._pacer.next_due(pace)
        if self._catching_up:
            due = now
        elif due is None and (self._checking or self._pacer.blocked):
            due = now + _LOOK_EVERY
        if due is not None and (self._alarm is None or due < self._alarm):
            self._alarm = due
            self._later(due - now, self._ring)

    def _ring(self) -> None:
        with self._lock:
            self._alarm = None
            if self._irc.queue is self:
                self._release()

    def _judge(self, entry: Outgoing, now: float) -> Verdict:
        if entry.receipt and entry.receipt.taken.done():  # An earlier part of it was dropped or refused.
            return Verdict.DROP
        if self._is_held(entry):
            self._drop([entry], "the bot is stopping")
            return Verdict.DROP
        stale = now - entry.queued_at > FRESH_SECONDS
        if stale and entry.held_over:
            self._drop([entry], "the bot was not back in time")
            return Verdict.DROP
        if not entry.target:
            return Verdict.SEND
        is_reply = entry.place is not None or entry.asker or entry.recipient
        if self._lane(entry) in self._checking or (is_reply and not self._connected) or self._awaits_rejoin(entry):
            entry.held_over = entry.held_over or not self._is_present(entry)
            return Verdict.WAIT
        if not self._is_present(entry):
            self._drop([entry], "the bot is not in the channel")
            return Verdict.DROP
        if entry.recipient and self._has_unread_messages():
            entry.deferred_at = entry.deferred_at or now
            if now - entry.deferred_at < _TO_CATCH_UP:
                self._catching_up = True
                return Verdict.WAIT
        if self._holder(entry, now) is Holder.NOT_RECIPIENT:
            self._drop([entry], "the asker no longer holds the nick")
            return Verdict.DROP
        return Verdict.SEND

    def _finish_checks(self, now: float) -> None:
        for lane, (entry, asked_at) in list(self._checking.items()):
            holder = self._holder(entry, now)
            if holder is Holder.UNKNOWN and now - asked_at < _WHOIS_PATIENCE:
                continue
            del self._checking[lane]
            if holder is Holder.RECIPIENT:
                self._emit(entry)
            elif holder is Holder.NOT_RECIPIENT:
                self._drop([entry], "the asker no longer holds the nick")
            elif now - entry.queued_at > FRESH_SECONDS:
                unchecked = self._remove(lambda other, gone=entry.recipient: other.recipient is gone)  # type: ignore[misc]
                self._drop([entry, *unchecked], "the server did not say who holds the nick")
            else:
                self._pacer.put_back(lane, entry, self._cost(entry), entry.priority)

    def _holder(self, entry: Outgoing, now: float) -> Holder:
        """Tell whether the entry would reach the right person, and address it to their present nick."""
        if entry.recipient is None or entry.messages[0].command == "PING":
            return Holder.RECIPIENT
        holder = self._recipients.holder(entry.recipient, now)
        entry.retarget(entry.recipient.person.nick)
        return holder

    def _emit(self, entry: Outgoing) -> None:
        self._irc.fastqueue.append(self._opening(entry))
        if entry.receipt:
            entry.receipt.begun = True
        elif entry.asker and entry.lines:
            self._unconfirmed.append(entry)
            self._echoes = "echo-message" in self._irc.state.capabilities_ack

    def _opening(self, entry: Outgoing) -> Any:
        """Return the entry's first message. If that opens a batch, Limnoria is given the rest to send after it."""
        first = entry.messages[0]
        if first.command.upper() == "BATCH":
            self._irc._queued_batches[first.args[0][1:]] = entry.messages
        return first

    def _remove(self, unwanted: Callable[[Outgoing], bool]) -> list[Outgoing]:
        checking = [lane for lane, (entry, _) in self._checking.items() if unwanted(entry)]
        return [self._checking.pop(lane)[0] for lane in checking] + self._pacer.remove(unwanted)

    def _drop(self, entries: Iterable[Outgoing], reason: str) -> None:
        counts: Counter[str] = Counter()
        for entry in entries:
            if entry.receipt:
                entry.receipt.settle(False)
            elif entry.priority is not Priority.CHORE:
                counts[entry.target or self._irc.network] += max(len(entry.lines), 1)
        for target, count in counts.items():
            log.warning("Dropped %s for %s: %s.", plural(count, "line"), target, reason)

    # What is known

    @property
    def _strict(self) -> bool:
        return policy.applies(self._host, policy.strict_pacing, Place(self._irc.network))

    @property
    def _connected(self) -> bool:
        # When a connection breaks, `afterConnect` stays true until Limnoria tries the next.
        irc = self._irc
        return bool(irc.afterConnect and not irc.zombie and getattr(irc.driver, "connected", True))

    def _has_unread_messages(self) -> bool:
        connection = getattr(self._irc.driver, "conn", None)
        return connection is not None and connection.fileno() >= 0 and bool(select.select([connection], [], [], 0)[0])

    def _is_held(self, entry: Outgoing) -> bool:
        return self._holds_stored_lines and entry.receipt is not None and not entry.receipt.begun

    def _is_present(self, entry: Outgoing) -> bool:
        return entry.place is None or entry.place.private or entry.place.channel in self._irc.state.channels

    def _awaits_rejoin(self, entry: Outgoing) -> bool:
        place = entry.place
        if place is None or place.private or entry.receipt:
            return False
        if self._recipients.fold(place.channel) not in self._joined:
            return not self._is_present(entry)
        # After a rejoin, it takes a moment to learn whether a supervisor is there.
        return entry.held_over and policy.is_quiet(self._host, place)

    def _is_history(self, message: Any) -> bool:
        state = self._irc.state
        if message.server_tags.get("batch") not in state.batches:
            return False
        return any("history" in batch.type or "playback" in batch.type for batch in state.getParentBatches(message))

    def _lane(self, entry: Outgoing) -> str:
        return self._recipients.fold(entry.target)

    def _cost(self, entry: Outgoing) -> float:
        return len(entry.lines) or self.pace.cost(entry.messages[0].command)
