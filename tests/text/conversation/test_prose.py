import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.text.conversation.prose import is_command

KNOWN = {
    "nick": {"alice"},
    "channel": {"#chan"},
    "plugin": {"Misc"},
    "command": {"ping"},
    "user": {"owner"},
    "setting": {"plugins.LLM.timeout", "plugins.LLM.x"},
}


def fits(syntax, text, qualified=False, private=False):
    return is_command(
        syntax, text.split(), lambda kind, word: word in KNOWN[kind], qualified=qualified, private=private
    )


@pytest.mark.parametrize(
    ("syntax", "commands", "talk"),
    [
        ("takes no arguments", [""], ["me", "control"]),
        ("[<plugin>] [<command>]", ["", "ping", "Misc ping"], ["me with git", "git", "ping me"]),
        ("[--private] [<plugin>]", ["--private", "Misc"], ["three fruits", "fruits"]),
        ("<nick> <text>", [], ["me a joke", "alice a joke", "alice hello", ""]),
        ("[<channel>] <nick>[, <nick>, ...] [<reason>]", ["alice", "#chan alice for spam"], ["off the meeting"]),
        (
            "<name> [<value>]",
            ["plugins.LLM.timeout 5", "plugins.LLM.x Who are you?"],
            ["files explained", "node.js", "101"],
        ),
        ("[<channel>] [<key>]", ["#chan secret"], ["features", "points?"]),
        ("{add|remove} <name>", ["add thing"], ["thing", "add"]),
    ],
)
def test_only_words_that_fit_and_are_unlike_talk_make_a_command(syntax, commands, talk):
    assert [text for text in commands + talk if fits(syntax, text)] == commands


@pytest.mark.parametrize("value", ["zoe", "zoe.bot", "zoe_", "zoe-bot", "[zoe]", "0.5"])
def test_after_a_name_that_is_unlike_talk_any_one_word_is_a_value(value):
    assert fits("<name> [<value>]", f"nick {value}", qualified=True)
    assert not fits("<name> [<value>]", f"nick {value}?", qualified=True)
    assert not fits("<name> [<value>]", f"nick {value}")


def test_a_password_in_private_is_a_command_even_if_mistyped():
    assert all(fits("<name> <password>", text, private=True) for text in ("ownr secret", "secret", "owner a b"))
    assert not fits("<name> <password>", "this bird", private=True)
    assert not fits("<name> <password>", "allocation explained")


@given(st.text("[]{}|<>ab -.", max_size=40), st.text("ab #.-", max_size=40))
def test_any_plugins_syntax_line_is_safe_to_read_and_never_turns_a_question_into_a_command(syntax, text):
    assert not fits(syntax, f"what is {text}")
