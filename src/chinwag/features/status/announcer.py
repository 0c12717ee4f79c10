"""Turns a poll into announcements.

What a channel knows and the lines that tell it are stored in one transaction, after any rewriting. A process that
dies before then finds the same news at its next poll; one that dies later has the lines waiting as jobs.
"""

import asyncio
import json
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files

from sqlalchemy import Connection

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.core.logs import log
from chinwag.features.status import messages, told
from chinwag.features.status.news import Event, News, Poll, news
from chinwag.features.status.pages import Page
from chinwag.infra.store.jobs import Owner
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.messages import Message, Prompt
from chinwag.llm.workloads import Workload, assistant_model
from chinwag.runtime.api.call import Services
from chinwag.text.reply.model_markup import for_people

INSTRUCTIONS = files(__package__).joinpath("rewrite.txt").read_text("utf-8").strip()
STATUS = Workload("status", (assistant_model,))
# Usage is booked to a name that no nick can be.
BOOKED_TO = Person("(status)")
# A reasoning model spends most of them before it writes.
MOST_TOKENS = 1000
REWRITE_PATIENCE = 45
# More news than this from one poll makes a single line.
MOST_LINES = 3


async def announce(services: Services, page: Page, poll: Poll, audience: Callable[[], Sequence[Place]]) -> None:
    """`audience` is asked again at the end, since a channel may switch off while the model writes."""
    jobs, rewrites = services.jobs, dict[News, str | None]()
    closed = services.consent.channels.closed
    services.reply_traces.begin("a status page had news")
    for place in (place for place in audience() if not closed(place)):
        knowledge = await services.database.run(partial(told.knowledge, place=place, url=page.url))
        loud = [one for one in news(knowledge, poll) if not one.quiet]
        for one in loud if len(loud) <= MOST_LINES else ():
            if one not in rewrites and one.event is not Event.MISSED and not messages.is_late(one, poll.at):
                rewrites[one] = await _rewrite(services, place, page, one)

    def store(db: Connection, places: Sequence[Place]) -> None:
        for place in places:
            knowledge = told.knowledge(db, place, page.url)
            told.record(db, place, page.url, knowledge, found := news(knowledge, poll), poll.at)
            loud = [one for one in found if not one.quiet]
            by_model = {one: services.outbox.marked_for(place, text or "") for one, text in rewrites.items()}
            by_model = {} if closed(place) else by_model
            lines = [by_model.get(one) or messages.template(page, one, poll.at) for one in loud]
            for line in lines if len(lines) <= MOST_LINES else [messages.digest(page, loud)]:
                jobs.say(
                    db, owner := Owner(place.network, place.key, "", "", "", "", ""), line, due=services.clock.now()
                )
                services.reply_traces.write(db, owner)

    await jobs.change(partial(store, places=audience()))


async def _rewrite(services: Services, place: Place, page: Page, one: News) -> str | None:
    now = services.clock.now()
    if not await services.database.run(partial(told.spend_a_rewrite, now=now)):
        return None
    facts = services.outbox.clean(json.dumps(messages.facts(page, one), ensure_ascii=False))
    purpose = Purpose(Line(place, BOOKED_TO, "", Room(""), now), STATUS, "status_announce", background=True)
    try:
        async with asyncio.timeout(REWRITE_PATIENCE):
            answer = await services.gateway.complete(
                Prompt(INSTRUCTIONS, (Message("user", facts),), MOST_TOKENS), purpose
            )
    except (ChinwagError, TimeoutError) as error:
        log.warning("An announcement keeps its template: %s", str(error) or "the model took too long.")
        return None
    if not (line := None if answer.cut else messages.rewritten(page, one, for_people(answer.text))):
        log.info("An announcement keeps its template: the rewrite %s.", "was cut" if answer.cut else "was not faithful")
    return line
