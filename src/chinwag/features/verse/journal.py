"""The log of changes, in words. It names people by nick, and never by their keys."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import ColumnElement, or_

from chinwag.core.text import clipped, duration
from chinwag.features.verse.canon import NOUNS, Canon
from chinwag.features.verse.records import Change, Entity, Event, Record
from chinwag.features.verse.tables import verse_changes
from chinwag.features.verse.undoing import ATTRIBUTE, differences, facets, undone

TURNS_SHOWN, CHANGES_SHOWN = 5, 3
# Enough for a whole compaction and the turns around it.
CHANGES_READ = 500
_LOG = verse_changes.c


def recent(canon: Canon, now: float, entity: Entity | None = None, before: int = 0) -> str:
    """A line for each turn, the newest first."""
    conditions = [*([_about(entity.id)] if entity else []), *([_LOG.id < before] if before else [])]
    if not (changes := canon.changes(*conditions, latest=CHANGES_READ)):
        return "The log has no such changes."
    gone = undone(canon, changes[0].id)
    turns = [list(turn) for _, turn in groupby(changes, lambda change: change.author)]
    lines = []
    for turn in reversed(turns[-TURNS_SHOWN:]):
        told = "; ".join(_entry(change, gone, 40) for change in turn[:CHANGES_SHOWN])
        more = f"; and {len(turn) - CHANGES_SHOWN} more" if turn[CHANGES_SHOWN:] else ""
        lines.append(f"{_heading(turn[0], now)}: {told}{more}")
    if len(turns) > TURNS_SHOWN:
        lines.append(f"Older: versedit log {f'#{entity.id} ' if entity else ''}before {turns[-TURNS_SHOWN][0].id}")
    return "\n".join(lines)


def in_full(canon: Canon, now: float, turn: Sequence[Change]) -> str:
    gone = undone(canon, turn[0].id)
    return "\n".join(
        f"{_heading(same[0], now)}: {'; '.join(_entry(change, gone, 200) for change in same)}"
        for same in (list(group) for _, group in groupby(turn, lambda change: change.author))
    )


def told(change: Change, width: int = 40) -> str:
    before, after = change.before, change.after
    if not before or not after:
        return f"{'added' if after else 'deleted'} {_label(change.record, width)}"
    edits = ", ".join(_edit(name, before, after, width) for name in differences(before, after))
    label = _label(before, width) if isinstance(before, Entity) else f"{NOUNS[type(before)]} #{before.id}"
    return f"{label}: {edits or 'touched'}"


def _heading(change: Change, now: float) -> str:
    author = change.author
    return f"{duration(now - change.at)} ago, {f'{author.nick} by ' if author.nick else ''}{author.via}"


def _entry(change: Change, gone: dict[int, int], width: int) -> str:
    undoes = f", undoing {change.undoes}" if change.undoes else ""
    return f"(change {change.id}{undoes}{', undone' if change.id in gone else ''}) {told(change, width)}"


def _label(record: Record, width: int) -> str:
    if isinstance(record, Entity):
        return f"{record.kind} #{record.id} {record.name}"
    if isinstance(record, Event):
        return f'event #{record.id} "{clipped(record.summary, width)}"'
    return f"relation #{record.id} (#{record.source} {record.kind} #{record.target})"


def _edit(name: str, before: Record, after: Record, width: int) -> str:
    old, new = facets(before).get(name), facets(after).get(name)
    if name == "active":
        return "restored" if new else "retired"
    if name == "person":
        return "given a player" if new else "parted from its player"
    texts = (", ".join(map(str, value)) if isinstance(value, tuple) else str(value or "") for value in (old, new))
    return name.removeprefix(ATTRIBUTE) + " " + " → ".join(f'"{clipped(text, width)}"' for text in texts)


def _about(entity: int) -> ColumnElement[bool]:
    """A deleted relation or event is only in the log, so its JSON is searched. Quotes within a text are escaped."""
    patterns = [f'%"{end}": {entity},%' for end in ("source", "target")]
    patterns += [f'%"entities": "[{lead}{entity}{end}%' for lead in ("", "% ") for end in ",]"]
    named = or_(*(side.like(pattern) for side in (_LOG.before, _LOG.after) for pattern in patterns))
    return ((_LOG.noun == "entity") & (_LOG.record == entity)) | ((_LOG.noun != "entity") & named)
