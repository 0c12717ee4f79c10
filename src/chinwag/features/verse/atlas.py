"""Publishes a verse as a page to read."""

from chinwag.features.verse.records import Entity
from chinwag.features.verse.world import world
from chinwag.turn.call import Call
from chinwag.web.page import Page


async def publish(call: Call) -> str:
    verse = world(call)
    call.parts.site.require()
    entities = await verse.read(lambda canon: canon.all(Entity, latest=200))
    if not entities:
        return "This verse is empty, so there is nothing to publish yet."
    text = call.parts.outbox.redact("\n".join(f"    {entity.name}: {entity.summary}" for entity in entities))
    link = await call.parts.site.publish(call.line, Page("story", f"The verse of {call.channel}", text))
    return f"The verse of {call.channel}: {link}"
