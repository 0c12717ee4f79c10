"""Publishes a verse as a page to read."""

import asyncio

from sqlalchemy import Connection

from chinwag.features.verse.atlas import document
from chinwag.features.verse.atlas.survey import survey
from chinwag.features.verse.world import world
from chinwag.infra.store.tables import published_files as files
from chinwag.runtime.api.call import Call, Services


class Press:
    def __init__(self, _: Services) -> None:
        # Or two who asked at once would each find no page and make one, and a page could outlive a purge.
        self.lock = asyncio.Lock()


async def publish(call: Call) -> str:
    """The reply to `verse page`."""
    verse, site = world(call), call.services.site
    site.require()
    async with call.services.state(Press).lock:
        found = await verse.read(survey)
        if not found.entities and not found.events:
            return "This verse is empty, so there is nothing to publish yet. Join it with: verseopt in"
        # The name says which canon the page shows, so it is found again after a restart too.
        prefix = f"verse_{await asyncio.to_thread(document.fingerprint, found)}"
        if not (link := await _published(call, prefix)):
            names = call.channel, call.line.room.nick
            page = await asyncio.to_thread(document.render, found, *names, call.services.outbox.redact)
            link = await site.save(call.line, prefix, "html", page)
    return f"The verse of {call.channel}: {link}"


async def _published(call: Call, prefix: str) -> str:
    """The link to such a page, if it is still there. Its age starts again, so that the link doesn't die at once."""
    site, place, now = call.services.site, call.line.place, call.services.clock.now()
    folder = site.folder.path
    ours = (files.c.network == place.network) & (files.c.place == place.key) & (files.c.folder == str(folder))

    def renew(db: Connection) -> list[str]:
        same = files.update().where(ours, files.c.name.startswith(prefix, autoescape=True))
        return list(db.scalars(same.values(at=now).returning(files.c.name)))

    for name in await call.services.database.run(renew):
        if await asyncio.to_thread((folder / name).is_file):
            return f"{site.base}/{name}"
    return ""
