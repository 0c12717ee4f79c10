import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.line import Line, Person, Place, Room
from chinwag.core.names import fold
from chinwag.text.conversation.addressing import Way, address


def read(text, *, nick="chinwag", channel="#chan", casemapping="rfc1459", sender="bob", anywhere=True, **fields):
    line = Line(Place("net", channel, "", casemapping), Person(sender, "b@host"), text, Room(nick), **fields)
    found = address(line, [nick], ["@"], lambda name: name == "alice", anywhere)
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
    + ["chinwag.py is broken", "chinwag++", "chinwag://open", "chinwag::run() fails"]
    + ["see https://example.org/chinwag", "join #chinwag", "I like notchinwag", "see ~/chinwag/src or so"]
    + ["see https://example.org/?q=chinwag&a=1 now", "see https://example.org/你好chinwag now", "in ##chinwag we do"]
    + ["mail me@chinwag or chinwag@example.org", r"in C:\chinwag\x now", "run --chinwag now", "the chinwagж word"]
    + [
        "open my.chinwag now",
        "echo $chinwag now",
        "<ann> chinwag: hi",
        "[12:00] <@ann> lol chinwag no",
        "my-chinwag is up",
        "see example.org/a,chinwag,b now",
    ]
    + ["alice: go and ask chinwag", "@ five", "@_@", "@", ""],
)
def test_lines_that_are_not_for_the_bot(text):
    assert read(text) is None


@pytest.mark.parametrize(
    "text",
    ["lol chinwag ur wrong", "oye chinwag, qué opinas?", "ask Chinwag about it", "我觉得chinwag说得对"]
    + [
        "ну chinwag, а ты?",
        "ねえchinwag、元気？",
        "that was chinwag's answer",
        "well (chinwag) knows",
        "hey chinwag sup",
    ]
    + ["see https://example.org，chinwag你看呢", "ถามchinwagหน่อย", "so—chinwag—why", "hmm...chinwag?! no"],
)
def test_the_nick_in_the_middle_counts_unless_it_is_kept_to_the_ends(text):
    assert read(text)[1] == text
    assert read(text, anywhere=False) is None


@pytest.mark.parametrize(
    "text", ["chinwag你好", "你好chinwag！", "¿chinwag qué tal?", "chinwag야 안녕", "gracias chinwag 🙂"]
)
def test_the_nick_at_an_end_counts_in_any_script(text):
    assert read(text, anywhere=False)[1] == text


def test_an_action_can_only_mention_the_bot():
    assert read("asks chinwag for a beer", action=True) == (Way.MENTION, "asks chinwag for a beer")
    assert read("pokes chinwag", action=True, anywhere=False) == (Way.MENTION, "pokes chinwag")
    assert read("asks chinwag for a beer", action=True, anywhere=False) is None
    assert read("@forget", action=True) is read("waves", action=True, channel="") is None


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
