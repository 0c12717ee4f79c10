"""The model's way to edit canon. It adds and rewords; no argument makes it delete, blank or retire anything."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.features.verse.editor import LONGEST_TEXT, Editor, require_active
from chinwag.features.verse.records import Entity, folded
from chinwag.features.verse.settings import feature
from chinwag.features.verse.world import author, has_verse, world
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.tool import BadArguments
from chinwag.text.checks.claims import Effect

MOST_ENTITIES = 32


def _add_entity(editor: Editor, kind: str, name: str, summary: str = "") -> str:
    if kind.lower() == "avatar":
        raise ChinwagError("Only a player makes an avatar. Use npc, place, faction or item.")
    entity = editor.add_entity(kind, name, summary)
    return f"Added the {entity.kind} {entity.name} (#{entity.id})."


def _add_event(editor: Editor, summary: str, *entities: str) -> str:
    return f"Added event #{editor.add_event(summary, 'llm', [_entity(editor, ref).id for ref in entities]).id}."


def _add_relation(editor: Editor, source: str, kind: str, target: str, note: str = "") -> str:
    ends = _entity(editor, source), _entity(editor, target)
    for known in editor.relations_of([ends[0].id]):
        if (known.source, known.target, folded(known.kind)) == (ends[0].id, ends[1].id, folded(kind)):
            note = note or known.note
    return f"Added relation #{editor.relate(ends[0], kind, ends[1], note).id}."


def _set_attribute(editor: Editor, ref: str, key: str, value: str) -> str:
    return f"Set {key} of {editor.set_attribute(_entity(editor, ref), key, value).name}."


def _update_entity(editor: Editor, ref: str, name: str = "", summary: str = "") -> str:
    if not (name or summary):
        raise BadArguments("update_entity needs a name or a summary.")
    entity = _entity(editor, ref)
    entity = editor.update(replace(entity, name=name or entity.name, summary=summary or entity.summary))
    return f"Updated {entity.name} (#{entity.id})."


# The keys of each payload, in the order of the function's parameters. One with ? may be left out.
_OPERATIONS: dict[str, tuple[Callable[..., str], str]] = {
    "add_entity": (_add_entity, "kind name summary?"),
    "add_event": (_add_event, "summary entities?"),
    "add_relation": (_add_relation, "from kind to note?"),
    "set_attribute": (_set_attribute, "entity key value"),
    "update_entity": (_update_entity, "entity name? summary?"),
}
_SPELLINGS = {"entity_id": "entity", "id": "entity", "entity_ids": "entities", "from_id": "from", "to_id": "to"}
_KEYS = "; ".join(f"{op}: {keys}" for op, (_, keys) in _OPERATIONS.items())


@feature.tool(
    capability="llm.verse.edit",
    profiles=("verse",),
    available=has_verse,
    effects=Effect.SAVE,
    most_per_turn=8,
    examples=(
        ("add the harbour to canon", {"op": "add_entity", "payload": {"kind": "place", "name": "The Harbour"}}),
        (
            "make it canon that Oswin's trade is maps",
            {"op": "set_attribute", "payload": {"entity": "Oswin", "key": "trade", "value": "maps"}},
        ),
    ),
    cue=r"\b(?:canon|rename)\b",
    approval="Change the story's canon",
)
async def verse_edit(
    call: Call,
    op: Literal["add_entity", "add_event", "add_relation", "set_attribute", "update_entity"],
    payload: Annotated[dict[str, Any], f"{_KEYS}. An entity is a name or #id; kinds: npc, place, faction, item"],
) -> str:
    """Add to the story's canon, or correct it, when asked to."""
    operation, keys = _OPERATIONS[op]
    given = {_SPELLINGS.get(key, key): value for key, value in payload.items() if value is not None}
    if given.keys() - set(keys.replace("?", "").split()):
        raise BadArguments(f"The payload of {op} has only these keys: {keys}.")
    values = []
    for key in keys.split():
        value = given.get(name := key.rstrip("?"), "")
        if name != "entities":
            values.append(_text(call, name, value))
            if not values[-1] and name == key:
                raise BadArguments(f"{op} needs {key}, which can't be empty.")
        elif len(refs := value if isinstance(value, list) else [value] * (value != "")) <= MOST_ENTITIES:
            values += [_text(call, name, ref) for ref in refs]
        else:
            raise BadArguments(f"An event may name {MOST_ENTITIES} entities.")
    return await world(call).write(author(call, "verse_edit"), lambda editor: operation(editor, *values))


def _text(call: Call, key: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise BadArguments(f"{key} must be text.")
    return one_line(call.services.outbox.clean(str(value)), LONGEST_TEXT + 1)


def _entity(editor: Editor, ref: str) -> Entity:
    return require_active(editor.entity(f"#{ref}" if ref.isdecimal() and not editor.named(ref) else ref))
