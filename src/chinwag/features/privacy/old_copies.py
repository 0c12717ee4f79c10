"""Deletes the copies of the database from before migrations, once they hold data that somebody has erased.

A copy is the operator's way back to the earlier version, so it is always left for `KEPT_DAYS`.
"""

import asyncio
import glob
from pathlib import Path

from sqlalchemy import func, select

from chinwag.core.logs import log
from chinwag.features.privacy.settings import feature
from chinwag.infra.consent.erasures import Erased
from chinwag.infra.store.configured import sqlite_file
from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.schema import BEFORE_MIGRATION
from chinwag.infra.store.tables import erasures
from chinwag.runtime.api.call import Services

KEPT_DAYS = 30
FIRST_LOOK_SECONDS, LOOK_SECONDS = 60, 3600


@feature.background
async def keep_deleting_old_copies(services: Services) -> None:
    """Looks for such copies soon after the start, and then hourly."""
    await asyncio.sleep(FIRST_LOOK_SECONDS)
    while True:
        try:
            await delete_old_copies(services)
        except (DatabaseError, OSError) as error:
            log.error("Copies of the database from before migrations may still hold erased data: %s", error)
        await asyncio.sleep(LOOK_SECONDS)


async def delete_old_copies(services: Services) -> None:
    """Deletes each copy that is older than both `KEPT_DAYS` and the latest `privacy erase`."""
    query = select(func.max(erasures.c.at)).where(erasures.c.kind == Erased.PERSON.value)
    last_erasure = await services.database.run(lambda db: db.scalar(query))
    if last_erasure is None:
        return
    before = min(last_erasure, services.clock.now_for_deleting() - KEPT_DAYS * 86_400)
    await asyncio.to_thread(_delete_copies, sqlite_file(services.host, services.host.data_folder), before)


def _delete_copies(database: Path, made_before: float) -> None:
    for copy in database.parent.glob(f"{glob.escape(database.name)}{BEFORE_MIGRATION}*"):
        if copy.is_file() and copy.stat().st_mtime < made_before:
            copy.unlink()
            log.warning(
                "Deleted %s: it was over %s days old, and somebody has erased their data since.", copy, KEPT_DAYS
            )
