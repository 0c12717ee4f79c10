"""What the verses hold on a player, in the database and in dumps. Events and relations are shared, and stay."""

import asyncio
import html
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from chinwag.core.files import rewrite
from chinwag.core.text import without_controls
from chinwag.features.verse import atlas, dump
from chinwag.features.verse.canon import Canon, to_row
from chinwag.features.verse.editor import Editor
from chinwag.features.verse.records import Author, Entity
from chinwag.features.verse.settings import feature
from chinwag.features.verse.tables import (
    verse_actors,
    verse_changes,
    verse_counters,
    verse_entities,
    verse_events,
    verse_names,
    verse_relations,
    verse_terms,
)
from chinwag.infra.store.tables import published_files
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.personal_data import Record, read
from chinwag.runtime.api.subject import Subject

_LOG = verse_changes.c
_SIDES = ("before", "after")
_NOBODY = {"nick": "", "person": ""}


def forgotten(id: int) -> dict[str, Any]:
    """Events and relations point to an avatar, so its id stays, with nothing of its player's."""
    name = f"Forgotten traveller {id}"
    return {"name": name, "summary": "", "attributes": {}, "aliases": (), "person": "", "active": False}


def _avatars(db: Connection, subject: Subject) -> list[tuple[Canon, Entity]]:
    """A retired avatar has lost its player, whom only the log still knows."""
    playing = select(verse_entities.c.place, verse_entities.c.id).where(subject.rows(verse_entities))
    found = {(place, id) for place, id in db.execute(playing)}
    logged = select(_LOG.place, _LOG.record, _LOG.before, _LOG.after)
    played = _LOG.before.regexp_match('"person": "[^"]') | _LOG.after.regexp_match('"person": "[^"]')
    for place, id, *sides in db.execute(logged.where(_LOG.network == subject.network, _LOG.noun == "entity", played)):
        if any(side and subject.owns(json.loads(side)["person"]) for side in sides):
            found.add((place, id))
    # One whose making was undone is only in the log.
    return [
        (canon, canon.get(Entity, id) or _last_logged(canon, id))
        for place, id in sorted(found)
        for canon in [Canon(db, subject.network, place)]
    ]


def _last_logged(canon: Canon, id: int) -> Entity:
    record = canon.changes(_LOG.noun == "entity", _LOG.record == id, latest=1)[0].record
    assert isinstance(record, Entity)
    return record


def _erase_rows(db: Connection, subject: Subject) -> dict[str, set[str]]:
    """Returns the places whose verse has changed, each with every name that their avatars have had there."""
    names = defaultdict[str, set[str]](set)
    for canon, avatar in _avatars(db, subject):
        place = canon.key["place"]
        names[place].add(avatar.name)
        blank = forgotten(avatar.id)
        if canon.get(Entity, avatar.id):
            Editor(db, subject.network, place, Author("erasure", ""), 0).overwrite(avatar, replace(avatar, **blank))
        for change in canon.changes(_LOG.noun == "entity", _LOG.record == avatar.id):
            names[place].update(state.name for state in (change.before, change.after) if isinstance(state, Entity))
            sides = zip(_SIDES, (change.before, change.after), strict=True)
            texts = {side: json.dumps(to_row(replace(record, **blank))) for side, record in sides if record}
            db.execute(verse_changes.update().where(canon.here(verse_changes), _LOG.id == change.id).values(texts))
    unnamed = verse_changes.update().where(subject.rows(verse_changes)).values(_NOBODY).returning(_LOG.place)
    places = {*names, *db.scalars(unnamed)}
    for place in places:
        Editor(db, subject.network, place, Author("erasure", ""), 0).next_id(dump.EPOCH)
    return {place: names[place] for place in places}


async def _erase(services: Services, subject: Subject) -> None:
    """Whoever asked for them, a verse's pages and published dumps are taken down only if they show the person."""
    files = published_files.c
    ours = (files.network == subject.network) & files.name.startswith("verse_", autoescape=True)
    # A page is the channel's, so it must not go with the other files of the person who asked for it.
    disown = published_files.update().where(ours, files.name.endswith(".html"), subject.rows(published_files))
    async with services.state(atlas.Press).lock:
        names = await services.database.run(lambda db: _erase_rows(db, subject), writes=True)
        for row in await read(services, published_files, ours & files.place.in_(names)):
            if await asyncio.to_thread(_shows, Path(row["folder"], row["name"]), subject, names[row["place"]]):
                await services.site.folder.erase(files.id == row["id"])
        await services.database.run(lambda db: db.execute(disown.values(person="")), writes=True)


def _shows(file: Path, subject: Subject, avatar_names: Collection[str]) -> bool:
    """Whether a published page or dump holds anything of the person's. One that can't be read may."""
    try:
        text = file.read_text("utf-8")
        if file.suffix == ".json":
            return any(_dumped(json.loads(text), subject))
    except (OSError, ValueError):
        return True
    words = _letters(html.unescape(re.sub(r"<[^>]*>", " ", text.partition("<main")[2])))
    return any(_letters(name) in words for name in avatar_names)


def _letters(text: str) -> str:
    """Return only the words, each between spaces, since a page tidies the names that it shows."""
    return " ".join(["", *re.findall(r"\w+", without_controls(text).casefold()), ""])


async def _export(services: Services, subject: Subject) -> list[Record]:
    def avatars(db: Connection) -> list[Record]:
        return [{"place": canon.key["place"], **vars(avatar)} for canon, avatar in _avatars(db, subject)]

    changes = await read(services, verse_changes, subject.rows(verse_changes), "place at nick via noun record after")
    # They may have edited another's avatar, whose player is not theirs to know.
    for change in changes:
        change["after"] = {
            name: value for name, value in json.loads(change["after"] or "{}").items() if name != "person"
        }
    return [*await services.database.run(avatars), *changes]


def _dumps(services: Services, subject: Subject) -> Iterator[tuple[Path, dict[str, Any]]]:
    for file in sorted((services.host.data_folder / dump.FOLDER).glob("*.json")):
        try:
            document = json.loads(file.read_bytes())
        except ValueError:  # Not a dump that we finished. It is the owner's, like a backup.
            continue
        if isinstance(document, dict) and (document.get("format"), document.get("network")) == (
            dump.FORMAT,
            subject.network,
        ):
            yield file, document


def _dumped(document: dict[str, Any], subject: Subject) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Every state of their avatars, and the changes that they made."""
    changes = document["changes"]
    logged = (change[side] for change in changes if change["noun"] == "entity" for side in _SIDES if change[side])
    states = [*logged, *document["entities"]]
    ids = {state["id"] for state in states if subject.owns(state["person"])}
    return [state for state in states if state["id"] in ids], [c for c in changes if subject.owns(c["person"])]


async def _export_dumps(services: Services, subject: Subject) -> list[Record]:
    def find() -> Iterator[Record]:
        for _, document in _dumps(services, subject):
            states, changes = _dumped(document, subject)
            where = {"place": document["channel"], "at": document["at"]}
            yield from (where | state for state in {state["id"]: state for state in states}.values())
            yield from (where | {name: change[name] for name in ("at", "nick", "via", "noun")} for change in changes)

    return await asyncio.to_thread(lambda: list(find()))


async def _erase_dumps(services: Services, subject: Subject) -> None:
    def erase() -> None:
        for file, document in _dumps(services, subject):
            states, changes = _dumped(document, subject)
            for state in states:
                state.update(forgotten(state["id"]))
            for change in changes:
                change.update(_NOBODY)
            if states or changes:
                rewrite(file, json.dumps(document, ensure_ascii=False, indent=0).encode())

    async with services.state(atlas.Press).lock:
        await asyncio.to_thread(erase)


feature.holds(
    "verse avatars and edits", verse_entities, verse_changes, verse_names, verse_terms, export=_export, erase=_erase
)
feature.holds("verse dumps", export=_export_dumps, erase=_erase_dumps, files=(f"{dump.FOLDER}/*.json",))
# `privacy` tells people that a verse's shared events stay.
feature.holds_impersonal(verse_actors, verse_counters, verse_events, verse_relations)
