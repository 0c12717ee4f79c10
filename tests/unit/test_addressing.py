import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.conversation.addressing import Way, address
from chinwag.core.line import Line, Person, Place, Room
from chinwag.core.names import fold


def read(text, *, nick="chinwag", channel="#chan", casemapping="rfc1459", sender="bob", **fields):
    line = Line(Place("net", channel, "", casemapping), Person(sender, "b@host"), text, Room(nick), **fields)
    found = address(line, [nick], ["@"], lambda name: name == "alice")
    return found and (found.way, found.text)


@pytest.mark.parametrize(
    "text",
    ["chinwag: hi", "chinwag, hi", "chinwag hi", "CHINWAG:hi", "  Chinwag : hi ", "@chinwag hi", "@chinwag: hi"]
    + ["chinwag - hi", "chinwag> hi", "chinwag; hi", "chinwag! hi", "chinwag：hi"],
)
def test_the_nick_at_the_start(text):
    assert read(text) == (Way.NICK, "hi")


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("what do you think, chinwag?", "what do you think?"),
        ("what is 2+2? chinwag", "what is 2+2?"),
        ("hello @chinwag", "hello"),
        ("thanks chinwag :)", "thanks chinwag :)"),
        ("who made chinwag?", "who made chinwag?"),
    ],
)
def test_the_nick_at_the_end(text, question):
    assert read(text) == (Way.MENTION if question == text else Way.NICK, question)


@pytest.mark.parametrize(
    "text",
    ["chinwagging all day", "chinwag_away: hi", "chinwag|afk: hi", "chinwag2: hi", "chinwag-dev: hi", "chinwagé: hi"]
    + ["chinwag's answer was odd", "chinwag.py is broken", "chinwag++", "chinwag://open", "chinwag::run() fails"]
    + ["see https://example.org/chinwag", "join #chinwag", "I like notchinwag", "ask chinwag about it"]
    + ["alice: go and ask chinwag", "@ five", "@_@", "@", ""],
)
def test_lines_that_are_not_for_the_bot(text):
    assert read(text) is None


def test_the_nick_as_a_sentences_subject_is_a_mention():
    assert read("chinwag is broken again") == (Way.MENTION, "chinwag is broken again")
    assert read("chinwag is 7 a prime?") == (Way.NICK, "is 7 a prime?")


def test_names_follow_the_casemapping():
    assert read("bot{1}: hi", nick="Bot[1]") == (Way.NICK, "hi")
    assert read("bot{1}: hi", nick="Bot[1]", casemapping="ascii") is None
    assert [fold("É[~", mapping) for mapping in ("ascii", "rfc1459", "strict-rfc1459", "rfc7613")] == [
        "É[~",
        "É{^",
        "É{~",
        "é[~",
    ]


def test_prefixes_private_messages_and_replies():
    assert read("@ask hi") == read("chinwag: @ask hi") == (Way.PREFIX, "ask hi")
    assert read("hi", channel="") == (Way.PRIVATE, "hi")
    assert read("why?", replies_to="Because.") == (Way.REPLY, "why?")
    assert read("alice: look at this", replies_to="Because.") is None


@pytest.mark.parametrize("sender", ["NickServ", "chanserv", "*status"])
def test_services_are_never_answered(sender):
    assert read("Type IDENTIFY to log in", channel="", sender=sender) is None


@given(st.text().map(str.strip).filter(lambda text: text and text[0] != "@"))
def test_a_question_is_passed_on_as_typed(question):
    assert read(f"chinwag: {question}") == (Way.NICK, question)


@given(st.text(st.characters(categories=["Ll", "Nd"]) | st.sampled_from("_|`^[]{}"), min_size=1))
def test_a_longer_nick_is_somebody_else(ending):
    assert read(f"chinwag{ending}: hi") is None
    assert read(f"hi {ending}chinwag") is None


@given(st.text(st.characters() | st.sampled_from("AZaz[]\\~{}|^\ud800É"), max_size=12))
def test_folding_changes_only_ascii_capitals_and_by_rfc1459_four_marks(name):
    lower = "".join(one.lower() if one.isascii() else one for one in name)
    assert fold(name, "ascii") == lower
    assert fold(name, "rfc1459") == lower.translate(str.maketrans("[]\\~", "{}|^"))
