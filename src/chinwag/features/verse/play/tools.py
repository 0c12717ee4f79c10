"""The narrator's tools, which act as the asker's avatar."""

from typing import Annotated

from chinwag.core.setting import Scope, positive
from chinwag.features.verse import lore
from chinwag.features.verse.play import effects, patterns, scene
from chinwag.features.verse.settings import feature
from chinwag.features.verse.world import author, has_verse, world
from chinwag.runtime.api.call import Call
from chinwag.text.checks.claims import Effect

chat_records = feature.setting(
    "verseChatRecordEnabled", False, Scope.CHANNEL, "Whether somebody with an avatar may record events from plain chat."
)
most_names = feature.setting(
    "verseAutoEntityMaxNamesPerCall", 8, Scope.CHANNEL, "Actors that one recorded event may name.", positive, most=50
)

_GOING = r"(?:go|walk|head|run|travel|return|ride|climb|hurry|move)s?\b.{0,20}\b(?:to|into|towards?)\b"


@feature.tool(
    capability="llm.verse",
    is_a_move=True,
    profiles=("verse",),
    available=has_verse,
    effects=Effect.SAVE,
    most_per_turn=4,
    examples=(
        ("I hand Oswin my rope", {"verb": "give", "target": "Oswin", "details": "a rope"}),
        ("I follow Oswin", {"verb": "follow", "target": "Oswin"}),
    ),
    cue=r"\b(?:i|we)\b|\*|\b(?:follow|flee)",
    sure_cue=r"^\W*i (?:follow|flee)\b",
)
async def verse_act(
    call: Call, verb: Annotated[str, "move, flee and follow change their place"], target: str = "", details: str = ""
) -> str:
    """Record what the player's character does."""
    return await world(call).write(author(call, "verse_act"), lambda editor: effects.act(editor, verb, target, details))


@feature.tool(
    capability="llm.verse",
    is_a_move=True,
    profiles=("verse",),
    available=has_verse,
    effects=Effect.SAVE,
    most_per_turn=2,
    examples=(("I walk down to the harbour", {"place_name": "the harbour"}),),
    cue=rf"\b{_GOING}|\benter",
    sure_cue=rf"^\W*(?:i |we )?{_GOING}",
)
async def verse_move(call: Call, place_name: str) -> str:
    """Move the player's character to a known place."""
    return await world(call).write(author(call, "verse_move"), lambda editor: effects.move(editor, place_name))


@feature.tool(
    capability="llm.verse",
    is_a_move=True,
    profiles=("verse",),
    available=has_verse,
    examples=(("I look at the statue", {"target": "the statue"}),),
    cue=r"\b(?:look|examine|inspect|study|where am i|who is here)",
)
async def verse_look(call: Call, target: Annotated[str, "empty for the surroundings"] = "") -> str:
    """Describe a character, place or thing of the story."""
    return await world(call).read(lambda canon: scene.look_at(canon, call.line.person_key, target))


@feature.tool(
    capability="llm.verse",
    is_a_move=True,
    profiles=("verse",),
    available=has_verse,
    examples=(("what happened to the bridge?", {"query": "bridge"}),),
    cue=r"\b(?:happened|remember|recall|last time|earlier|(?:who|what|when|where) did)\b",
)
async def verse_recall(call: Call, query: str) -> list[str] | str:
    """Find past events of the story."""
    return [event.summary for event in await lore.recall(world(call), query)] or "No such event is recorded."


def _may_record(call: Call) -> bool:
    from_chat = call.get(chat_records) and not call.unasked and not patterns.out_of_character(call.question)
    return has_verse(call) and (call.route == "verse" or from_chat)


@feature.tool(
    capability="llm.verse",
    is_a_move=True,
    profiles=("verse", "chat"),
    available=_may_record,
    effects=Effect.SAVE,
    most_per_turn=4,
    examples=(
        ("a pedlar named Oswin sells Edda a map", {"summary": "Oswin sells Edda a map", "actors": ["Oswin", "Edda"]}),
    ),
    cue=r"\b(?:record|named|called|arrives?|appears?|meanwhile|suddenly)\b|\w (?-i:[A-Z][a-z]{2})",
)
async def verse_record(
    call: Call, summary: Annotated[str, "one sentence"], actors: Annotated[list[str] | None, "proper names"] = None
) -> effects.Recorded:
    """Record an event of the story, and any new characters in it."""
    irc, most = call.services.host.irc, call.get(most_names)
    members = await irc.members(call.line) if irc else ()
    names = [call.services.outbox.clean(name) for name in actors or ()]
    by = author(call, "verse_record")
    return await world(call).write(by, lambda editor: effects.record(editor, summary, names, most, members))
