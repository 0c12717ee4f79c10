"""Storage, erasure and unasked offers, with the clock in the test's hands."""

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.facts import suggestions
from chinwag.features.facts.command import fact
from chinwag.features.facts.fact import Fact
from chinwag.features.facts.settings import feature
from chinwag.features.facts.tables import fact_changes, fact_suggestions
from chinwag.runtime.api.subject import Subject
from chinwag.runtime.dispatch.surroundings import Surroundings

PASSWORD = "How do I reset my password? = Use the link under the login form, and check your mail."
QUESTION = "I forgot my password, how can I get a new one?"


def line(nick, text=""):
    return Line(Place("net", "#chan"), Person(nick, "", nick), text, Room("chinwag"))


async def offers(bench, *lines):
    """Has the bot overhear the lines, and returns what it then says."""
    said = []
    bench.engine.services.host.send = lambda _, pieces: said.extend(piece.text for piece in pieces)
    for nick, text in lines:
        bench.engine.receive(line(nick, text), Surroundings())
    await bench.engine.idle()
    return said


@pytest.mark.databases("sqlite", "postgresql")
async def test_facts_outlast_a_restart_and_their_authors_erasure(bench):
    await bench.ask("add port = 8080", command=fact)
    await bench.ask("alias p = port", command=fact)
    await bench.start()
    services = bench.engine.services
    for nick in ("alice", "bob"):
        await services.database.run(lambda db, nick=nick: suggestions.add(db, line(nick), Fact("a", "b"), 0))
    for data in feature.personal_data:
        assert await data.records(services, Subject.of(line("alice")))
        await data.clear(services, Subject.of(line("alice")))
    assert "alice" not in str(await bench.rows(fact_changes))
    assert [row.nick for row in await bench.rows(fact_suggestions)] == ["bob"]
    assert await bench.ask("list 8080", command=fact) == "1 fact: port"
    assert "Added" in await bench.ask("accept 2", command=fact)


async def test_an_undo_never_takes_another_facts_name(bench):
    for text in ("add a = one", "add b = two", "del a", "alias a = b"):
        await bench.ask(text, command=fact)
    await bench.ask("del a", command=fact)
    await bench.ask("add a = three", command=fact)
    with pytest.raises(ChinwagError, match="names another fact"):
        await bench.ask("undo b", command=fact)


async def test_a_sure_fact_is_offered_once_to_a_question_that_nobody_answers(bench):
    await bench.start(privacyOptInOnly=False, recallByMeaning=True, factsOfferAfter=60)
    await bench.engine.services.embeddings.embedder(wait=None)
    await bench.ask(f"add {PASSWORD}", command=fact)
    assert await offers(bench, ("bob", "which editor should I use for Rust?")) == []
    assert await offers(bench, ("cy", QUESTION), ("di", "cy: ask the admin")) == []
    (offer,) = await offers(bench, ("ed", QUESTION))
    assert offer.startswith('ed: The fact "How do I reset my password?" may help: Use the link')
    assert await offers(bench, ("flo", QUESTION)) == []
    assert not bench.model.requests

    await bench.ask("can't sign in, forgot my credentials")
    assert "under the login form" in str(bench.model.requests[-1].body)


@pytest.mark.parametrize("settings", [{"privacyOptInOnly": False}, {"factsOfferAfter": 60}])
async def test_nothing_is_offered_unless_the_channel_allows_it(bench, settings):
    await bench.start(**settings)
    await bench.ask(f"add {PASSWORD}", command=fact)
    assert await offers(bench, ("ed", "How do I reset my password?")) == []
