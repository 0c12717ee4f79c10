"""Who has opted out. Each choice is in the database and in a file beside it, and the later of the two holds."""

import asyncio
import json
import math
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, event

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.infra.consent.choices import FILE, Choice, Key, read, write
from chinwag.infra.store.database import Database, DatabaseError, WriteFailed
from chinwag.infra.store.tables import opt_outs, shared_choices
from chinwag.text.conversation.history_line import HistoryLine

MOST_ALIASES = 40
# Seconds between looks for what people have chosen at the other bots of a shared database.
FOLLOW_EVERY = 1
# How clients, Limnoria and recall quote somebody: `<@nick> text` or `* nick acts`.
_QUOTED = re.compile(r"<[ ~&@%+]?([^\s<>]+)>|(?<!\S)\* (\S+)")
_NICK = re.compile(r"[\w\[\]\\`^{|}-]+")


class OptOuts:
    """Knows who has opted out, and follows them across changes of nick, host and account.

    Any thread may call what is not a coroutine. Other bots may share the table, so only changed rows are written.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._file: Path | None = None
        self._lock = threading.Lock()
        self._filing = threading.Lock()
        self._choices: dict[Key, Choice] = {}
        # The file holds only what this bot has seen for itself, or it would bring back what was undone at another.
        self._ours: set[Key] = set()
        self._unsaved: set[Key] = set()
        self._out: frozenset[Key] = frozenset()
        # For each alias, the people who have used it.
        self._aliases: dict[Key, list[str]] = {}
        self._networks: frozenset[str] = frozenset()
        # For each person who has opted in again, and each nick that they had while out, when they did.
        self._opted_in: dict[Key, float] = {}
        # The id of the last of `shared_choices` that has been read.
        self._followed = 0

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
        self._choices, self._ours = known | later, set(filed)
        self._index()
        behind = [choice for key, choice in later.items() if choice.out != (key in stored)]
        if behind:
            self._database.later(partial(_store, behind), "opt-outs")
            self._database.later(partial(self._share, behind), "opt-outs")

    async def follow(self) -> None:
        """Takes over the choices that are made at other bots, until it is cancelled."""
        while self._database.shared:
            await asyncio.sleep(FOLLOW_EVERY)
            with suppress(DatabaseError):  # Whatever has to write says so.
                await self.catch_up()

    async def catch_up(self) -> None:
        """Take over the choices that other bots have stored since the last look."""

        def adopt(db: Connection) -> None:
            if news := self._news(db):
                with self._lock:
                    self._choices.update({choice.key: choice for choice in news if choice.key not in self._unsaved})
                    self._index()

        await self._database.run(adopt)

    def has(self, line: Line) -> bool:
        """Whether the line's sender has opted out."""
        return self.has_anybody(line.place.network) and bool(self._covering(line))

    def has_anybody(self, network: str) -> bool:
        """Whether anybody on the network has opted out."""
        return network in self._networks

    def has_had_anybody(self, network: str) -> bool:
        """Whether anybody there is out, or has been."""
        with self._lock:
            return any(key[0] == network for key in self._choices)

    def was_out(self, place: Place, person: Person, at: float) -> bool:
        """Whether they have opted in again since that time. That gives no leave to read what they said before."""
        line = Line(place, person, "", Room(""))
        names = [line.sender_key, line.person_key, place.fold(person.userhost)]
        if not person.account:
            names.append(_nick_of(line))
        return any(at < self._opted_in.get((place.network, name), -math.inf) for name in names)

    def has_nick(self, place: Place, nick: str) -> bool:
        """Whether somebody who is out has used that nick. Logs know people by nothing else."""
        return (place.network, f"{place.fold(nick)}!") in self._aliases

    def may_have(self, place: Place, person: Person) -> bool:
        """Whether the sender of something old, whose account or host may be unknown, could be out."""
        return self.has(Line(place, person, "", Room(""))) or (not person.account and self.has_nick(place, person.nick))

    def are_quoted(self, place: Place, text: str) -> bool:
        """Whether the text quotes somebody who is out, as `<nick> text` or `* nick acts`."""
        if not self.has_anybody(place.network):
            return False
        return any(self.has_nick(place, says or acts) for says, acts in _QUOTED.findall(text))

    def are_named(self, place: Place, text: str) -> bool:
        """Whether the text quotes or names somebody who is out."""
        return self.are_quoted(place, text) or any(self.has_nick(place, word) for word in _NICK.findall(text))

    def withholds(self, place: Place, said: HistoryLine) -> bool:
        """Whether a stored line is by somebody who is out, quotes them, or is the bot's answer to them."""
        if not self.has_anybody(place.network):
            return False
        nick, _, host = said.person.rpartition("!")
        name = host or f"{nick}!"
        names = name, *self._aliases.get((place.network, name), ())
        return bool(self._in_force(place.network, said.person, names)) or self.are_quoted(place, said.text)

    def withholds_logged(self, place: Place, said: HistoryLine) -> bool:
        """Whether a log's line is withheld, or was said before its sender opted in again."""
        return self.withholds(place, said) or self.was_out(place, Person(said.nick), said.at)

    def withholds_ours(self, place: Place, text: str) -> bool:
        """Whether a line of the bot's, as IRC has it, starts with the nick of somebody who is out, or quotes them."""
        return self.has_nick(place, text.partition(": ")[0]) or self.are_quoted(place, text)

    def aliases(self, network: str, person: str) -> tuple[str, ...]:
        """Return the names under which the person with that key has been seen."""
        choice = self._choices.get((network, person))
        return choice.aliases if choice else ()

    def notice(self, line: Line, before: Person | None = None) -> None:
        """Follows somebody who is out to a new nick, host or account. `before` is who the server says they were."""
        if not self.has_anybody(line.place.network):
            return
        with self._lock:
            known = [self._choices[key] for key in self._covering(replace(line, person=before or line.person))]
            followed = [_followed(choice, line, before) for choice in known]
            changed = [choice for choice in followed if choice not in known]
            if changed:
                self._change(changed)
                self._database.later(self._write, "opt-outs")

    def add_at_once(self, line: Line) -> None:
        """Opt the sender out from the very next line, and save that soon after."""
        known = self._choices.get((line.place.network, line.sender_key))
        has_asked = known and known.out and (known.is_of_account or _nick_of(line) in known.askers)
        if not has_asked:
            self._add(line)
            self._database.later(self._write, "opt-outs")

    async def add(self, line: Line) -> None:
        """Opt the sender out, and wait until that is saved."""
        self._add(line)
        await self._save()

    async def remove(self, line: Line) -> None:
        """Opt the sender in. What another guest at their `user@host` has chosen goes on holding for everybody else."""
        self.notice(line)
        network, nick = line.place.network, _nick_of(line)
        with self._lock:
            changed = []
            for key in self._covering(line):
                choice = self._choices[key]
                if choice.is_of_account and choice.person != line.sender_key:
                    continue
                if choice.askers <= {nick}:
                    changed.append(self._opt_in(key, nick))
                else:
                    own = self._opt_in((network, line.person_key), nick)
                    aliases = tuple(alias for alias in choice.aliases if alias not in (nick, line.person_key))
                    changed.append(replace(choice, aliases=aliases).asked_by(choice.askers - {nick}))
                    changed.append(replace(own, at=max(own.at, choice.at + 0.001)))
            self._change(changed)
        await self._save()

    def _opt_in(self, key: Key, nick: str) -> Choice:
        nicks = self._choices[key].nicks if key in self._choices else ()
        return Choice(*key, self._next_time(key), out=False, aliases=tuple(dict.fromkeys((*nicks, nick))))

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

    def _covering(self, line: Line) -> set[Key]:
        """Return the opt-outs that hold for the line's sender.

        Another account on the same host is somebody else. A sender there with no account may not be.
        """
        network, host = line.place.network, line.place.fold(line.person.userhost)
        others = [*self._aliases.get((network, line.sender_key), ()), *self._under_another_ident(line)]
        return self._in_force(network, line.person_key, (line.sender_key, host, *others))

    def _in_force(self, network: str, person: str, names: Iterable[str]) -> set[Key]:
        """Return the opt-outs under those names, less those of guests after which this `person_key` has opted in."""
        own = self._choices.get((network, person))
        opted_in = own.at if own and not own.out else -math.inf
        choices = [self._choices[network, name] for name in names if (network, name) in self._out]
        return {choice.key for choice in choices if choice.is_of_account or choice.at >= opted_in}

    def _under_another_ident(self, line: Line) -> list[str]:
        """Those who are out and have had the sender's nick at the sender's host, with any unverified ident.

        The host alone won't do: one person's choice would silence everybody behind their gateway.
        """
        network, fold, person = line.place.network, line.place.fold, line.person
        if not person.unverified_host:
            return []
        mark, at_host = fold("~"), fold(f"@{person.unverified_host}")
        return [
            who
            for who in self._aliases.get((network, fold(f"{person.nick}!")), ())
            if not (person.account and self._choices[network, who].is_of_account)
            and any(alias.startswith(mark) and alias.endswith(at_host) for alias in self.aliases(network, who))
        ]

    def _add(self, line: Line) -> None:
        key = line.place.network, line.sender_key
        with self._lock:
            known = self._choices.get(key, Choice(*key, 0.0))
            at = max(self._next_time(key), self._next_time((line.place.network, line.person_key)))
            choice = _with_aliases(replace(known, at=at, out=True), line)
            self._change([choice.asked_by(known.askers | {_nick_of(line)})])

    def _next_time(self, key: Key) -> float:
        """Returns now, or just after their last choice if the clock was set back, since the latest choice wins."""
        last = self._choices[key].at if key in self._choices else 0.0
        return max(self._clock.now(), last + 0.001)

    def _change(self, choices: list[Choice]) -> None:
        for choice in choices:
            self._choices[choice.key] = choice
            self._ours.add(choice.key)
            self._unsaved.add(choice.key)
        self._index()

    def _index(self) -> None:
        out = [choice for choice in self._choices.values() if choice.out]
        aliases: dict[Key, list[str]] = {}
        for choice in out:
            for alias in choice.aliases:
                aliases.setdefault((choice.network, alias), []).append(choice.person)
        back_in = sorted((choice for choice in self._choices.values() if not choice.out), key=lambda choice: choice.at)
        # Replaced whole, since they are read without the lock.
        self._opted_in = {(one.network, name): one.at for one in back_in for name in (one.person, *one.nicks)}
        self._out, self._aliases = frozenset(choice.key for choice in out), aliases
        self._networks = frozenset(choice.network for choice in out)

    async def _save(self) -> None:
        try:
            try:
                await self._database.run_through(self._write)
            except WriteFailed:  # The file alone is enough to outlast a restart.
                self._database.later(self._write, "opt-outs")
                await asyncio.to_thread(self._write_file)
        except OSError as error:
            raise ServiceError(
                f"I can't save {FILE} in my data folder: {error.strerror}. Your choice holds only until I restart."
            ) from error

    def _write_file(self) -> None:
        with self._filing:
            with self._lock:
                ours = [self._choices[key] for key in sorted(self._ours)]
            if self._file:
                write(self._file, ours)

    def _write(self, db: Connection) -> None:
        with self._lock:
            changed = [self._choices[key] for key in sorted(self._unsaved)]
        if not changed:
            return
        self._write_file()
        _store(changed, db)
        self._share(changed, db)
        with self._lock:
            self._unsaved -= {choice.key for choice in changed if self._choices[choice.key] is choice}

        def unsaved_again(_: Connection) -> None:
            with self._lock:
                self._unsaved.update(choice.key for choice in changed)

        # Another write in the same transaction may still fail, after which this one is run again.
        event.listen(db, "rollback", unsaved_again)


def _store(choices: list[Choice], db: Connection) -> None:
    for choice in choices:
        db.execute(opt_outs.delete().filter_by(network=choice.network, person=choice.person))
        if choice.out:
            db.execute(opt_outs.insert().values(network=choice.network, person=choice.person, at=choice.at))


def _nick_of(line: Line) -> str:
    return line.place.fold(f"{line.person.nick}!")


def _followed(choice: Choice, line: Line, before: Person | None) -> Choice:
    """Return the choice with the sender's present names. If they asked for it, that follows a change of nick."""
    followed = _with_aliases(choice, line, logs_in=before is not None and not before.account)
    old_nick = _nick_of(replace(line, person=before or line.person))
    askers = {_nick_of(line) if nick == old_nick else nick for nick in choice.askers}
    return followed if followed.askers == askers else followed.asked_by(askers)


def _with_aliases(choice: Choice, line: Line, logs_in: bool = False) -> Choice:
    seen = [line.place.fold(alias) for alias in (f"{line.person.nick}!", line.person.userhost) if alias]
    # Logging in often brings a cloak, after which only the account would tell who they are.
    is_their_login = logs_in or seen[0] in choice.askers
    if line.person.account and not choice.is_of_account and is_their_login:
        seen.append(line.sender_key)
    if set(seen) <= set(choice.aliases):
        return choice
    first, *rest = dict.fromkeys((*choice.aliases, *seen))
    # Those in use go last, so that a run of new nicks can't push the host out.
    rest.sort(key=seen.__contains__)
    return replace(choice, aliases=(first, *rest[1 - MOST_ALIASES :]))
