"""Orders a search's hits so that the parts of one long section don't crowd out the other sections."""

from collections.abc import Mapping, Sequence

from chinwag.features.docs.passages import FilePassage
from chinwag.infra.search.index import Hit

# How many of the best hits are put in a new order. It is fixed, so that asking for more never changes the first.
CANDIDATES = 30
# The share of its score that a passage loses if a better one is from the same section.
REPEAT_PENALTY = 0.5


def spread(hits: Sequence[Hit[int]], passages: Mapping[int, FilePassage]) -> list[Hit[int]]:
    """Return the hits, which are given best first, with each section's further parts moved down."""
    seen = set()
    scores = {}
    for hit in hits[:CANDIDATES]:
        passage = passages[hit.id]
        section = passage.file, passage.title, passage.page
        scores[hit.id] = hit.score
        if section in seen:
            scores[hit.id] -= REPEAT_PENALTY * abs(hit.score)
        seen.add(section)
    return [*sorted(hits[:CANDIDATES], key=lambda hit: -scores[hit.id]), *hits[CANDIDATES:]]
