"""Memories, instructions, personas, time zones and usage."""

from collections.abc import Callable, Mapping

from sqlalchemy import Table, select

from chinwag.core.errors import ChinwagError
from chinwag.core.line import EVERYWHERE, Line, Person
from chinwag.features.instruct import instructions
from chinwag.features.memory.patterns import gist
from chinwag.features.memory.tables import memories, memory_candidates
from chinwag.features.verse.tables import personas
from chinwag.infra.store.tables import time_zones, usage
from chinwag.ops.importers.vibebot.move import Declined, Move
from chinwag.ops.importers.vibebot.source import Row, Tables, Unfit
from chinwag.text import times


def _whose(line: Line) -> dict[str, str]:
    return dict(zip(("network", "place", "person"), line.conversation_key, strict=True))


def carry_memories(move: Move, tables: Tables) -> None:
    intake = move.intake
    here = select(memories.c.place, memories.c.person, memories.c.text).filter_by(network=move.private.network)
    known = {(place, person, gist(text)) for place, person, text in intake.db.execute(here)}

    def fact(row: Row) -> dict[str, str]:
        line, text = move.account(row, row.text("source_channel")), row.words("fact")
        if (key := (line.place.key, line.person_key, gist(text))) in known:
            raise Declined("the person has the same fact there already.")
        known.add(key)
        return _whose(line) | {"text": text}

    def memory(row: Row) -> None:
        intake.insert(memories, created=row.time("created_at"), everywhere=False, **fact(row))

    def candidate(row: Row) -> None:
        mentions, last = int(row.number("mentions")) or 1, row.time("last_seen")
        intake.insert(memory_candidates, mentions=mentions, last_seen=last, **fact(row))

    move.each(tables, "memories", "memories", "id nick created_at", memory)
    move.each(tables, "memory_candidates", "candidates for memories", "id nick first_seen", candidate)
    if intake.report.added["memories"]:
        intake.report.note(
            "A memory is now used only where it was learnt. `memories everywhere <id>` lets its owner widen that."
        )


def carry_choices(move: Move, tables: Tables, shown: Mapping[tuple[str, str], str]) -> None:
    """`shown` has the channel, by person and text, in whose verse a persona is on show already."""

    def one_each(source: str, kind: str, table: Table, values: Callable[[Row, Line], dict[str, object]]) -> None:
        query = select(table.c.person).filter_by(network=move.private.network)
        taken = set(move.intake.db.scalars(query))

        def carry(row: Row) -> None:
            line = move.account(row)
            own = values(row, line)
            if line.person_key in taken:
                raise Declined("the person has one here already.")
            taken.add(line.person_key)
            move.intake.insert(table, **{**_whose(line), **own})

        # Not by its time: a person who has erased theirs doesn't get a later one either.
        move.each(tables, source, kind, "nick", carry)

    def instruction(row: Row, _: Line) -> dict[str, object]:
        # Its owner set it for every channel, as VibeBot has no other kind.
        return {"text": row.words("instruction"), "place": EVERYWHERE}

    def persona(row: Row, line: Line) -> dict[str, object]:
        # VibeBot doesn't say where it was set, which may have been in private.
        if not (place := shown.get((line.person_key, text := row.words("persona")), "")):
            move.intake.report.note(
                "A persona that no verse shows is used only in private, until its owner says `avatar share`."
            )
        return {"text": text, "place": place}

    def zone(row: Row, _: Line) -> dict[str, object]:
        try:
            return {"zone": str(times.zone_named(row.text("tz"))), "expires": None}
        except ChinwagError:
            raise Unfit("there is no such zone.") from None

    one_each("user_instructions", "instructions", instructions, instruction)
    one_each("user_avatar_personas", "personas", personas, persona)
    one_each("user_timezones", "time zones", time_zones, zone)


def carry_usage(move: Move, tables: Tables) -> None:
    def call(row: Row) -> None:
        place, name = move.place(row.text("channel")), row.text("nick")
        # As after an erasure, the cost stays and the name goes, where its owner has opted out or couldn't erase it.
        named = name[:1] not in ("", "!") and not move.is_out(place, Person(name, account=name))
        read, written = (int(row.number(f"{side}_tokens")) for side in ("prompt", "completion"))
        cost = row.number("cost")
        move.intake.insert(
            usage,
            at=row.time("timestamp"),
            request_id="",
            network=place.network,
            place=place.key,
            person=move.account(row).person_key if named else "",
            nick=place.fold(name) if named else "",
            workload=row.text("command"),
            model=row.text("model"),
            status=row.text("status") or "success",
            prompt_tokens=read,
            cached_tokens=0,
            completion_tokens=written,
            # VibeBot books an unknown price as nothing.
            cost=None if not cost and read + written else cost,
            elapsed_ms=0,
        )
        if row.text("prompt") or row.text("rendered_prompt") or row.text("error_detail"):
            move.intake.report.leave("the text of usage rows", "chinwag's usage holds no prompts or errors.", "")

    move.each(tables, "usage", "usage rows", "id timestamp", call)
