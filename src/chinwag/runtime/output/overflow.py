"""Publishes an answer that is too long for IRC as a page, and makes a teaser with its link."""

from collections.abc import Sequence

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.infra.web.page import Page
from chinwag.infra.web.settings import teaser_length
from chinwag.runtime.api.call import Call
from chinwag.runtime.output.outbox import ACTION, max_lines
from chinwag.text.reply import teaser
from chinwag.text.reply.sources import ICON

LONGEST_TITLE = 110
# Bytes for the asker's nick, and for what a job puts first: `Late answer to "…":`.
_MARGIN, _JOB_MARGIN = 45, 90


def overflows(call: Call, reply: str) -> bool:
    """Whether the reply would end in a pointer to `more`, where a link could be given instead."""
    line, services = call.line, call.services
    # A terminal, which has no messenger, shows the whole of any answer.
    if services.host.messenger is None or not services.site.public:
        return False
    # The channel has said no since the question, and the answer will be dropped.
    if services.consent.channels.closed(line.place):
        return False
    lead = ""
    if line.room.name_the_asker and not line.place.private:
        lead = f"{line.person.nick}: "
    if _by_a_job(call):  # It is delivered as one paragraph.
        reply, lead = " ".join(reply.split()), lead + "-" * _JOB_MARGIN
    return not teaser.fits(reply, max(1, call.get(max_lines)), line.room.line_bytes, lead)


async def as_link(
    call: Call, markdown: str, model: str, sources: Sequence[str], notes: Sequence[str], *, plain: bool
) -> str | None:
    """Publish the answer, and return its teaser and link, or None if the page couldn't be saved."""
    clean, markdown = call.services.outbox.clean, markdown.removeprefix(ACTION)
    opening = clean(teaser.opening(markdown))
    title, question = heading(call, opening)
    notes = [clean(note) for note in dict.fromkeys(notes) if note]
    page = Page("answer", title, markdown, question, model, [clean(source) for source in sources], notes, plain)
    try:
        link = f"Full answer: {await call.services.site.publish(call.line, page)}"
    except ChinwagError as error:
        log.warning("A long answer was not published, and waits behind more: %s", error)
        return None
    room = _room_for_teaser(call, link, sources, notes)
    return f"{teaser.shortened(opening, call.get(teaser_length), room)} {link}".strip()


def _room_for_teaser(call: Call, link: str, sources: Sequence[str], notes: Sequence[str]) -> int:
    """Return the bytes that are left of a line beside the link and all else that must fit in it."""
    room = call.line.room.line_bytes - len(f" {link}".encode()) - _MARGIN
    if _by_a_job(call):
        room -= _JOB_MARGIN
    listed = ""
    if sources:
        room -= len(f"{ICON} ".encode())
        listed = f"Sources: {' '.join(sources[:3])}"
    notes_share_the_line = call.get(max_lines) <= 1
    if notes_share_the_line:
        room -= len(" | ".join(["", *notes, listed]).encode())
    return room


def heading(call: Call, otherwise: str) -> tuple[str, str]:
    """Return a page's title and question. Without a question, the title is made of `otherwise`."""
    clean = call.services.outbox.clean
    # An overheard line was not offered for publishing, and a scheduled one may have been given somewhere else.
    question = "" if call.unasked or call.line.replayed else clean(call.question)
    title = " ".join((question or clean(otherwise)).split())
    return teaser.shortened(title, LONGEST_TITLE, 4 * LONGEST_TITLE), question


def _by_a_job(call: Call) -> bool:
    return call.retry or call.line.replayed
