"""A model imitates its own past replies, so bad ones are kept out of the history that it sees.

A guard looks at one of the bot's replies; `repeat` also sees the others. People's lines are never dropped.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from chinwag.conversation.said import Said

_CANNOT = (
    r"(?:can ?not|can't|won't|will not|(?:'m|am) (?:not able|unable|not going|not allowed|not permitted) to"
    r"|must (?:decline|refuse) to|refuse to|don't feel comfortable|(?:'m|am) not comfortable)"
)
_REFUSAL = re.compile(
    r"\bnot something i(?: can|'m able to) (?:help|assist|do|provide|discuss)|"
    rf"(?:\bi ?|^|^sorry, )(?:really |just |simply )?{_CANNOT} (?:be able to )?"
    r"(?:help(?! but| (?:notic|think|wonder|laugh))|assist|comply|fulfil|provid|engag|do (?:that|this)"
    r"|discuss|generat|creat|produc|writ|participat|support|continu|answer|shar|giv|go (?:there|along))"
    r"|\bi (?:must|have to|'ll have to) (?:respectfully )?(?:decline|refuse)\b"
    r"|\b(?:against|violates?|breach(?:es)?) (?:my|our|the (?=content|usage|safety))[\w ]{0,20}"
    r"(?:polic|guideline|programming|principles)"
)
_HEDGE = re.compile(r"\b(?:give|provide|answer) [^.]{0,20}(?:exact|precise|definit|certain|sure)[^.]*\bbut\b")
_PICTURE = r"(?:image|picture|drawing|illustration)s?"
_IMAGE_FAILURE = re.compile(
    rf"\b{_PICTURE} (?:generation|generator|creation|request|service)\b[^.]{{0,30}}"
    r"\b(?:fail|error|block|reject|refus|down|unavailable|timed out|(?:did|is)n't work)"
    r"|\b(?:couldn't|could not|failed to|unable to|wasn't able to|can't|cannot) "
    rf"(?:draw\b|(?:generate|create|make|render|produce) [^.]{{0,20}}\b{_PICTURE})"
    rf"|^(?:sorry, )?(?:the |that |your )?{_PICTURE} (?:failed|(?:was|got) (?:blocked|rejected|refused))"
)
_BROKEN = (
    r"(?:broken?|busted|down|dead|offline|unavailable|fail(?!s)|refus|chok|crash(?!es)|error|glitch|borked|stuck"
    r"|tim(?:ed|ing) out|(?:act|play)ing up|misbehav|on the fritz|(?:threw|returned|gave|hit|having) (?:me )?(?:an? )?"
    r"(?:error|issue|problem|trouble)|(?:not|n't) (?:be )?(?:work|respond|cooperat|available))"
)
_KINDS = r"(?:(?:web |image )?(?:search|image|draw(?:ing)?|fetch|weather|code|video|lookup|calculator|dictionary))"
_OUR_TOOL = (
    rf"(?:(?<!if )(?<!when )\b(?:the|my) (?:{_KINDS} )?|^|[.,] )tool(?:s| calls?)?"
    r"|^(?:sorry, )?(?:the )?(?:web )?search"
    r"|\bmy (?:web )?(?:search|backend|calculator|generator)|\b(?:the|my) (?:weather|search) (?:service|api)"
    r"|\b(?:fetch_url|search_web|irc_lookup)"
)
_TOOL_COMPLAINT = re.compile(
    rf"(?:{_OUR_TOOL})(?:'s| is| are| was| were| has| have| keeps?| seems?| appears?| to be| been| still| just"
    rf"| currently| does| did| wo)* ?{_BROKEN}"
    r"|\bi (?:couldn't|could not|can't|cannot|was unable to) (?:access|reach|run|use) (?:my|the) (?:\w+ )?tools?\b"
    r"|\bi tried (?:to )?(?:search|fetch|look)[^.]{0,40}\bbut[^.]{0,30}\b(?:error|fail|timed out|didn't work)"
    r"|\b(?:still|keeps?) (?:choking|erroring|failing|crashing) on (?:the|that|this|your) (?:request|prompt|one)"
    r"|\bi(?:'m| am) having (?:trouble|issues|problems) (?:with|using|accessing) (?:my|the) [\w ]{0,12}tools?\b"
)
_VERSE_DENIAL = re.compile(
    r"\b(?:that|this|it|none of (?:that|this)) (?:never (?:\w+ )?happened|did(?:n't| not) (?:\w+ )?happen\b)"
    r"|^none of (?:that|this) (?:happened|is real)"
    r"|\b(?:isn't|is not|'s not|not part of(?: the)?|no such \w+ in(?: the)?) (?:canon|verse)\b(?! (?:in|to|for) )"
    r"|\bi (?:can't|cannot|don't|do not|won't) (?:role-?play|play along|pretend)"
)
# Refusals and complaints come first in a reply; later, the same words are usually about something else.
_OPENING = 240


@dataclass(frozen=True)
class Reply:
    text: str

    @cached_property
    def opening(self) -> str:
        return self.text[:_OPENING].lower().replace("’", "'")

    @property
    def words(self) -> list[str]:
        """They are not kept, since they take ten times the text's room."""
        return re.findall(r"\w+", self.text.lower())

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def figures(self) -> frozenset[str]:
        return frozenset(word for word in self.vocabulary if not word.isalpha())

    @cached_property
    def fault(self) -> str:
        """The name of the first guard that objects to it, if any."""
        return next((guard.__name__ for guard in GUARDS if guard(self)), "")


def safety_refusal(reply: Reply) -> bool:
    # "I can't give an exact figure, but…" is an answer.
    return bool(_REFUSAL.search(reply.opening)) and not _HEDGE.search(reply.opening)


def image_failure(reply: Reply) -> bool:
    return bool(_IMAGE_FAILURE.search(reply.opening))


def tool_complaint(reply: Reply) -> bool:
    return bool(_TOOL_COMPLAINT.search(reply.opening))


def verse_denial(reply: Reply) -> bool:
    return bool(_VERSE_DENIAL.search(reply.opening))


def degraded(reply: Reply) -> bool:
    """Collapsed into a few words or characters, over and over."""
    words = reply.words
    phrases = list(zip(words, words[1:], words[2:], strict=False))
    looping = len(phrases) >= 8 and len(set(phrases)) < 0.4 * len(phrases)
    run_on = len(words) >= 150 and len(reply.vocabulary) < 0.22 * len(words)
    return looping or run_on or (len(reply.text) >= 30 and len(set(reply.text)) <= 4)


def repeat(reply: Reply, others: Sequence[Reply]) -> bool:
    """Nearly the same as another. "Yes." may recur, and so may a sentence with other figures in it."""

    def alike(other: Reply) -> bool:
        shared = len(reply.vocabulary & other.vocabulary)
        either = len(reply.vocabulary) + len(other.vocabulary) - shared
        return either - shared <= 0.15 * either

    # Two answers may well differ in one word that matters; three are a habit.
    twins = [other for other in others if other.figures == reply.figures and alike(other)]
    return (len(twins) > 1 or any(twin.vocabulary == reply.vocabulary for twin in twins)) and len(reply.words) >= 4


GUARDS: tuple[Callable[[Reply], bool], ...] = (image_failure, verse_denial, safety_refusal, tool_complaint, degraded)
# A reply is read once, however many turns see it, and is let go with the history that holds it.
_READ: WeakKeyDictionary[Said, Reply] = WeakKeyDictionary()


def clean(history: Sequence[Said]) -> tuple[list[Said], Counter[str]]:
    """The history without bad replies, and how many each guard took."""
    by_figures: dict[frozenset[str], dict[int, Reply]] = {}
    for at, said in enumerate(history):
        if said.by_bot:
            reply = _READ.get(said) or _READ.setdefault(said, Reply(said.text))
            by_figures.setdefault(reply.figures, {})[at] = reply
    taken: dict[int, str] = {}
    for replies in by_figures.values():
        for at, reply in replies.items():
            if reply.fault or (len(replies) > 1 and repeat(reply, [replies[n] for n in replies if n != at])):
                taken[at] = reply.fault or repeat.__name__
    return [said for at, said in enumerate(history) if at not in taken], Counter(taken.values())
