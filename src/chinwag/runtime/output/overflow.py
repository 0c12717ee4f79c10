"""An answer that is too long for IRC becomes a page, and a teaser with its link."""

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
    named = line.room.name_the_asker and not line.place.private
    lead = f"{line.person.nick}: " * named
    if _by_a_job(call):  # It is delivered as one paragraph.
        reply, lead = " ".join(reply.split()), lead + "-" * _JOB_MARGIN
    return not teaser.fits(reply, max(1, call.get(max_lines)), line.room.line_bytes, lead)


async def as_link(
    call: Call, markdown: str, model: str, sources: Sequence[str], notes: Sequence[str], *, plain: bool
) -> str | None:
    """The teaser and the link, or None if the page couldn't be saved."""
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
    room = call.line.room.line_bytes - len(link.encode()) - _MARGIN - _JOB_MARGIN * _by_a_job(call) - 1
    room -= len(f"{ICON} ".encode()) * bool(sources)
    if call.get(max_lines) <= 1:  # The notes share the line.
        room -= len(" | ".join(["", *notes, f"Sources: {' '.join(sources[:3])}" * bool(sources)]).encode())
    return f"{teaser.shortened(opening, call.get(teaser_length), room)} {link}".strip()


def heading(call: Call, otherwise: str) -> tuple[str, str]:
    """A page's title and question. Without a question, the title is made of `otherwise`."""
    clean = call.services.outbox.clean
    # An overheard line was not offered for publishing, and a scheduled one may have been given somewhere else.
    question = "" if call.unasked or call.line.replayed else clean(call.question)
    return teaser.shortened(
        " ".join((question or clean(otherwise)).split()), LONGEST_TITLE, 4 * LONGEST_TITLE
    ), question


def _by_a_job(call: Call) -> bool:
    return call.retry or call.line.replayed
