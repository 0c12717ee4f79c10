from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from irctokens import tokenise

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import IrcMessage
from chinwag.core.line import Place
from chinwag.features.irc import arguments, directory

texts = st.text() | st.text("ab#&@:,*?! \r\n\0\x07é", max_size=8)


@given(texts)
def test_whatever_passes_is_one_plain_argument(text):
    for read in (arguments.nick, lambda text: arguments.channel(text, "#&")):
        with suppress(ChinwagError):
            word = read(text)
            assert tokenise(f"X {word}").params == [word]
            assert not set(word) & set(",*?\r\n\0\x07")
            assert read(word) == word


@given(st.text("ab[]!^\\.-#", min_size=1, max_size=20))
def test_a_word_finds_the_names_that_contain_it(word):
    assert arguments.glob(word).match(f"#x{word}y")
    assert not arguments.glob(word).match("xyz")


@pytest.mark.parametrize("emoji", ["👍", "❤️", "👨‍👩‍👧", "🇳🇴", "1️⃣", "👍🏽"])
def test_one_emoji_passes(emoji):
    assert arguments.emoji(f" {emoji} ") == emoji


@pytest.mark.parametrize("text", ["", "a", "1", "👍👍", ":+1:", "👍 hi", "👍" + "\u0301" * 50])
def test_anything_else_is_no_emoji(text):
    with pytest.raises(ChinwagError):
        arguments.emoji(text)


def test_a_list_loses_keys_and_what_the_server_marks_as_hidden():
    rows = [("#a", "1", "[+knt hunter2] hi"), ("#b", "9", "[+nst] x"), ("*", "4", ""), ("#C", "2", "[news] today")]
    found = directory.read([IrcMessage("322", ("bot", *row)) for row in rows], Place("net"))
    assert list(found.items()) == [
        ("#c", directory.Channel("#C", 2, "[news] today")),
        ("#a", directory.Channel("#a", 1, "hi")),
    ]


@given(st.lists(st.lists(texts | st.sampled_from(["#a", "12", "²"]), max_size=5)))
def test_any_list_can_be_read(rows):
    found = directory.read([IrcMessage("322", tuple(row)) for row in rows], Place("net"))
    assert all(channel.users >= 0 for channel in found.values())
