"""Reminders, scheduled tasks and watches for a nick."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from irctokens import tokenise
from sqlalchemy import select

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place
from chinwag.features.irc.tables import nick_watches
from chinwag.features.irc.watches import LIFETIME
from chinwag.features.reminders.agenda import fires_in_an_hour
from chinwag.features.reminders.entry import KIND, Entry, Mode
from chinwag.infra.store import jobs
from chinwag.ops.importers.vibebot import recurrence
from chinwag.ops.importers.vibebot.move import Declined, Move, label
from chinwag.ops.importers.vibebot.source import Row, Tables, Unfit
from chinwag.runtime.jobs.delivery_queue import DAY, GIVE_UP_AFTER
from chinwag.text import times

_ONE_FIRE = "id event_name"
_SERIES = "nick creator_nick network channel recurrence_seconds recurrence_rrule"
_STRANGER = "its owner had no account, so "
_WRONG_HANDS = f"{_STRANGER}it might go to whoever has the nick now."


def carry_jobs(move: Move, tables: Tables) -> None:
    intake, zones = move.intake, _zones(tables)

    def add(row: Row, line: Line, text: str, mode: Mode, set_in: Place) -> None:
        person, due = line.person, row.time("fire_at")
        recurs = _recurs(row)
        if not person.account and not person.userhost and line.place.private:
            raise Unfit(_WRONG_HANDS)
        if not person.account and not person.userhost and recurs:
            raise Unfit(f"{_STRANGER}they couldn't cancel its repeats.")
        zone = zones.get((person.account or person.nick).lower(), UTC)
        rule, per_hour = _rule(row, datetime.fromtimestamp(int(due), zone))
        if intake.now - due > GIVE_UP_AFTER:
            if not (later := rule and times.following(rule, datetime.fromtimestamp(intake.now, UTC))):
                raise Unfit(f"it is over {GIVE_UP_AFTER // DAY} days late.")
            due = later.timestamp()
        entry = Entry(text, Mode.WATCH if row.number("watch_mode") else mode, set_in.key, str(zone), rule, per_hour)
        # A model chose the words of each, so it is marked where a network wants that.
        entry = replace(entry, by_model=True)
        jobs.add(intake.db, KIND, jobs.Owner.of(line), row.time("created_at"), due, entry.payload)
        if recurs and not rule:
            kind = f"repeats of {'tasks' if mode is Mode.TASK else 'reminders'}"
            intake.report.leave(kind, "chinwag has no such rule, so each fires once more.", label(row))
        if rule:
            intake.report.note(
                "VibeBot ended a series after 50 fires, or 5 for a task. These go on until they are cancelled."
            )

    def reminder(row: Row) -> None:
        line = move.line(move.place(row.text("channel")), Person(row.text("nick"), account=row.text("account")))
        acts = bool(row.text("action_prompt"))
        text = row.words("action_prompt" if acts else "message")
        add(row, replace(line, msgid=row.text("reply_msgid")), text, Mode.ACTION if acts else Mode.PLAIN, line.place)

    def task(row: Row) -> None:
        set_in = move.place(row.text("channel"), row.text("network"))
        place = move.place(row.text("reply_target") or row.text("channel"), row.text("network"))
        person = Person(row.text("creator_nick"), _userhost(row.text("wire_msg")), row.text("account"))
        add(row, move.line(place, person), row.words("prompt"), Mode.TASK, set_in)

    _each_once(move, tables, "reminders", "reminders", reminder)
    _each_once(move, tables, "scheduled_llm_tasks", "scheduled tasks", task)


def _each_once(move: Move, tables: Tables, table: str, kind: str, carry: Callable[[Row], None]) -> None:
    """VibeBot's earlier revisions write a new row for each fire of a series, so an id alone would double it."""

    def series(row: Row) -> tuple[str, ...]:
        return move.key(f"series of {table}", row, _SERIES)

    def unless_continued(row: Row) -> None:
        if row.number("chain_position") > 1 and move.intake.has_seen(*series(row)):
            raise Declined("an earlier import dealt with a series of the same owner, place and rule.")
        carry(row)

    move.each(tables, table, kind, _ONE_FIRE, unless_continued)
    for row in tables.rows(table):
        if move.intake.has_seen(*move.key(table, row, _ONE_FIRE)) and _recurs(row):
            move.intake.mark(*series(row))


def _recurs(row: Row) -> bool:
    return bool(row.values.get("recurrence_seconds") or row.text("recurrence_rrule"))


def carry_watches(move: Move, tables: Tables) -> None:
    intake = move.intake
    taken = {tuple(row) for row in intake.db.execute(select(*nick_watches.primary_key))}

    def watch(row: Row) -> None:
        line = move.line(move.place(row.text("target"), row.text("network")), Person(row.text("requester")))
        place, expires = line.place, row.time("created_at") + LIFETIME
        key = {"network": place.network, "person": line.person_key, "watched": place.fold(row.words("nick"))}
        if expires <= intake.now:
            raise Unfit("it has expired.")
        if place.private:
            raise Unfit("it was asked for in private, and might go to whoever has the asker's nick now.")
        if tuple(key.values()) in taken:
            raise Declined("the person has that watch already.")
        taken.add(tuple(key.values()))
        intake.insert(nick_watches, **key, nick=line.person.nick, userhost="", place=place.key, expires=expires)

    move.each(tables, "nick_watches", "watches for a nick", "requester network nick created_at", watch)


def _rule(row: Row, due: datetime) -> tuple[str, int]:
    """With its fires in an hour. Empty if it doesn't recur, or not in a way that we can follow."""
    rule = None
    if seconds := int(row.number("recurrence_seconds")):
        rule = recurrence.every(seconds, due)
    elif text := row.text("recurrence_rrule"):
        rule = recurrence.from_rrule(text, due, int(row.number("chain_position")) or 1)
    return (rule, fires_in_an_hour(times.ParsedTime(due, "", rule))) if rule else ("", 0)


def _zones(tables: Tables) -> dict[str, tzinfo]:
    """A zone that a person chose goes before their client's clock."""
    zones: dict[str, tzinfo] = {}
    for row in tables.rows("user_clock_offsets"):
        if isinstance(offset := row.values.get("offset_seconds"), int) and abs(offset) <= 14 * 3600:
            zones[row.text("nick").lower().removeprefix("!")] = timezone(timedelta(minutes=round(offset / 60)))
    for row in tables.rows("user_timezones"):
        with suppress(ChinwagError):
            zones[row.text("nick").lower()] = times.zone_named(row.text("tz"))
    return zones


def _userhost(raw_line: str) -> str:
    try:
        return (tokenise(raw_line).source or "").partition("!")[2]
    except (ValueError, IndexError):
        return ""
