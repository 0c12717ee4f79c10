"""A client chooses its own `~ident`, so changing it must renew nothing."""

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.reminders.agenda import MOST_PENDING
from chinwag.features.reminders.commands import remind


def said_by(nick, userhost, account=""):
    return Line(Place("net", "#chan"), Person(nick, userhost, account), "hi", Room("chinwag"))


async def test_a_new_ident_does_not_renew_the_rate_limit(channel, model):
    await channel.set_globally("askUnregRateLimitCount", 2)
    senders = [f"n{number}!~i{number}@Home.example" for number in range(5)]
    for sender in (*senders, "known!real@home.example", "far!~i0@elsewhere.example"):
        await channel.inject(f":{sender} PRIVMSG {channel.name} :chinwag: hi")
    assert [text.split(" (")[0] for text in channel.heard] == [
        "n0: OK.",
        "n1: OK.",
        "n2: Rate limit reached",
        "known: OK.",
        "far: OK.",
    ]


async def test_a_new_ident_does_not_renew_the_allowance(bench):
    await bench.start(modelPrices="scripted=0.1/call", budgetDailyPerPerson=0.1)
    await bench.ask(nick="ann", account="", userhost="~a@host")
    with pytest.raises(ChinwagError, match="Your budget"):
        await bench.ask(nick="anne", account="", userhost="~b@host")
    assert await bench.ask(nick="bob", account="bob", userhost="~b@host") == "OK."


@pytest.mark.databases("sqlite", "postgresql")
async def test_a_new_ident_does_not_renew_the_cap_on_reminders(bench):
    await bench.start(enforceRateLimits=False)

    def set_one(number, userhost):
        return bench.ask(f"in {number + 1} hours task {number}", f"n{number}", remind, "", userhost=userhost)

    for number in range(MOST_PENDING):
        await set_one(number, f"~i{number}@host")
    with pytest.raises(ChinwagError, match="reached the limit"):
        await set_one(30, "~fresh@HOST")
    for other in ("verified@host", "~i0@ghost", "~i0@h_st"):
        assert "set for" in await set_one(31, other)


async def test_an_opt_out_follows_a_new_ident_and_spares_the_neighbours(bench):
    people = bench.engine.services.consent.people
    await people.add(said_by("ann", "~a@gateway"))
    assert people.has(said_by("Ann", "~b@gateway"))
    assert not people.has(said_by("bob", "~b@gateway"))
    assert not people.has(said_by("ann", "~a@elsewhere"))
    await people.remove(said_by("ann", "~b@gateway"))
    assert not people.has(said_by("ann", "~b@gateway"))
