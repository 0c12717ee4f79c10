"""Tells the owner when a cap is reached or a price is missing. The caps themselves are in `llm/billing/budget.py`."""

import asyncio
from contextlib import suppress

from chinwag.core.errors import ChinwagError
from chinwag.core.host.messenger import tell_owner_anywhere
from chinwag.llm.billing.caps import periods
from chinwag.llm.workloads import CHAT, CODE, COMPACTION, IMAGE, MEMORY, RESEARCH, SEARCH, VERSE
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Feature, Request

feature = Feature("Spending")

# Each search for the owner costs a WHOIS, in the queue that replies wait in.
RETRY_SECONDS = 300


@feature.gate
async def notice_the_owner(services: Services, request: Request) -> bool:
    budget = services.gateway.budget
    if budget.news and await services.host.granted(request.line, ["owner"]):
        budget.has_news.set()
    return True


@feature.background
async def keep_the_owner_told(services: Services) -> None:
    budget = services.gateway.budget
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(RETRY_SECONDS if budget.news else None):
                await budget.has_news.wait()
        budget.has_news.clear()
        for news in list(budget.news):
            if news.until > services.clock.now() and not await tell_owner_anywhere(
                services.host.messenger, news.text, news.network
            ):
                break
            budget.news.pop(news, None)


@feature.background
async def name_uncounted_models(services: Services) -> None:
    """Log at the start which models no cap counts. One that is set for a channel, or later, is named at first use."""
    budget = services.gateway.budget
    for workload in (CHAT, MEMORY, CODE, SEARCH, RESEARCH, VERSE, COMPACTION, IMAGE):
        with suppress(ChinwagError):  # Whoever uses a model with a wrong name is told.
            model = workload.model(services.host, None)
            if model.behind_api_base and not await budget.estimator.price(model):
                budget.report_uncounted(str(model))


@feature.background
async def begin_each_day(services: Services) -> None:
    """The day's first call then waits for no read, and people's totals go even if no call comes."""
    while True:
        day, _ = periods(services.clock.now())
        await services.gateway.budget.spend_store.refresh()
        await asyncio.sleep(min(day.ends - services.clock.now(), 3600))  # The clock may be set meanwhile.
