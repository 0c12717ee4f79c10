"""Tells the owner when the database takes no changes or is damaged. Others hear only when a request fails."""

import asyncio

from chinwag.core.host.post import tell_owner_anywhere
from chinwag.infra.store.database import RESTORE, Unsaved
from chinwag.runtime.api.call import Parts
from chinwag.runtime.api.feature import Feature

feature = Feature("Storage trouble")
LOOK_SECONDS, REPEAT_SECONDS = 30, 3600


@feature.background
async def keep_the_owner_told(parts: Parts) -> None:
    while post := parts.host.post:
        await asyncio.sleep(LOOK_SECONDS)
        try:
            if parts.database.trouble:
                await parts.database.run(lambda _: None, writes=True)  # It may have passed since the last write.
        except Unsaved as error:
            text = (
                f"I can't save anything: {error.cause}. I still answer, but set and deliver no reminders, and keep no "
                "new memories or pages. Context, usage and spending wait in memory, and are lost if I stop."
            )
            if await tell_owner_anywhere(post, text):
                await asyncio.sleep(REPEAT_SECONDS)


@feature.background
async def watch_for_damage(parts: Parts) -> None:
    """Searches the database for damage soon after the start and then hourly, and tells the owner of any."""
    while post := parts.host.post:
        await asyncio.sleep(LOOK_SECONDS)
        await parts.database.search_for_damage()
        damage = parts.database.damage
        if not damage or await tell_owner_anywhere(post, f"My database is damaged: {damage}. {RESTORE}"):
            await asyncio.sleep(REPEAT_SECONDS)
