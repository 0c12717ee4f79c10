"""Tells the owner when the database takes no changes or is damaged. Others hear only when a request fails."""

import asyncio

from chinwag.core.host.messenger import tell_owner_anywhere
from chinwag.infra.store.database import RESTORE, WriteFailed
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Feature

feature = Feature("Storage trouble")
LOOK_SECONDS, REPEAT_SECONDS = 30, 3600


@feature.background
async def keep_the_owner_told(services: Services) -> None:
    while messenger := services.host.messenger:
        await asyncio.sleep(LOOK_SECONDS)
        try:
            if services.database.trouble:
                await services.database.run(lambda _: None, writes=True)  # It may have passed since the last write.
        except WriteFailed as error:
            text = (
                f"I can't save anything: {error.cause}. I still answer, but set and deliver no reminders, and keep no "
                "new memories or pages. Context, usage and spending wait in memory, and are lost if I stop."
            )
            if await tell_owner_anywhere(messenger, text):
                await asyncio.sleep(REPEAT_SECONDS)


@feature.background
async def watch_for_damage(services: Services) -> None:
    """Searches the database for damage soon after the start and then hourly, and tells the owner of any."""
    while messenger := services.host.messenger:
        await asyncio.sleep(LOOK_SECONDS)
        await services.database.search_for_damage()
        damage = services.database.damage
        if not damage or await tell_owner_anywhere(messenger, f"My database is damaged: {damage}. {RESTORE}"):
            await asyncio.sleep(REPEAT_SECONDS)
