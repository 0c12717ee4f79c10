import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.errors import ChinwagError
from chinwag.features.words import define, key_parameter, spell, synonyms
from chinwag.features.words.answer import Answer
from chinwag.features.words.word import read_word
from chinwag.testing.service import Service, response

ENTRIES = "/api/v2/entries/en/"
UNKNOWN = {"title": "No Definitions Found", "message": "inner", "resolution": "inner"}
WIKTIONARY = "Source: https://en.wiktionary.org/wiki/natter (CC BY-SA 3.0)"
DATAMUSE = "Source: Datamuse, https://www.datamuse.com/api/"
DEFINED = '"natter" /ˈnatə/: (verb) To talk idly. (noun) A chat. (verb) To nag.'
KEY = "test-only-datamuse-key"


def entry(part, *definitions, synonyms=(), inner=()):
    rows = [{"definition": text, "synonyms": inner, "antonyms": []} for text in definitions]
    return {
        "word": "natter",
        "phonetics": [{"audio": ""}, {"text": "/ˈnatə/"}],
        "license": {"name": "CC BY-SA 3.0", "url": "https://creativecommons.org/licenses/by-sa/3.0"},
        "sourceUrls": ["https://en.wiktionary.org/wiki/natter"],
        "meanings": [{"partOfSpeech": part, "definitions": rows, "synonyms": synonyms, "antonyms": []}],
    }


@pytest.fixture
def words(service):
    """Both services, on one stand-in."""
    known = {
        ("sp", "nater"): ["natter", "later"],
        ("sp", "natter"): ["natter", "matter"],
        ("rel_syn", "gab"): ["yak", "jaw"],
        ("rel_syn", "natter"): ["chaffer"],
    }

    def datamuse(visit):
        found = [word for pair in visit.query.items() for word in known.get(pair, ())]
        return response([{"word": word, "score": 100 - rank} for rank, word in enumerate(found)])

    service.answer_with("/words", datamuse)
    verb = entry("verb", "To talk idly.", "To nag.", synonyms=["chat", "Natter"], inner=["gossip", "chat"])
    service.answer(ENTRIES + "natter", [verb, entry("noun", "A chat.")])
    for word in ("gab", "oxygen", "ice cream"):
        service.answer(ENTRIES + word, [entry("noun", "Something.")])
    for word in ("nater", "zzxq"):
        service.answer(ENTRIES + word, UNKNOWN, 404)
    return service


def addresses(url):
    return {"plugins.Words.dictionary_url": url, "plugins.Words.datamuse_url": url}


@pytest.fixture
async def room(channel, words):
    for name, url in addresses(words.url).items():
        await channel.set_globally(name, url)
    return channel


@pytest.fixture
async def run(bench, words):
    async def run(command, text):
        try:
            return await bench.ask(text, command=command)
        except ChinwagError as error:
            return str(error)

    await bench.start(**addresses(words.url), commandRateLimitCount=0)
    return run


async def test_each_command_answers_with_its_credit(room, model):
    for text in ("@define natter", "@dict Natter?", "chinwag: define natter", 'chinwag: dict "natter"'):
        assert await room.say("alice", text) == [f"alice: {DEFINED}", WIKTIONARY]
    assert await room.say("alice", "@synonyms natter") == ['alice: Synonyms of "natter": chat, gossip', WIKTIONARY]
    assert await room.say("alice", "@syn gab") == ['alice: Synonyms of "gab": yak, jaw', DATAMUSE]
    wrong = '"nater" is not a word that I know. Did you mean: natter, later'
    assert await room.whisper("alice", "spell nater") == [wrong, DATAMUSE]
    assert await room.say("alice", "@spell") == ["alice: Usage: spell <word>"]
    assert not model.requests


async def test_talk_is_not_looked_up(room, words, model):
    nouns = ("dict comprehension", "syn flood", "syn ack", "spell slots")
    for text in ("define success for me", "spell it out", "spell it", "define that", "synonyms are hard", *nouns):
        assert await room.say("alice", f"chinwag: {text}") == ["alice: OK."]
        assert text in model.requests[-1].question
    assert not words.visits


async def test_the_credit_is_shown_however_long_the_entry(room, words):
    words.answer(ENTRIES + "natter", [entry("verb", *(f"{number} {'très ' * 200}" for number in range(50)))])
    first, credit = await room.say("alice", "@define natter")
    assert first.endswith("très…") and credit == WIKTIONARY
    await room.set(multilineMaxLines=0)
    (only,) = await room.say("alice", "@define natter")
    assert only.endswith(f"très… | {WIKTIONARY}")


async def test_the_tool_is_offered_on_request_and_code_adds_the_credit(room, model):
    await room.say("alice", "chinwag: hello")
    assert "dictionary" not in model.requests[-1].tools
    await room.set(tools="+dictionary")
    assert (await room.use("alice", "dictionary", word="Natter"))["result"] == DEFINED
    assert room.heard[-1] == WIKTIONARY
    assert "yak, jaw" in (await room.use("alice", "dictionary", word="gab", want="synonyms"))["result"]
    assert "natter, later" in (await room.use("alice", "dictionary", word="nater", want="spelling"))["result"]
    assert room.heard[-1] == DATAMUSE


async def test_unknown_words_and_empty_replies(run, words):
    assert await run(define, "nater") == f'No definition found for "nater". Did you mean: natter, later\n{DATAMUSE}'
    assert await run(synonyms, "nater") == f'No synonyms found for "nater". Did you mean: natter, later\n{DATAMUSE}'
    assert await run(synonyms, "oxygen") == 'No synonyms found for "oxygen".'
    assert await run(spell, "natter") == f'"natter" looks right. Similar words: matter\n{DATAMUSE}'
    assert await run(spell, "zzxq") == f'"zzxq" is not a word that I know. I have no suggestions.\n{DATAMUSE}'
    for body, status in ((UNKNOWN, 404), ([], 200), ([entry("noun")], 200)):
        words.answer(ENTRIES + "zzxq", body, status)
        assert await run(define, "zzxq") == 'No definition found for "zzxq".'


async def test_a_phrase_stays_inside_its_path(run, words):
    assert (await run(define, " Ice   Cream ")).startswith('"ice cream"')
    for phrase in ("a/../../b", "c#", "50%25 café"):
        await run(define, phrase)
        assert words.visits[-1].path == ENTRIES + phrase


async def test_an_entry_with_little_in_it_is_still_credited(run, words):
    meanings = [None, {"definitions": [7, {"definition": "A\r\n\x02chat."}], "synonyms": None}]
    words.answer(ENTRIES + "natter", [{"meanings": meanings, "license": None, "sourceUrls": "x"}])
    assert await run(define, "natter") == '"natter": A chat.\nSource: Free Dictionary API, https://dictionaryapi.dev/'


FAULTS = [
    (UNKNOWN, 500, "it answered HTTP 500"),
    (b"inner", 429, "it has had too many requests"),
    (b"<html>inner", 404, "it answered HTTP 404"),
    (b" " * 2**22, 200, "its reply is larger than 2 MiB"),
    *((body, 200, "I can't read its reply") for body in (b"", b"<html>inner", b"\xff", UNKNOWN, [1], [{"inner": 1}])),
]


async def test_datamuse_stands_in_for_a_failing_dictionary(run, words):
    for body, status, why in FAULTS:
        words.answer(ENTRIES + "natter", body, status)
        assert await run(define, "natter") == f"The dictionary is unavailable: {why}."
        assert await run(synonyms, "natter") == f'Synonyms of "natter": chaffer\n{DATAMUSE}'


async def test_the_dictionary_stands_in_for_a_failing_datamuse(run, words):
    for body, status, why in [*FAULTS, (b"", 401, "it refused me, so the bot's owner should set DATAMUSE_API_KEY")]:
        words.answer("/words", body, status)
        assert await run(spell, "nater") == await run(synonyms, "gab") == f"Datamuse is unavailable: {why}."
        assert await run(spell, "natter") == f'"natter" looks right.\n{WIKTIONARY}'
        assert await run(define, "nater") == 'No definition found for "nater".'


async def test_the_key_goes_to_datamuse_and_nowhere_else(run, bench, words, monkeypatch, caplog):
    await run(spell, "natter")
    assert [set(visit.query) for visit in words.visits] == [{"sp", "max"}, set()]
    monkeypatch.setenv("DATAMUSE_API_KEY", KEY)
    await run(define, "nater")
    assert [visit.query.get("k") for visit in words.visits[-2:]] == [None, KEY]

    await bench.start(**addresses(words.url), **{"plugins.Words.datamuse_key_parameter": "key"})
    words.answer("/words", {"error": f"bad key {KEY}"}, 403)
    assert (await run(synonyms, "gab")).endswith("should check DATAMUSE_API_KEY and datamuse_key_parameter.")
    assert dict(words.visits[-1].query) == {"rel_syn": "gab", "max": "20", "key": KEY}

    async with Service() as gone:
        await bench.start(**addresses(gone.url))
    assert await run(spell, "natter") == "Datamuse is unavailable: I can't reach it."
    assert KEY not in caplog.text


@pytest.mark.parametrize("name", ["", "sp", "a=b"])
def test_the_keys_parameter_needs_a_name_of_its_own(name):
    with pytest.raises(ChinwagError, match="datamuse_key_parameter must be a name"):
        key_parameter.parse(name)


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("“Cat”?", "cat"),
        ("'cat'", "cat"),
        ("Don’t", "don't"),
        ("'tis", "'tis"),
        ("E.g.", "e.g."),
        ("cafe\u0301", "café"),
    ],
)
def test_a_word_is_read_as_it_was_meant(typed, word):
    assert read_word(typed) == word


@pytest.mark.parametrize(("typed", "cause"), [("x" * 65, "64 characters"), ("c?t", "whole word"), ("../", "letters")])
def test_what_is_no_word_is_refused(typed, cause):
    with pytest.raises(ChinwagError, match=cause):
        read_word(typed)


@given(
    st.from_regex(r"[a-zé]{1,9}([ -][a-z]{1,9})?", fullmatch=True), st.sampled_from(["{}", ' "{}" ', "<{}>!", "{}."])
)
def test_case_and_wrapping_make_no_difference(word, form):
    assert read_word(form.format(word.upper())) == word


@given(st.lists(st.text("aé語 ", min_size=1, max_size=300), max_size=9), st.integers(200, 450), st.integers(0, 3))
def test_an_answer_fits_its_lines_and_ends_with_its_credit(items, size, lines):
    rows = Answer("Heading:", tuple(items), WIKTIONARY).fitted(size, lines).split("\n")
    assert len(rows) <= max(lines, 1) and all(len(row.encode()) <= size for row in rows)
    assert rows[0].startswith("Heading:") and rows[-1].endswith(WIKTIONARY)


async def test_a_misspelling_that_datamuse_lists_is_not_called_right(run, words):
    words.answer("/words", [{"word": "recieve"}, {"word": "receive"}])
    verdicts = {
        "is a common misspelling. Did you mean": ([entry("verb", "Misspelling of receive.")], 200),
        "is not in the dictionary, so it may be misspelled. Did you mean": (UNKNOWN, 404),
        "is in use, but the dictionary is down, so I can't be sure that it is right. Similar words": (UNKNOWN, 500),
        "looks right. Similar words": ([entry("verb", "Misspelling of receive.", "A sense of its own.")], 200),
    }
    for verdict, reply in verdicts.items():
        words.answer(ENTRIES + "recieve", *reply)
        assert await run(spell, "recieve") == f'"recieve" {verdict}: receive\n{DATAMUSE}'
