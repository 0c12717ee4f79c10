"""Who a person is in fiction: one description for each network."""

from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, select

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.features.verse.editor import Editor
from chinwag.features.verse.play import scene
from chinwag.features.verse.settings import feature
from chinwag.features.verse.world import author, has_verse, world
from chinwag.store.tables import personas
from chinwag.turn.call import Call

LONGEST = 500


# "avatar is a good film" is talk.
@feature.command("[<persona> | clear]", spoken=r"$|clear$|an?\s[^?]*$")
async def avatar(call: Call, text: str) -> str:
    """Shows, sets or clears your persona: who you are in stories, and in each verse that you join."""
    line = call.line
    if not text:
        place, current = await stored(call)
        if current and not line.place.private and place != line.place.key:
            return "You set your persona somewhere else. Ask me in private to see it."
        return f"Your persona: {current}" if current else "You have no persona."
    if len(text) > LONGEST:
        raise ChinwagError(f"A persona may have {LONGEST} characters, and that has {len(text):,}.")
    text = "" if text.lower() == "clear" else one_line(call.parts.outbox.clean(text), LONGEST)

    def save(db: Connection) -> None:
        db.execute(personas.delete().where(_of(call)))
        if text:
            row = {"network": call.network, "person": line.person_key, "place": line.place.key, "text": text}
            db.execute(personas.insert(), row)

    def describe(editor: Editor) -> None:
        if played := scene.played_by(editor, line.person_key):
            editor.update(replace(played, summary=text))

    await call.parts.database.run(save, writes=True)
    if has_verse(call) and await call.parts.host.granted(line, ["llm.verse"]):
        await world(call).write(author(call, "avatar"), describe)
    if not text:
        return "Persona cleared."
    return "Persona saved. Others will see it wherever you join a verse or ask for a story."


async def stored(call: Call) -> tuple[str, str]:
    """Where the asker's persona was set, and its text."""
    query = select(personas.c.place, personas.c.text).where(_of(call))
    row = await call.parts.database.run(lambda db: db.execute(query).first())
    return (row.place, row.text) if row else ("", "")


@feature.story_note
async def persona_in_a_story(call: Call) -> str | None:
    _, text = await stored(call)
    return f'If the story is about {call.nick}, who asks for it, they appear as: "{text}"' if text else None


def _of(call: Call) -> ColumnElement[bool]:
    return (personas.c.network == call.network) & (personas.c.person == call.line.person_key)
