import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.line import Line, Person, Place, Room
from chinwag.text.conversation import cues
from chinwag.text.conversation.history_line import HistoryLine
from chinwag.text.conversation.passive import LATE_SECONDS, MOST_LINES_SINCE, Hold, Opening, Passive, Rules, State, Why
from chinwag.text.conversation.window import LineKind, ThreadedLine

QUESTION = "how do I undo a git commit?"


class Talk:
    def __init__(self, probability=1.0, cap=3, words=(), roll=None):
        self.rules = Rules(probability, cap, 180, 120, words, 4)
        self.passive = Passive(roll or random.Random(0).random)
        self.now, self._numbers = 0.0, itertools.count()

    def say(self, nick, text, parent=None, kind=LineKind.OVERHEARD, **marks):
        line, number = Line(Place("net", "#c"), Person(nick), text, Room("bot"), **marks), next(self._numbers)
        heard = ThreadedLine(kind, line, HistoryLine(0, "", nick, text), number, number if parent is None else parent)
        return self.passive.hear(heard, self.now, self.rules)

    def objection(self, opening):
        return self.passive.objection(opening, self.now, self.rules)

    def reply(self, opening, spoke=True):
        assert self.objection(opening) is None
        self.passive.begin(opening)
        self.passive.end(opening, self.now, self.rules, spoke)

    def state_after(self, seconds):
        self.now += seconds
        return self.passive.state(self.now, self.rules)


@pytest.mark.parametrize(
    "text",
    [
        QUESTION,
        "anyone know a good editor",
        "hey guys, what's the best way to resize a partition",
        "Question: is ext4 safe on SD cards?",
        "HOW DO YOU exit vim",
        "actually, why is the sky blue?",
        "このエラーは何ですか？",
    ],
)
def test_a_question_to_the_room_is_an_opening(text):
    assert Talk().say("alice", text).why is Why.QUESTION


@pytest.mark.parametrize(
    ("text", "hold"),
    [
        ("nice weather today", Hold.NO_CUE),
        ("look at https://example.org/a?b=c please", Hold.NO_CUE),
        ("what?", Hold.NO_CUE),
        ("is anyone here?", Hold.NO_CUE),
        ("hi all, how are you doing?", Hold.NO_CUE),
        ("bob: how do I exit vim?", Hold.FOR_ANOTHER),
        ("hey bob, how do I exit vim?", Hold.FOR_ANOTHER),
        ("did you try turning it off?", Hold.FOR_ANOTHER),
        ("!ask what is the time?", Hold.FOR_ANOTHER),
    ],
)
def test_other_lines_are_not(text, hold):
    assert Talk().say("alice", text) is hold


def test_people_who_are_talking_are_left_to_it():
    talk = Talk()
    talk.say("bob", "alice: edit fstab")
    assert talk.say("alice", "and where is that?") is Hold.FOR_ANOTHER
    talk.say("alice", "bob: found it")
    talk.say("bob", "alice: good")
    assert talk.say("bob", "is the disk listed now?") is Hold.FOR_ANOTHER
    assert isinstance(talk.say("bob", "does anybody else know fstab?"), Opening)
    talk.now += 121
    assert isinstance(talk.say("alice", "and where is that?"), Opening)


@pytest.mark.parametrize(
    ("nick", "text", "marks", "hold"),
    [
        ("bob", "Alice: git reset", {}, Hold.ANSWERED),
        ("bob", "use reset", {"parent": 0}, Hold.ANSWERED),
        ("bob", "use reset", {"reply_msgid": "q"}, Hold.ANSWERED),
        ("bob", "revert makes a new commit", {}, Hold.ANSWERED),
        ("bob", "did you push it yet?", {"parent": 0}, Hold.ANSWERED),
        ("alice", "nvm", {}, Hold.WITHDRAWN),
        ("alice", "bob: you know git", {}, Hold.WITHDRAWN),
        ("alice", "help me", {"kind": LineKind.QUESTION}, Hold.WITHDRAWN),
        ("alice", "it is on main", {}, None),
        ("bob", "lunch is here", {}, None),
        ("bob", "lol", {"parent": 0}, None),
        ("bob", "carol: see the commit", {"parent": 0}, None),
    ],
)
def test_what_closes_an_opening(nick, text, marks, hold):
    talk = Talk()
    opening = talk.say("alice", QUESTION, msgid="q")
    talk.say("dave", "erin: ping")
    talk.say(nick, text, **marks)
    assert talk.objection(opening) is hold


def test_the_very_next_statement_is_taken_for_an_answer():
    talk = Talk()
    opening = talk.say("alice", QUESTION)
    talk.say("bob", "reset --soft")
    assert talk.objection(opening) is Hold.ANSWERED


def test_an_opening_is_buried_by_lines_and_by_time():
    talk = Talk()
    opening = talk.say("alice", QUESTION)
    for _ in range(MOST_LINES_SINCE):
        talk.say("dave", "erin: ping")
    assert talk.objection(opening) is None
    talk.say("dave", "erin: ping")
    assert talk.objection(opening) is Hold.BURIED
    opening = talk.say("alice", QUESTION)
    talk.now += talk.rules.wait + LATE_SECONDS + 1
    assert talk.objection(opening) is Hold.LATE


def test_a_question_goes_before_a_trigger_word_and_one_reply_is_written_at_a_time():
    talk = Talk(words=("idea",))
    remark, question = talk.say("bob", "I have an IDEA"), talk.say("alice", QUESTION)
    other = talk.say("carol", "where is the config file?")
    assert (remark.why, talk.objection(remark)) == (Why.TRIGGER, Hold.BUSY)
    talk.passive.begin(question)
    assert (talk.objection(question), talk.objection(other)) == (None, Hold.BUSY)
    assert talk.say("dave", "ideal weather") is Hold.NO_CUE


def test_a_trigger_word_raises_a_questions_chance():
    talk = Talk(0.5, words=("git",), roll=lambda: 0.6)
    assert talk.say("alice", "how do I exit vim?") is talk.say("bob", "git is slow") is Hold.CHANCE
    assert isinstance(talk.say("alice", QUESTION), Opening)


def test_the_cap_starts_a_cooldown_after_which_the_count_is_new():
    talk = Talk(cap=2)
    for _ in range(2):
        talk.reply(talk.say("alice", QUESTION))
        talk.reply(talk.say("alice", "it says permission denied"))
        assert talk.say("bob", QUESTION) is Hold.COOLDOWN
        assert [talk.state_after(119), talk.state_after(1)] == [State.COOLING, State.IDLE]


def test_quiet_ends_a_spell_and_silence_starts_none():
    talk = Talk()
    talk.reply(talk.say("alice", QUESTION), spoke=False)
    assert talk.state_after(0) is State.IDLE
    talk.reply(talk.say("alice", QUESTION))
    states = [talk.state_after(seconds) for seconds in (179, 1, 119, 1)]
    assert states == [State.ENGAGED, State.COOLING, State.COOLING, State.IDLE]
    assert talk.say("alice", "it says permission denied") is Hold.NO_CUE


def test_the_bot_steps_back_once_somebody_else_helps():
    talk = Talk()
    talk.reply(talk.say("alice", QUESTION))
    talk.say("bob", "alice: or use revert")
    assert talk.say("alice", "it says permission denied") is Hold.NO_CUE


def test_no_cap_and_a_cap_of_none():
    talk = Talk(cap=-1)
    for _ in range(20):
        talk.reply(talk.say("alice", QUESTION))
    assert Talk(cap=0).say("alice", QUESTION) is Hold.CAP


@given(st.integers(1, 4), st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 200)), max_size=40))
def test_no_run_of_replies_passes_the_cap_without_a_cooldown(cap, lines):
    talk, run, last = Talk(cap=cap), 0, -1000
    for nick, pause in lines:
        talk.now += pause
        if isinstance(opening := talk.say(nick, QUESTION), Opening):
            talk.reply(opening)
            run, last = 1 if talk.now - last >= 120 else run + 1, talk.now
            assert run <= cap


@given(st.text() | st.lists(st.sampled_from(["hi", "all", "bob:", "?", "ha", ",", "how"])).map(" ".join))
def test_any_text_can_be_judged_and_chance_0_takes_up_none(text):
    assert isinstance(Talk(0.0, words=("(", "how")).say("alice", text), Hold)
    assert all(nick in text for nick in cues.called(text, lambda _: True))
