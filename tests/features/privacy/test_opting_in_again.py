"""`privacy optin` speaks for its sender alone, and only for what they say from then on."""

from dataclasses import replace

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.infra.consent import choices
from chinwag.text.conversation.history_line import HistoryLine

HERE, GATEWAY = Place("net", "#chan"), "~web@gateway"


def said_by(nick, account="", userhost=GATEWAY):
    return Line(HERE, Person(nick, userhost, account), "", Room("chinwag"))


def people(bench):
    return bench.engine.services.consent.people


def who_is_out(bench):
    return [nick for nick in ("ann", "bob", "newcomer") if people(bench).has(said_by(nick))]


@pytest.mark.databases("sqlite", "postgresql")
@pytest.mark.parametrize("account", ["", "bob"])
async def test_a_neighbour_opts_in_for_themselves_only(bench, account):
    ann, bob = said_by("ann"), said_by("bob", account)
    await people(bench).add(ann)
    people(bench).notice(bob, before=replace(bob.person, account=""))
    await people(bench).remove(bob)
    await bench.start()
    assert (people(bench).has(ann), people(bench).has(bob)) == (True, False)
    lines = [HistoryLine(1.0, line.person_key, line.person.nick, "hi") for line in (ann, bob)]
    assert [people(bench).withholds(HERE, said) for said in lines] == [True, False]
    people(bench).add_at_once(bob)
    assert people(bench).has(bob)


async def test_a_host_is_out_until_all_who_asked_have_opted_in(bench):
    for nick in ("ann", "bob"):
        people(bench).add_at_once(said_by(nick))
    await people(bench).remove(said_by("ann"))
    assert who_is_out(bench) == ["bob", "newcomer"]
    await people(bench).remove(said_by("bob"))
    assert who_is_out(bench) == []


async def test_the_right_to_undo_follows_a_change_of_nick(bench):
    await people(bench).add(said_by("ann"))
    people(bench).notice(said_by("ann_away"), before=said_by("ann").person)
    await people(bench).remove(said_by("ann_away"))
    assert who_is_out(bench) == []


async def test_an_opt_out_that_names_no_askers_belongs_to_its_first_nick(bench):
    await bench.stop()
    host = HERE.fold(GATEWAY)
    choices.write(bench.home.data / choices.FILE, [choices.Choice("net", host, 1.0, aliases=("ann!", host, "bob!"))])
    await bench.start()
    await people(bench).remove(said_by("bob"))
    assert who_is_out(bench) == ["ann", "newcomer"]
    await people(bench).remove(said_by("ann"))
    assert who_is_out(bench) == []


@pytest.mark.parametrize("account", ["", "ann"])
async def test_logs_give_up_nothing_from_before(bench, account):
    await people(bench).add(said_by("ann", account))
    people(bench).notice(said_by("ann_away", account), before=said_by("ann", account).person)
    meanwhile = bench.clock.now()
    await bench.skip(60)
    await people(bench).remove(said_by("ann_away", account))
    await bench.start()
    logged = [(nick, at) for nick in ("ann", "ann_away", "carl") for at in (meanwhile, meanwhile + 120)]
    withheld = [
        (nick, at) for nick, at in logged if people(bench).withholds_logged(HERE, HistoryLine(at, f"{nick}!", nick, ""))
    ]
    assert withheld == [("ann", meanwhile), ("ann_away", meanwhile)]
