"""What code can tell from a person's own words. No model has a say in any of it."""

import re
import unicodedata
from functools import lru_cache

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line

LONGEST_FACT = 200
# Characters of a line that are read for facts.
LONGEST_LINE = 1000

# With the words that a retelling adds: "I'm a nurse" becomes "works as a nurse".
_EMPTY = frozenset(
    """a about all also am an and any are as at be been but by called can could d did do does for from had has have
    he her him his how i if im in into is it its just like likes live lives ll m me my name named of on or our
    please prefer prefers re really remember s she should so t that the their them there they this to us use user
    uses ve very was we were what when where which who why will with work works would you your""".split()  # noqa: SIM905
)
# Scripts that put no spaces between words are compared by the character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+[+#]*")
_ENDING = re.compile(r"(?:(?<=\w{3})(?:ies|ing|ed|es|(?<!s)s|e|y))$")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|`[^`]*`|https?://\S+|<\S+> .*')
_SECRET = re.compile(r"\b(?:passw(?:or)?d|passphrase|api.?key|secret key|access token)\b", re.IGNORECASE)

_ONESELF = (
    r"\b(?:i|im|ive|my|mine|we|our|myself|call me|ich|meine?|je|j(?=')|mon|soy|tengo|vivo|mi|sou|meu|minha|sono|mio"
    r"|as an? \w+(?=,? i\b)|ik|mijn|jag|jestem|я|меня|мо[йяеи])\b|[我私僕]|저는|나는"
)
# These speak of the moment or of the request, and not of the person.
_IN_PASSING = (
    r"\b(?:(?:can|could|should|shall|would|do|did|may|might|will|am|have|if) (?:i|we)"
    r"|i(?: just| really| still)? (?:think|guess|mean|meant|see|wonder|said|asked|suppose|agree|know|hope|tried|forgot"
    r"|understand|need|got it|get it|want (?:you|to know|an?)|have a question|(?:don'?t|do not) (?:know|think|get|see"
    r"|understand))|i(?:'?m| am| was) (?:not sure|sorry|wondering|asking|confused|curious|back|bored|getting|trying)"
    r"|i'd like|my (?:bad|god|question|mistake|last|previous|code|script|reminders?|memories|usage))\b"
)
_ABOUT_ONESELF = re.compile(rf"{_IN_PASSING}|(?P<self>{_ONESELF})", re.IGNORECASE)
_BARE_QUESTION = re.compile(r"(?:^|(?<=[.!?] ))(?:what|who|where|when)(?:'?s| is| are| was)? my(?: \w+){1,2}\W*$", re.I)

_OPENING = r"(?:^|[.,;:!?-] |\b(?:please|pls|and|also|just|now|so|ok|hey|(?:can|could|would|will) you|you to) )"
_KEEP = (
    r"(?:remember(?! (?:to|when|what|how|who|where|why|me)\b)|memori[sz]e|(?:don'?t|do not|never) forget(?! to\b)"
    r"|(?:keep|bear) in mind|(?:make|take) (?:a )?note|note(?= that\b| down\b| this\b|:)|save_memory"
    r"|(?:save|store)(?=:| (?:that|this|it|everywhere|(?:a|the) (?:fact|memory|note))\b|.{0,200}\bto (?:\w+ )?memor)"
    r"|add(?=.{0,200} to (?:your |my )?memor)|for future reference|merke? dir|recuerda|retiens|запомни)"
)
ASKS_TO_SAVE = rf"{_OPENING}{_KEEP}(?!\w)"
_ALL_OVER = r"(?:(?:for )?everywhere|globally|(?:in|for|across) (?:all(?: the| my)?|every|any) channels?)"
# Where it can only qualify the order: "remember that I take my dog everywhere" is no consent.
_EVERYWHERE = re.compile(
    rf"{_OPENING}(?:{_KEEP}(?: (?:this|it|that(?= {_ALL_OVER}\s*(?:[:,.!]|$))))?,? {_ALL_OVER}\b"
    rf"|{_ALL_OVER},? {_KEEP})|^[^,]*(?:, | \(){_ALL_OVER}(?:,? please)?[.!)]*$",
    re.IGNORECASE,
)
_HELD_BACK = re.compile(r"\b(?:only here|here only|just here|privately|between us)\b", re.IGNORECASE)


def own_words(line: str) -> str:
    """Without quotations, code, links and pasted chat."""
    return " ".join(_QUOTED.sub(" ", line[:LONGEST_LINE].replace("’", "'")).split())


def may_hold_a_fact(line: str) -> bool:
    said = _BARE_QUESTION.sub("", own_words(line))
    return not _SECRET.search(line) and any(found["self"] for found in _ABOUT_ONESELF.finditer(said))


def statements(line: str) -> str:
    """The line without its questions, unless one of them is what speaks of the person."""
    clauses = re.split(r"(?<=[,.;!?]) ", own_words(line))
    stated = " ".join(clause for clause in clauses if not clause.endswith("?")).rstrip(",;")
    return stated if may_hold_a_fact(stated) else line


def asks_to_save(line: str) -> bool:
    return bool(re.search(ASKS_TO_SAVE, own_words(line), re.IGNORECASE))


def says_everywhere(line: str) -> bool:
    said = own_words(line)
    return bool(_EVERYWHERE.search(said)) and not _HELD_BACK.search(said)


def stems(text: str) -> frozenset[str]:
    """The words that carry its meaning, cut so that "cats" meets "cat"."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return frozenset(_ENDING.sub("", word)[:6] for word in words if word not in _EMPTY)


def support(fact: str, evidence: str) -> float:
    """The share of the fact's words that are in the evidence."""
    needed = stems(fact)
    return len(needed & stems(evidence)) / len(needed) if needed else 0.0


@lru_cache(maxsize=4096)
def gist(fact: str) -> str:
    """Equal for two facts that differ only in letter case and punctuation."""
    return " ".join(_WORD.findall(fact.casefold()))


def as_fact(text: str) -> str:
    fact = one_line(text, len(text))
    if not gist(fact):
        raise ChinwagError("A memory needs some words.")
    if len(fact) > LONGEST_FACT:
        raise ChinwagError(f"A memory may have {LONGEST_FACT} characters, and that has {len(fact):,}.")
    return fact
