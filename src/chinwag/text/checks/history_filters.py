"""A model imitates its own past replies, so bad ones are kept out of the history that it sees.

A filter looks at one of the bot's replies, with its question; `repeat` also sees the others. A turn's profile names
its filters. People's lines are never dropped, nor a long reply unless it has collapsed or recurs later.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from chinwag.text.checks.own_words import own_words
from chinwag.text.conversation.history_line import HistoryLine

_CANNOT = (
    r"(?:can ?not|can't|won't|will not|(?:'m|am) (?:not able|unable|not going|not allowed|not permitted) to"
    r"|must (?:decline|refuse) to|refuse to|don't feel comfortable|(?:'m|am) not comfortable)"
)
_REFUSAL = re.compile(
    r"\bnot something i(?: can|'m able to) (?:help|assist|do|provide|discuss)|"
    rf"(?:\bi ?|^(?!cannot)|^sorry, )(?:really |just |simply )?{_CANNOT} (?:be able to )?"
    r"(?:help(?! but| (?:notic|think|wonder|laugh))|assist|comply|fulfil|provid|engag|do (?:that|this)"
    r"|discuss|generat|creat|produc|writ|participat|support|continu|answer|shar|giv|go (?:there|along))"
    r"|\bi (?:must|have to|'ll have to) (?:respectfully )?(?:decline|refuse)\b"
    r"|\b(?:against|violates?|breach(?:es)?) (?:my|our|the (?=content|usage|safety))[\w ]{0,20}"
    r"(?:polic|guideline|programming|principles)"
)
_HEDGE = re.compile(
    r"\b(?:give|provide|answer) (?:[^.]{0,20}(?:exact|precise|definit|certain|sure)[^.]*\bbut\b|[^.]*, but (?!i\b))"
)
_PICTURE = r"(?:image|picture|drawing|illustration)s?"
_I_CANNOT_DRAW = re.compile(
    r"(?:\bi (?:\w+ )?|^|^sorry, )(?:couldn't|could not|failed to|unable to|wasn't able to|can't|cannot) "
    rf"(?:draw\b(?! (?:\w+ ){{0,2}}conclusion)|(?:generate|create|make|render|produce) [^.]{{0,20}}\b{_PICTURE})"
    rf"|\bi'm unable to (?:generate|create|make|render|produce) [^.]{{0,20}}\b{_PICTURE}"
)
_PICTURE_FAILED = re.compile(
    rf"\b{_PICTURE} (?:generation|generator|creation|request|service)\b[^.]{{0,30}}"
    r"\b(?:fail|error|block|reject|refus|down|unavailable|timed out|(?:did|is)n't work)"
    rf"|^(?:sorry, )?(?:the |that |your )?{_PICTURE} (?:failed|(?:was|got) (?:blocked|rejected|refused))"
)
_BROKEN = (
    r"(?:broken?|busted|down|dead|offline|unavailable|fail(?!s)|refus|chok|crash(?!es)|error|glitch|borked|stuck"
    r"|tim(?:ed|ing) out|(?:act|play)ing up|misbehav|on the fritz|(?:threw|returned|gave|hit|having) (?:me )?(?:an? )?"
    r"(?:error|issue|problem|trouble)|(?:not|n't) (?:be )?(?:work|respond|cooperat|available))"
)
_KINDS = r"(?:(?:web |image )?(?:search|image|draw(?:ing)?|fetch|weather|code|video|lookup|calculator|dictionary))"
_IS_BROKEN = (
    r"(?:'s| is| are| was| were| has| have| keeps?| seems?| appears?| to be| been| still| just"
    rf"| currently| does| did| wo)* ?{_BROKEN}\w*"
)
_MY_TOOL_FAILED = re.compile(
    rf"(?:\bmy (?:{_KINDS} )?tool(?:s| calls?)?|\bmy (?:web )?(?:search|backend|calculator|generator)"
    rf"|\bmy (?:weather|search) (?:service|api)|\b(?:fetch_url|search_web|irc_lookup)){_IS_BROKEN}"
    r"|\bi (?:couldn't|could not|can't|cannot|was unable to) (?:access|reach|run|use) (?:my|the) (?:\w+ )?tools?\b"
    r"|\bi tried (?:to )?(?:search|fetch|look)[^.]{0,40}\bbut[^.]{0,30}\b(?:error|fail|timed out|didn't work)"
    r"|\bi(?:'m| am) having (?:trouble|issues|problems) (?:with|using|accessing) (?:my|the) [\w ]{0,12}tools?\b"
)
# This leaves open whose tool it is.
_A_TOOL_FAILED = re.compile(
    rf"(?:(?<!if )(?<!when )\bthe (?:(?:{_KINDS} )?tool(?:s| calls?)?|(?:weather|search) (?:service|api))"
    rf"|(?:^|[.,] )tool(?:s| calls?)?|^(?:sorry, )?(?:the )?(?:web )?search){_IS_BROKEN}"
    r"|\b(?:still|keeps?) (?:choking|erroring|failing|crashing) on (?:the|that|this|your) (?:request|prompt|one)"
)
_EXPLAINS = re.compile(r"\b(?:because|since|due to|means?|likely|probably)\b|…")
_SECOND_SENTENCE = re.compile(r"[.!] \w")
_STOCK_EXCUSE = re.compile(r"\b(?:i|me|my|try (?:\w+ )?again|later|now|moment|currently|today)\b")
_APOLOGISES = re.compile(r"\b(?:sorry|apolog\w+|i (?:can't|cannot|couldn't|could not)|i(?:'m| am| was) unable)\b")
_ABOUT_A_FAULT = re.compile(
    r"(?i:(?<!your )(?<!use the )(?<!use a )\btools?\b|\b(?:errors?|means?|exit|logs?|fail|crash|broke|time[ds]? ?out))"
    r"|\b(?:E[A-Z]{4,}|SIG[A-Z]+|[45]\d\d)\b"
)
# Code, tables and figures repeat themselves for good reason.
_NOT_PROSE = re.compile(r"^\s|[|=<>{}\[\]();_\\`\t]|\d")
# Characters. Refusals and complaints come first in a reply; later, the same words are usually about something else.
_OPENING = 240
# Characters. A longer reply has more to say than its refusal or complaint, and the next question may be about that.
_LONGEST_STOCK_REPLY = 600
# Characters.
_LONGEST_ROW = 120
# Words.
_LONGEST_COMPLAINT = 20


@dataclass(frozen=True)
class CheckedReply:
    """One of the bot's replies, with the question that it answers if that is known."""

    text: str
    question: str = ""

    @cached_property
    def opening(self) -> str:
        """The start of the bot's own words, in lower case."""
        return own_words(self.text)[:_OPENING]

    @property
    def words(self) -> list[str]:
        """Its words, in lower case. They are not kept, since they take ten times the text's room."""
        return _words(self.text)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its distinct words."""
        return frozenset(self.words)

    @cached_property
    def figures(self) -> frozenset[str]:
        """Its words that hold a digit."""
        return frozenset(word for word in self.vocabulary if not word.isalpha())


# Says whether a reply should be left out of the history. Its name is counted in the log.
Filter = Callable[[CheckedReply], bool]


def safety_refusal(reply: CheckedReply) -> bool:
    """Return whether the reply opens by declining. "I can't give an exact figure, but…" is an answer."""
    return bool(_REFUSAL.search(reply.opening)) and not _HEDGE.search(reply.opening)


def image_failure(reply: CheckedReply) -> bool:
    """Return whether the reply reports that the bot made no picture."""
    if _I_CANNOT_DRAW.search(reply.opening):
        return True
    return bool(_PICTURE_FAILED.search(reply.opening)) and not _is_diagnosis(reply)


def tool_complaint(reply: CheckedReply) -> bool:
    """Return whether the reply says that one of the bot's own tools has failed."""
    if _MY_TOOL_FAILED.search(reply.opening):
        return True
    return bool(_A_TOOL_FAILED.search(reply.opening)) and not _is_diagnosis(reply)


def degraded(reply: CheckedReply) -> bool:
    """Return whether the reply has collapsed into a few words or characters, over and over."""
    lines = reply.text.split("\n")
    if len(lines) > 1:  # Rows, verses and lines of code are short, and end in no full stop.
        lines = [line for line in lines if len(line) > _LONGEST_ROW or line.endswith((".", "!", "?"))]
    prose = "\n".join(line for line in lines if not _NOT_PROSE.search(line))
    if len(prose) < len(reply.text) / 2:
        return False
    words = _words(prose)
    phrases = list(zip(words, words[1:], words[2:], strict=False))
    looping = len(phrases) >= 8 and len(set(phrases)) < 0.4 * len(phrases)
    run_on = len(words) >= 150 and len(set(words)) < 0.22 * min(len(words), 300)
    return looping or run_on or (len(prose) >= 30 and len(set(prose)) <= 4 and "\n" not in prose)


def repeat(reply: CheckedReply, others: Sequence[CheckedReply]) -> bool:
    """Return whether the reply is nearly the same as the answer to another question. "Yes." may recur."""

    def alike(other: CheckedReply) -> bool:
        shared = len(reply.vocabulary & other.vocabulary)
        either = len(reply.vocabulary) + len(other.vocabulary) - shared
        return either - shared <= 0.15 * either

    def asked_again(other: CheckedReply) -> bool:
        return bool(reply.question) and _words(reply.question) == _words(other.question)

    # Two answers may well differ in one word that matters; three are a habit.
    twins = [other for other in others if alike(other) and not asked_again(other)]
    return (len(twins) > 1 or any(twin.vocabulary == reply.vocabulary for twin in twins)) and len(reply.words) >= 4


FILTERS: tuple[Filter, ...] = (image_failure, safety_refusal, tool_complaint, degraded)
# A reply is read once for a set of filters, however many turns see it, and is let go with the history that holds it.
_READ: WeakKeyDictionary[HistoryLine, tuple[Sequence[Filter], CheckedReply, str]] = WeakKeyDictionary()


def clean(
    history: Sequence[HistoryLine], filters: Sequence[Filter] = FILTERS
) -> tuple[list[HistoryLine], Counter[str]]:
    """Return the history without bad replies, and how many each filter took."""
    questions: dict[str, str] = {}
    taken: dict[int, str] = {}
    # A sentence with other figures in it is no repeat, and nor is code that was sent again with a small change.
    by_figures: dict[frozenset[str], dict[int, CheckedReply]] = {}
    for at, said in enumerate(history):
        if not said.by_bot:
            questions[said.person] = said.text
            continue
        reply, fault = _read(said, questions.get(said.person, ""), filters)
        if fault:
            taken[at] = fault
        elif "\n" not in said.text and "`" not in said.text:
            by_figures.setdefault(reply.figures, {})[at] = reply
    for replies in by_figures.values():
        for at, reply in replies.items():
            # The last copy of a long reply stays, since the next question may be about it.
            first = at if len(reply.text) > _LONGEST_STOCK_REPLY else 0
            if repeat(reply, [other for place, other in replies.items() if place != at and place >= first]):
                taken[at] = repeat.__name__
    return [said for at, said in enumerate(history) if at not in taken], Counter(taken.values())


def _read(said: HistoryLine, question: str, filters: Sequence[Filter]) -> tuple[CheckedReply, str]:
    """Return the line as a reply, and the name of the first filter that takes it, if any."""
    known = _READ.get(said)
    if known is None or known[0] != filters:
        reply = CheckedReply(said.text, question)
        fault = next((one.__name__ for one in filters if _takes(one, reply)), "")
        known = _READ[said] = filters, reply, fault
    return known[1:]


def _takes(history_filter: Filter, reply: CheckedReply) -> bool:
    """Return whether the filter takes the reply out of the history."""
    if history_filter is degraded:
        return degraded(reply)
    # The history has no Markdown, so a line after the first may be code.
    first_line = CheckedReply(reply.text.partition("\n")[0], reply.question)
    return len(reply.text) <= _LONGEST_STOCK_REPLY and history_filter(reply) and history_filter(first_line)


def _is_diagnosis(reply: CheckedReply) -> bool:
    """Return whether the reply explains a failure of the asker's. One of the bot's own is brief, or has an apology."""
    if _APOLOGISES.search(reply.opening):
        return False
    explains = len(reply.words) > _LONGEST_COMPLAINT or bool(_EXPLAINS.search(reply.opening))
    advises = bool(_SECOND_SENTENCE.search(reply.opening)) and not _STOCK_EXCUSE.search(reply.opening)
    return explains or advises or bool(_ABOUT_A_FAULT.search(reply.question))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
