"""Which excerpt an answer is credited to."""

import pytest

from chinwag.runtime.context.excerpts import Excerpt, credit_for

SHORT = Excerpt("PurePath.suffix is the last part of a path, such as .gz", "https://docs.example/path#suffix", True)
LONG = Excerpt("A temporary path has a name and a suffix. " + " ".join(f"word{n}" for n in range(80)), "temp.md", True)


@pytest.mark.parametrize(
    ("answer", "credit"),
    [
        ("Take the suffix of the path.", f"Source: {SHORT.source}"),
        ("A temporary path has a name.", "Source: temp.md"),
        (f"Take the suffix of the path: {SHORT.source}", ""),
        ("Do you mean the suffix of a path?", ""),
        ("The manual doesn't mention a path's suffix.", ""),
    ],
)
def test_the_excerpt_that_the_answer_draws_on_is_credited(answer, credit):
    assert credit_for("how do I get an extension?", answer, [LONG, SHORT], has_other_grounds=False) == credit


def test_a_common_word_more_does_not_outweigh_the_searchs_order():
    best = Excerpt("The suffix of a path is its extension.", "path.md", True)
    fifth = Excerpt("Use a suffix for a temporary path.", "temp.md", True, rank=4)
    assert credit_for("extension?", "Use the path's suffix.", [best, fifth], False) == "Source: path.md"
