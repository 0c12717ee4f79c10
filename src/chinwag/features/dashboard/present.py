"""How things stand now: jobs, and spending against the caps."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, case, func, select

from chinwag.features.dashboard.health import networks
from chinwag.infra.store.tables import jobs, spending
from chinwag.llm.billing import caps
from chinwag.llm.billing.caps import Standing
from chinwag.runtime.api.call import Services

JOB_STATES = ("scheduled", "due", "running", "waiting", "retrying")


@dataclass(frozen=True)
class Allowance:
    # A network and a channel, or two empty strings for the whole bot.
    network: str
    channel: str
    standing: Standing


def count_jobs(db: Connection, now: float) -> Counter[tuple[str, str]]:
    """By kind and state."""
    job = jobs.c
    state = case(
        (job.waits_for != "", "waiting"),
        # A lease that has run out is due again.
        (job.next_at <= now, "due"),
        (job.holder != "", "running"),
        (job.tries > 0, "retrying"),
        else_="scheduled",
    )
    # PostgreSQL can't group by an expression that has parameters.
    each = select(job.kind, state.label("state")).subquery()
    counted = select(each.c.kind, each.c.state, func.count()).group_by(each.c.kind, each.c.state)
    return Counter({(kind, state): count for kind, state, count in db.execute(counted)})


async def question_counts(services: Services, since: float) -> dict[tuple[str, str], Counter[str]]:
    """Return the features' counts of questions, by network and place and then by title. The busiest comes first."""
    channels = defaultdict[tuple[str, str], Counter[str]](Counter)
    for count in services.hooks.channel_counts:
        for title, numbers in (await count(services, since)).items():
            for channel, number in numbers.items():
                channels[channel][title] = number
    return dict(sorted(channels.items(), key=lambda entry: -entry[1].total()))


async def allowances(services: Services) -> list[Allowance]:
    """The bot's day and month, and then the caps of channels that have spent this month, the fullest first."""
    budget, (_, month) = services.gateway.budget, caps.periods(services.clock.now())
    row = spending.c
    spenders = select(row.account).where(row.period == month.name, row.account.startswith(caps.CHANNEL))
    places = map(caps.channel_of, await services.database.run(lambda db: db.scalars(spenders).all()))
    # The host has settings only for its own networks.
    ours = networks(services)
    channels = [
        Allowance(place.network, place.channel, standing)
        for place in places
        if place.network in ours
        for standing in await budget.of_a_channel(place)
        if standing.cap.dollars
    ]
    channels.sort(key=lambda one: -one.standing.spent / one.standing.cap.dollars)
    return [Allowance("", "", standing) for standing in await budget.of_the_bot()] + channels
