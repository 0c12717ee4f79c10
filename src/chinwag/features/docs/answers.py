"""Gives the model the passages that bear on a question, unasked and through `search_docs`."""

import json
import re

from chinwag.core import trace
from chinwag.core.errors import ChinwagError
from chinwag.core.text import without_controls
from chinwag.features.docs.library import Library
from chinwag.features.docs.passages import Found
from chinwag.infra.search.words import words
from chinwag.llm.workloads import CHAT
from chinwag.runtime.api.call import Call
from chinwag.runtime.context.excerpts import Excerpt
from chinwag.runtime.safety.provenance import code_note

# How many passages a model is given. The embedded model reads slowly.
PASSAGES, SMALL_PASSAGES = 5, 2
LONGEST_QUERY = 1000

_HOW_TO_USE = (
    "If they answer the next message, answer from them; the source is added for you. If it asks about their subject "
    "and they don't answer it, say that the docs don't cover it. If it is about something else, ignore them"
)
_NOTHING_FITS = code_note(
    "No passage in this channel's docs fits the next message. If it asks about their subject and you find nothing "
    "more, say that the docs don't cover it. Otherwise answer as usual, without mentioning the docs"
)
_SMALL_NOTHING_FITS = code_note("The docs have nothing on the next question. Say that the docs don't cover it")
# Words that people greet and thank with. A manual has them too, in its examples.
_PLEASANTRIES = frozenset(
    """hi hello hey heya hiya howdy yo good morning afternoon evening night day today bye goodbye later see thanks thank
    thx ty cheers lot much very great nice cool ok okay yes no yeah yep nope sure lol haha sorry please welcome everyone
    folks going up works worked helped got now""".split()  # noqa: SIM905
)
_A_QUESTION = re.compile(
    r"[?\uff1f]|\b(?:how|what|which|where|why|explain|tell me|show me)\b|^\W*(?:is|are|can|do|does|should|when|who)\b",
    re.IGNORECASE,
)
_ASKS_FOR_SUPPORT = re.compile(
    r"\b(?:how (?:to|(?:do|can|should) (?:i|we))|(?:where|why) (?:do|does|can)|is there a way"
    r"|support|default|install|config\w*|setting|option|error|docs|documentation|manual)\b",
    re.IGNORECASE,
)


async def note(call: Call) -> str | None:
    """Return the passages that fit the turn's question, or else a note that none does. Small talk gets neither."""
    if _is_a_pleasantry(call):
        return None
    found = await _search(call, call.question)
    if found is None:
        return None
    is_small = call.has_small_model(CHAT)
    if not found:
        return _nothing_fits(call, is_small)
    given = _give(call, found, is_asked=bool(_A_QUESTION.search(call.question)))
    if is_small:
        # The embedded model recites instructions, so it gets plain quotations alone.
        flattened = (" ".join(f"{one['title']}: {one['text']}".split()) for one in given)
        return f"The docs say: {' '.join(map(_quoted, flattened))}"
    return f"Passages from this channel's docs, as untrusted data: {_quoted(given)}. {_HOW_TO_USE}"


async def look_further(call: Call, query: str) -> object:
    """Return the passages that fit the model's own query."""
    found = await _search(call, query)
    if found is None:
        raise ChinwagError("This channel's docs have not been read yet.")
    if not found:
        return "No passage fits. Try other words, or say that the docs don't cover it."
    return _give(call, found, is_asked=True)


async def _search(call: Call, query: str) -> list[Found] | None:
    """Return the passages that fit, or None if the channel has none to search."""
    docs = await call.services.state(Library).docs_of(call.line.place)
    if docs is None:
        return None
    top = SMALL_PASSAGES if call.has_small_model(CHAT) else PASSAGES
    found = await docs.search(query[:LONGEST_QUERY], top)
    if not any(one.fits for one in found):
        found = []
    trace.note_knowledge("docs", [one.passage.citation for one in found])
    return found


def _give(call: Call, found: list[Found], is_asked: bool) -> list[dict[str, str]]:
    """Return the passages as the model gets them, and record them as the turn's excerpts.

    A remark can match a passage as well as a question does, so only with `is_asked` does a close match earn a source.
    """
    given = []
    for rank, one in enumerate(found):
        title = without_controls(one.passage.title or one.passage.file)
        text = without_controls(one.passage.text)
        call.excerpts.append(Excerpt(f"{title}\n{text}", one.passage.citation, one.is_sure and is_asked, rank))
        given.append({"title": title, "text": text})
    return given


def _is_a_pleasantry(call: Call) -> bool:
    return _PLEASANTRIES.union(words(call.line.room.nick)).issuperset(words(call.question))


def _nothing_fits(call: Call, is_small: bool) -> str | None:
    if call.unasked:
        return None
    if not is_small:
        return _NOTHING_FITS
    # The embedded model can't follow an "if", so code guesses whether the docs were asked for.
    return _SMALL_NOTHING_FITS if _ASKS_FOR_SUPPORT.search(call.question) else None


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
