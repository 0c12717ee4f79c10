"""What a turn is told of the conversation so far: the asker's own thread and the channel's shared one."""

from collections.abc import Sequence

from chinwag.conversation.said import Said
from chinwag.core.clock import Clock
from chinwag.core.line import Line, Place
from chinwag.core.setting import Scope, Section, Setting, Settings, positive
from chinwag.store.threads import SHARED, ThreadKey, Threads

section = Section("Context")
context_enabled = section.setting("contextEnabled", True, Scope.CHANNEL, "Whether the bot follows a conversation.")
max_messages = section.setting(
    "contextMaxMessages", 20, Scope.CHANNEL, "Messages kept of each person's exchanges with the bot."
)
timeout_minutes = section.setting(
    "contextTimeoutMinutes",
    5,
    Scope.CHANNEL,
    "Minutes of quiet after which a conversation is deleted.",
    positive,
)
channel_max_messages = section.setting(
    "channelContextMaxMessages", 10, Scope.CHANNEL, "Messages kept in a channel's shared context."
)
opt_in_only = section.setting(
    "privacyOptInOnly",
    True,
    Scope.CHANNEL,
    "While on, only lines addressed to the bot are stored or sent to a model. Off, every line of the channel "
    "joins the shared context.",
)

# Characters kept of one message, so that one long answer is not paid for again in every later turn.
LONGEST_KEPT = 2000


class Context:
    def __init__(self, settings: Settings, threads: Threads, clock: Clock) -> None:
        self._settings = settings
        self._threads = threads
        self._clock = clock

    def history(self, line: Line) -> list[Said]:
        """Both threads as one, oldest first."""
        now = self._clock.now()
        lines = {said for key, keep in self._kept(line) for said in self._threads.read(key, now)[-keep:]}
        if self._settings.get(opt_in_only, line.place):
            lines = {said for said in lines if not said.overheard}
        return sorted(lines, key=lambda said: (said.at, said.person, said.by_bot))

    def own_messages(self, line: Line) -> int:
        return len(self._threads.read(_key(line.place, line.person_key), self._clock.now()))

    def remember(self, line: Line, question: str, answer: str) -> None:
        # Both get the same time, so that answers written at once stay beside their questions.
        now = self._clock.now()
        exchange = [
            Said(now, line.person_key, line.person.nick, question[:LONGEST_KEPT]),
            Said(now, line.person_key, line.room.nick, answer[:LONGEST_KEPT], by_bot=True),
        ]
        for key, keep in self._kept(line):
            self._add(line.place, key, exchange, keep)

    def overhear(self, line: Line) -> None:
        """For a line that wasn't addressed to the bot."""
        if self._settings.get(opt_in_only, line.place):
            return
        text = f"/me {line.text}" if line.action else line.text
        said = Said(self._clock.now(), line.person_key, line.person.nick, text[:LONGEST_KEPT], overheard=True)
        for key, keep in self._kept(line):
            if key.thread == SHARED:
                self._add(line.place, key, [said], keep)

    async def forget(self, place: Place, person: str, shared: bool) -> None:
        await self._threads.clear([_key(place, thread) for thread in (person, *[SHARED] * shared)])

    def _kept(self, line: Line) -> list[tuple[ThreadKey, int]]:
        """The threads that a line belongs to, with their sizes."""
        place = line.place
        if not self._settings.get(context_enabled, place):
            return []
        sizes: dict[str, Setting[int]] = {line.person_key: max_messages}
        if not place.private:
            sizes[SHARED] = channel_max_messages
        return [(_key(place, thread), n) for thread, size in sizes.items() if (n := self._settings.get(size, place))]

    def _add(self, place: Place, key: ThreadKey, lines: Sequence[Said], keep: int) -> None:
        now = self._clock.now()
        self._threads.add(key, lines, keep, now, now + 60 * self._settings.get(timeout_minutes, place))


def _key(place: Place, thread: str) -> ThreadKey:
    return ThreadKey(place.network, place.key, thread)
