"""Which facts bear on a question. It compares words, since a turn must not wait for another model."""

import re
from collections import Counter
from collections.abc import Sequence

from chinwag.features.memory.facts import Fact
from chinwag.features.memory.wording import LONGEST_LINE, stems

MOST_FACTS, MOST_CHARACTERS = 10, 600
# Choosing among so few would save nothing, and might miss one.
FEW = 3

_PERSONAL = re.compile(r"\b(?:i|im|my|mine|myself|(?:about|for|of|remember|know) me|recommend|suggest)\b", re.I)
_WHERE_FROM = re.compile(r"\b(?:lives?|living|based|moved) (?:in|near|to)\b|\bis from\b", re.IGNORECASE)
_LOCAL = stems("weather forecast rain snow local nearby near city town home timezone visit trip travel")
# A question and a fact that each have a word of one topic bear on one another.
_TOPICS = tuple(
    map(
        stems,
        (
            "eat food cook dinner lunch breakfast recipe meal snack restaurant diet vegan vegetarian allergic allergy "
            "gluten lactose halal kosher meat",
            "drink tea coffee beer wine alcohol cocktail",
            "pet cat dog puppy kitten rabbit parrot vet",
            "job career employer boss salary engineer developer nurse teacher student",
            "install package upgrade laptop computer distro linux debian ubuntu fedora arch macos windows",
            "code program script function library python rust java javascript c++ editor vim emacs",
            "music song album band guitar piano jazz",
            "family wife husband partner kid child children son daughter gift birthday",
        ),
    )
)


def bearing_on(question: str, facts: Sequence[Fact]) -> list[Fact]:
    """The best first. `facts` are newest first, and so are equals."""
    question = question[:LONGEST_LINE]
    asked = stems(question)
    related = frozenset[str]().union(*(topic for topic in _TOPICS if topic & asked))
    spread = Counter(stem for fact in facts for stem in fact.stems & asked)

    def weight(fact: Fact) -> float:
        on_topic = fact.stems & related or (asked & _LOCAL and _WHERE_FROM.search(fact.text))
        return sum(1 / spread[stem] for stem in fact.stems & asked) + 0.3 * bool(on_topic)

    weights = {fact.id: weight(fact) for fact in facts}
    any_may_help = len(facts) <= FEW or _PERSONAL.search(question)
    chosen: list[Fact] = []
    room = MOST_CHARACTERS
    for fact in sorted(facts, key=lambda fact: -weights[fact.id]):
        if (weights[fact.id] or any_may_help) and len(fact.text) <= room and len(chosen) < MOST_FACTS:
            chosen.append(fact)
            room -= len(fact.text)
    return chosen
