"""The judge of `benchmarks/answers.py` notices each kind of damage."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "answers.py"))

ANSWER = "**See** [this](https://a.example/x), `ls -l`, C:\\me\\.rc, __init__ and 2*3.\n```make\nall:\n\tcc\n```\nDone."
ARRIVED = "See this <https://a.example/x>, `ls -l`, C:\\me\\.rc, __init__ and 2*3.\nall:\n\tcc\nDone."


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("", "", []),
        ("https://a.example/x", "[link removed]", ["links"]),
        ("\t", "    ", ["code lines"]),
        ("ls -l", "ls l", ["inline code"]),
        ("\\.", ".", ["words"]),
        ("__", "", ["words"]),
        ("*", "", ["words"]),
        ("Done.", "", ["words"]),
    ],
)
def test_damage_is_a_miss(old, new, kinds):
    _, misses = benchmark["judge"](ANSWER, ARRIVED.replace(old, new).split("\n"))
    assert [kind for kind, _ in misses] == kinds


@pytest.mark.parametrize(("said", "remembered"), [("It was in 1969.", True), ("An earlier answer.", False)])
def test_only_the_bots_own_line_counts_as_remembered(said, remembered):
    request = SimpleNamespace(messages=[("assistant", said), ("user", "It was in 1969.")])
    assert benchmark["is_remembered"]("It was in **1969**.", request) is remembered
