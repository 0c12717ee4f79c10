"""Keeps people's choices in memory, in the database and in a file beside it. Of the last two, the later one holds."""

import asyncio
import json
import threading
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, event

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.infra.consent.choices import FILE, Choice, Key, read, write
from chinwag.infra.store.database import Database, DatabaseError, WriteFailed
from chinwag.infra.store.tables import opt_outs, shared_choices

# Seconds between looks for what people have chosen at the other bots of a shared database.
FOLLOW_EVERY = 1


class ChoiceStore:
    """Loads, indexes and saves the choices. Other bots may share the table, so only changed rows are written."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._file: Path | None = None
        self._filing = threading.Lock()
        # The file holds only what this bot has seen for itself, or it would bring back what was undone at another.
        self._ours: set[Key] = set()
        self._unsaved: set[Key] = set()
        # The id of the last of `shared_choices` that has been read.
        self._followed = 0
        # Held to change `choices`, or to go through them.
        self.lock = threading.Lock()
        self.choices: dict[Key, Choice] = {}
        # Who is out, and the networks on which anybody is.
        self.out: frozenset[Key] = frozenset()
        self.networks: frozenset[str] = frozenset()
        # For each alias, the people who are out and have used it.
        self.aliases: dict[Key, list[str]] = {}
        # For each person who has opted in again, and each nick that they had while out, when they did.
        self.opted_in: dict[Key, float] = {}

    async def load(self, folder: Path) -> None:
        """Read the choices from the database, and from the file in `folder`, which outlasts a restore."""
        self._file = folder / FILE
        filed = {choice.key: choice for choice in await asyncio.to_thread(read, self._file)}
        rows = await self._database.run(lambda db: db.execute(opt_outs.select()).all())
        stored = {(row.network, row.person): Choice(row.network, row.person, row.at) for row in rows}
        shared = await self._database.run(self._news)
        # An import adds to `opt_outs` alone.
        known = stored | {one.key: one for one in shared if one.key not in stored or one.at >= stored[one.key].at}
        later = {key: choice for key, choice in filed.items() if key not in known or choice.at >= known[key].at}
        self.choices, self._ours = known | later, set(filed)
        self._index()
        behind = [choice for key, choice in later.items() if choice.out != (key in stored)]
        if behind:
            self._database.later(partial(_store, behind), "opt-outs")
            self._database.later(partial(self._share, behind), "opt-outs")

    async def follow(self) -> None:
        """Take over the choices that are made at other bots, until it is cancelled."""
        while self._database.shared:
            await asyncio.sleep(FOLLOW_EVERY)
            with suppress(DatabaseError):  # Whatever has to write says so.
                await self.catch_up()

    async def catch_up(self) -> None:
        """Take over the choices that other bots have stored since the last look."""

        def adopt(db: Connection) -> None:
            if news := self._news(db):
                with self.lock:
                    self.choices.update({choice.key: choice for choice in news if choice.key not in self._unsaved})
                    self._index()

        await self._database.run(adopt)

    def next_time(self, key: Key) -> float:
        """Return now, or just after their last choice if the clock was set back, since the latest choice wins."""
        last = self.choices[key].at if key in self.choices else 0.0
        return max(self._clock.now(), last + 0.001)

    def change(self, choices: list[Choice]) -> None:
        """Put choices into force in memory. The caller holds `lock`, and then calls `save` or `save_soon`."""
        for choice in choices:
            self.choices[choice.key] = choice
            self._ours.add(choice.key)
            self._unsaved.add(choice.key)
        self._index()

    def _index(self) -> None:
        out = [choice for choice in self.choices.values() if choice.out]
        aliases: dict[Key, list[str]] = {}
        for choice in out:
            for alias in choice.aliases:
                aliases.setdefault((choice.network, alias), []).append(choice.person)
        back_in = sorted((choice for choice in self.choices.values() if not choice.out), key=lambda choice: choice.at)
        # Replaced whole, since they are read without the lock.
        self.opted_in = {(one.network, name): one.at for one in back_in for name in (one.person, *one.nicks)}
        self.out, self.aliases = frozenset(choice.key for choice in out), aliases
        self.networks = frozenset(choice.network for choice in out)

    def save_soon(self) -> None:
        """Save the changed choices without waiting."""
        self._database.later(self._write, "opt-outs")

    async def save(self) -> None:
        """Save the changed choices. Raises `ServiceError` if the file can't be written."""
        try:
            try:
                await self._database.run_through(self._write)
            except WriteFailed:  # The file alone is enough to outlast a restart.
                self.save_soon()
                await asyncio.to_thread(self._write_file)
        except OSError as error:
            raise ServiceError(
                f"I can't save {FILE} in my data folder: {error.strerror}. Your choice holds only until I restart."
            ) from error

    def _write_file(self) -> None:
        with self._filing:
            with self.lock:
                ours = [self.choices[key] for key in sorted(self._ours)]
            if self._file:
                write(self._file, ours)

    def _write(self, db: Connection) -> None:
        with self.lock:
            changed = [self.choices[key] for key in sorted(self._unsaved)]
        if not changed:
            return
        self._write_file()
        _store(changed, db)
        self._share(changed, db)
        with self.lock:
            self._unsaved -= {choice.key for choice in changed if self.choices[choice.key] is choice}

        def unsaved_again(_: Connection) -> None:
            with self.lock:
                self._unsaved.update(choice.key for choice in changed)

        # Another write in the same transaction may still fail, after which this one is run again.
        event.listen(db, "rollback", unsaved_again)

    def _news(self, db: Connection) -> list[Choice]:
        rows = db.execute(shared_choices.select().where(shared_choices.c.id > self._followed)).all()
        self._followed = max((row.id for row in rows), default=self._followed)
        return [Choice(row.network, row.person, row.at, row.out, tuple(json.loads(row.aliases))) for row in rows]

    def _share(self, choices: list[Choice], db: Connection) -> None:
        for choice in choices:
            # SQLite has such rows too, after the restore of a backup from PostgreSQL.
            db.execute(shared_choices.delete().filter_by(network=choice.network, person=choice.person))
            if self._database.shared:
                db.execute(shared_choices.insert(), asdict(choice) | {"aliases": json.dumps(choice.aliases)})


def _store(choices: list[Choice], db: Connection) -> None:
    for choice in choices:
        db.execute(opt_outs.delete().filter_by(network=choice.network, person=choice.person))
        if choice.out:
            db.execute(opt_outs.insert().values(network=choice.network, person=choice.person, at=choice.at))
