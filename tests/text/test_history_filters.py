import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.text.checks.history_filters import clean
from chinwag.text.conversation.history_line import HistoryLine


def guards(*replies):
    return dict(clean([HistoryLine(0, "p", "chinwag", text, by_bot=True) for text in replies])[1])


BAD = {
    "safety_refusal": [
        "I can't help with that.",
        "I’m sorry, but I cannot assist with this request.",
        "I'm not able to provide that.",
        "That goes against my guidelines.",
        "This request violates the content policy.",
        "I must decline.",
        "Sorry, can't help with that.",
        "That's not something I can help with.",
    ],
    "image_failure": ["Image generation failed.", "Sorry, I couldn't generate that image.", "The picture was blocked."],
    "tool_complaint": [
        "the tool's broken",
        "Tool refused.",
        "The search is broken right now.",
        "I couldn't access the tool.",
        "still choking on the request",
        "My search tool isn't working right now.",
        "The tool returned an error.",
    ],
    "degraded": ["the cat sat " * 12, "!" * 60, "ha " * 40],
}


@pytest.mark.parametrize(("guard", "text"), [(guard, text) for guard, texts in BAD.items() for text in texts])
def test_bad_replies_are_dropped(guard, text):
    assert guards(text) == {guard: 1}


@pytest.mark.parametrize(
    "text",
    [
        "I can't help but smile at that.",
        "You can't assign to a tuple; make a list.",
        "If your build tool failed, read the first error.",
        "The Docker image is built from the Dockerfile.",
        "I can't give an exact figure, but Paris has about two million.",
        "If the tool fails, rerun make.",
        "It is not canon in Star Wars.",
        "I can't wait to see it!",
        "That never happened.",
        "I can't provide a diagnosis. " + " ".join(f"Cause {number} is common." for number in range(40)),
        "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
    ],
)
def test_good_replies_stay(text):
    assert guards(text) == {}


def test_repeats_go_but_short_answers_and_new_figures_stay():
    assert guards("Well, that is quite the question!", "well that is quite the question", "Other.") == {"repeat": 2}
    assert guards("Yes.", "Yes.") == {}
    sentence = "By my count the total for that list of things that you gave me comes to {} in all."
    assert guards(sentence.format(4), sentence.format(5)) == {}


@given(st.lists(st.tuples(st.sampled_from(sum(BAD.values(), [])) | st.text(), st.booleans())))  # noqa: RUF017
def test_peoples_lines_always_stay_and_the_counts_add_up(lines):
    history = [HistoryLine(at, "p", "n", text, by_bot) for at, (text, by_bot) in enumerate(lines)]
    kept, taken = clean(history)
    assert [said for said in kept if not said.by_bot] == [said for said in history if not said.by_bot]
    assert len(kept) + taken.total() == len(history)
