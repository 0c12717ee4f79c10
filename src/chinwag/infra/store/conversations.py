"""Recent conversation. Turns read it from memory, and each change goes to the database at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select

from chinwag.infra.store.database import Database, WriteFailed
from chinwag.infra.store.tables import context_lines
from chinwag.text.conversation.history_line import HistoryLine

SHARED = ""
_STORED = ("at", "person", "nick", "text", "by_bot", "overheard", "msgid", "answers")

_rows = context_lines.c
_in_thread = (
    (_rows.network == bindparam("network"))
    & (_rows.place == bindparam("place"))
    & (_rows.thread == bindparam("thread"))
)
_newest = select(_rows.id).where(_in_thread).order_by(_rows.id.desc()).limit(bindparam("keep"))
_INSERT = context_lines.insert()
_TRIM = context_lines.delete().where(_in_thread, _rows.id.not_in(_newest))


class ThreadKey(NamedTuple):
    """Names one person's thread in a place, or the channel's shared one."""

    network: str
    place: str
    # A person's key, or SHARED.
    thread: str


@dataclass
class _Thread:
    lines: list[HistoryLine] = field(default_factory=list)
    expires: float = 0.0

    def is_live(self, now: float) -> bool:
        """Whether it has not expired, and the clock has not been set back by more than its lifetime."""
        last = self.lines[-1].at if self.lines else now
        return last - (self.expires - last) <= now < self.expires


class Conversations:
    """Holds the recent lines of every thread in memory, and mirrors them in `context_lines`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads: dict[ThreadKey, _Thread] = {}

    async def load(self, which: ColumnElement[bool]) -> None:
        """Read the threads whose rows meet the condition."""
        query = select(context_lines).where(which).order_by(_rows.id)
        for row in await self._database.run(lambda db: db.execute(query).all()):
            thread = self._threads.setdefault(ThreadKey(row.network, row.place, row.thread), _Thread())
            thread.lines.append(HistoryLine(**{name: getattr(row, name) for name in _STORED}))
            thread.expires = row.expires

    def read(self, key: ThreadKey, now: float) -> Sequence[HistoryLine]:
        """Return the thread's lines, or none if it has expired."""
        thread = self._threads.get(key)
        return thread.lines if thread and thread.is_live(now) else ()

    def add(self, key: ThreadKey, lines: Sequence[HistoryLine], keep: int, now: float, expires: float) -> None:
        """Append lines to the thread, and keep its last `keep` until `expires`."""
        kept = [*self.read(key, now), *lines][-keep:]
        self._threads[key] = _Thread(kept, expires)
        self._write(key, lines)

    def remove(self, among: Callable[[ThreadKey], bool], unwanted: Callable[[HistoryLine], bool]) -> bool:
        """Removes those lines from those threads, and returns whether there were any."""
        changed = [key for key, thread in self._threads.items() if among(key) and any(map(unwanted, thread.lines))]
        for key in changed:
            thread = self._threads[key]
            thread.lines = [said for said in thread.lines if not unwanted(said)]
            self._write(key, thread.lines)
        return bool(changed)

    def rewrite(self, key: ThreadKey, change: Callable[[HistoryLine], HistoryLine]) -> None:
        """Replaces each line of the thread by what `change` makes of it."""
        thread = self._threads.get(key)
        if not thread:
            return
        lines = [change(said) for said in thread.lines]
        if lines != thread.lines:
            thread.lines = lines
            self._write(key, lines)

    async def clear(self, keys: Sequence[ThreadKey]) -> None:
        """Delete those threads. After `WriteFailed` they are out of memory, and their rows go later."""
        if not keys:
            return
        delete = self._drop(keys)
        try:
            await self._database.run(delete)
        except WriteFailed:
            # Asking again would find nothing in memory, and leave the rows.
            self._database.later(delete, "the end of conversations")
            raise

    async def sweep(self, now: float) -> None:
        """Delete the threads that have expired."""
        ended = [key for key, thread in self._threads.items() if not thread.is_live(now)]
        if ended:
            self._database.later(self._drop(ended), "the end of conversations")

    def _write(self, key: ThreadKey, lines: Sequence[HistoryLine]) -> None:
        """Adds their rows, and deletes the oldest until there are as many as the thread has lines."""
        thread, names = self._threads[key], key._asdict()
        rows = [
            {**names, **{name: getattr(said, name) for name in _STORED}, "expires": thread.expires} for said in lines
        ]
        trim = {**names, "keep": len(thread.lines)}

        def write(db: Connection) -> None:
            if rows:
                db.execute(_INSERT, rows)
            db.execute(_TRIM, trim)

        self._database.later(write, "context")

    def _drop(self, keys: Sequence[ThreadKey]) -> Callable[[Connection], object]:
        """Drops them from memory, and returns the work that deletes their rows."""
        for key in keys:
            self._threads.pop(key, None)
        return lambda db: db.execute(_TRIM, [{**key._asdict(), "keep": 0} for key in keys]).rowcount
