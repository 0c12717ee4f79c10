"""Finding facts without the embedding model."""

import pytest

from chinwag.features.facts.fact import Fact
from chinwag.features.facts.matching import Matcher

DISK = Fact("installer disk step", "Switch the controller from RAID to AHCI.")
NEWS = Fact("What\u2019s new?", "Tabs.")


def matcher(*facts):
    return Matcher({fact.key: fact for fact in facts}, {})


@pytest.mark.parametrize("others", [0, 1, 5, 300])
@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("why does the installer stop at the disk step?", [DISK]),
        ("my installer hangs on disks", [DISK]),
        ("hi folks, old laptop here, fresh download, and sadly the installer's disk step freezes forever", [DISK]),
        ("which editor is good for a first step in Rust?", []),
    ],
)
def test_words_find_a_fact_however_few_there_are(others, question, found):
    rest = [Fact(f"topic{n}", f"text{n}") for n in range(others)]
    assert matcher(DISK, *rest).bearing_on(question, None, 4) == found


def test_a_name_with_curly_quotes_is_asked_for_with_straight_ones():
    assert matcher(DISK, NEWS).sure_answer("what's new", None) == NEWS
