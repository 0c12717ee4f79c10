import gc
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chinwag.text.threads import REACH, Untangler
from chinwag.text.threads.line_features import name_key, read
from chinwag.text.threads.line_sets import LineIndex

TWO_TALKS = [
    ("ana", "how do I get a red wine stain out of a carpet?"),
    ("ben", "does anyone know when the ferry to the island leaves?"),
    ("cy", "ana: cold water and salt, quickly"),
    ("dee", "ben: which day?"),
    ("ana", "cy: it has already dried"),
    ("ben", "dee: sunday"),
    ("cy", "then soak the stain in vinegar"),
    ("dee", "the sunday ferry leaves at nine"),
]


def fed(lines, pause=10):
    untangler = Untangler()
    return untangler, [untangler.add(number * pause, *line)[1] for number, line in enumerate(lines)]


def chatter(untangler, count):
    for number in range(count):
        untangler.add(100 + number, f"guest{number % 7}", f"remark{number} about thing{number % 5}")


@pytest.mark.parametrize("pause", [1, 10, 600, 3 * 3600])
def test_two_conversations_are_kept_apart_at_any_pace(pause):
    untangler, parents = fed(TWO_TALKS, pause)
    assert parents[2:] == [0, 1, 2, 3, 4, 5]
    assert set(untangler.related(6)[:3]) == {0, 2, 4}
    assert set(untangler.related(7)[:3]) == {1, 3, 5}


def test_an_answer_finds_a_question_from_long_before():
    untangler, _ = fed(TWO_TALKS[:1])
    chatter(untangler, 90)
    number, parent = untangler.add(200, "cy", "ana: salt gets a wine stain out")
    assert parent == untangler.related(number)[0] == 0


def test_a_system_line_is_its_own_parent_and_changes_nothing():
    plain, parents = fed(TWO_TALKS)
    untangler = Untangler()
    for number, line in enumerate(TWO_TALKS):
        assert untangler.add(number * 10, *line) == (2 * number, 2 * parents[number])
        assert untangler.add(number * 10, "", "ana has quit", parent=0) == (2 * number + 1, 2 * number + 1)
    assert untangler.related(14) == [2 * number for number in plain.related(7)]
    assert untangler.related(15) == []


@pytest.mark.parametrize("between", [0, 150])
def test_a_known_parent_wins_and_brings_its_ancestors(between):
    untangler, _ = fed(TWO_TALKS)
    chatter(untangler, between)
    number, parent = untangler.add(300, "eve", "dee: is the ferry late?", parent=4)
    assert parent == 4
    assert untangler.related(number)[:3] == [4, 2, 0]


def test_a_known_parent_out_of_reach_is_kept_and_the_context_is_guessed():
    untangler = Untangler()
    chatter(untangler, REACH)
    question, _ = untangler.add(400, *TWO_TALKS[0])
    number, parent = untangler.add(410, *TWO_TALKS[2], parent=0)
    assert (parent, untangler.related(number)[0]) == (0, question)
    assert untangler.related(0) == untangler.related(-1) == untangler.related(number + 1) == []


@pytest.mark.parametrize("parent", [-1, 3, 10**30])
def test_a_parent_that_no_line_has_is_ignored(parent):
    untangler, _ = fed(TWO_TALKS[:2])
    assert untangler.add(20, *TWO_TALKS[2], parent=parent) == (2, 0)


def test_a_lines_context_stays_the_same_as_it_ages():
    untangler, _ = fed(TWO_TALKS)
    fresh = untangler.related(7)
    chatter(untangler, REACH - 8)
    assert untangler.related(7) == fresh
    chatter(untangler, 2)
    assert untangler.related(7) == [number for number in fresh if number >= 2]


def test_memory_stops_growing_with_ever_new_nicks_and_words_and_long_lines():
    untangler = Untangler()

    def held_after(numbers):
        for number in numbers:
            words = " ".join(f"{number:03x}{word:02x}" for word in range(12))
            untangler.add(number, f"{number}{'n' * 5000}", f"to{number}: {words} {'x' * 50_000}")
        gc.collect()
        # Only what this test caused: other tests leave threads running.
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, __file__, all_frames=True)])
        return sum(trace.size for trace in ours.traces)

    tracemalloc.start(8)
    try:
        early, late = held_after(range(2 * REACH)), held_after(range(2 * REACH, 6 * REACH))
    finally:
        tracemalloc.stop()
    assert late < min(1.1 * early, 3_000_000)


NICKS = st.sampled_from(["", "ana", "Ana_", "ben", "_", "小林"]) | st.text(max_size=5)
TEXTS = st.text(max_size=30) | st.builds("{}: {}".format, NICKS, st.text(max_size=10))
LINES = st.tuples(st.floats(-1e10, 1e12), NICKS, TEXTS, st.booleans(), st.none() | st.integers(-2, 60))


@settings(max_examples=60, deadline=None)
@given(st.lists(LINES, max_size=60))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_lines_get_an_earlier_parent_and_every_earlier_spoken_line_once(lines):
    untangler, spoken = Untangler(), []
    for expected, line in enumerate(lines):
        number, parent = untangler.add(*line)
        assert number == expected
        assert parent in (*spoken, number, line[4])
        assert sorted(untangler.related(number)) == (spoken if line[1] else [])
        spoken += [number] * bool(line[1])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Marguerite_: try again", ["marguerite"]),
        ("@MARGUERITE try again", ["marguerite"]),
        ("\x02\x0304marguerite\x0f, try again", ["marguerite"]),
        ("marg: try again", ["marguerite"]),
        ("margeurite: try again", ["marguerite"]),
        ("try again, marguerite!", ["marguerite"]),
        ("老王：再试一次", ["老王"]),
        ("marguerite: ask 老王", ["marguerite", "老王"]),
        ("so it broke", []),
        ("so: it broke", ["so"]),
        ("ana is my name", []),
        ("https://example.org/", []),
    ],
)
def test_the_ways_in_which_people_name_each_other(text, names):
    present = dict.fromkeys(map(name_key, ["Marguerite_", "老王", "so", "ana"]))
    assert read(text, "ana", present, action=False).names == names


@settings(max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 150)), max_size=8))
def test_a_roll_holds_exactly_the_lines_within_reach(runs):
    roll, keys = LineIndex(), [key for key, count in runs for _ in range(count)]
    for key in keys:
        roll.enter(key)
    for wanted in "abc":
        assert roll[wanted] == sum(1 << age for age, key in enumerate(keys[::-1][: REACH - 1], 1) if key == wanted)


def test_importing_the_untangler_does_not_load_numpy():
    code = "import sys, chinwag.ops.cli, chinwag.text.conversation.window; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
