"""Lets "now add tests to that" reach the code, of which the conversation holds only a link.

The code is read from its page's raw files, and found only through a link that is still in the conversation. So it
outlasts a restart, and `forget`, erasure and expiry hold for it too.
"""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from chinwag.infra.store.tables import published_files
from chinwag.runtime.api.call import Call
from chinwag.text.reply import fences

REFERS_BACK = re.compile(
    r"^\W*(?:now|also|and|but|then|add|fix|change|rewrite|port|convert|make)\b|https?://"
    r"|\b(?:it|this|those|them|same|again|instead|above|previous|earlier)\b"
    r"|\b(?:to|for|of|in|do|make|fix) that\b|\bthat\W*$|\b(?:the|that|your) (?:code|script|function|class|program)\b",
    re.IGNORECASE,
)
_PAGE_NAME = re.compile(r"/(code_[0-9a-f]+)\.html")


async def find(call: Call) -> str:
    """Returns the code that the request points to, or else the asker's latest here, or else anybody's."""
    line = call.line
    replies = [said for said in reversed(call.services.context.history(line)) if said.by_bot]
    replies.sort(key=lambda said: said.person != line.person_key)
    texts = [call.question, line.replies_to, *(said.text for said in replies)]
    for page in (name for text in texts for name in _PAGE_NAME.findall(text)):
        with suppress(OSError):  # The page has just expired, or the operator has deleted its files.
            if code := await _code_on(call, page):
                return code
    return ""


async def _code_on(call: Call, page: str) -> str:
    """Returns the page's listings in fences, if it was made at the call's place."""
    files = published_files.c
    query = select(files.folder, files.name).where(
        files.network == call.network,
        files.place == call.line.place.key,
        files.name.startswith(f"{page}-", autoescape=True),
    )
    rows = await call.services.database.run(lambda db: db.execute(query.order_by(files.id)).all())
    listings = [await asyncio.to_thread(Path(row.folder, row.name).read_text, "utf-8", "replace") for row in rows]
    return fences.join(fences.Block(code.removesuffix("\n")) for code in listings)
