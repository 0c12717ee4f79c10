"""What code can tell from a person's own words. No model has a say in any of it."""

import re
import unicodedata
from functools import lru_cache

from chinwag.core.errors import ChinwagError
from chinwag.core.stemming import stem
from chinwag.core.text import UNSPACED, one_line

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
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+[+#]*")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|`[^`]*`|https?://\S+|<\S+> .*')
_CLAUSE_END = re.compile(r"(?<=[,.;!?]) ")
_SMALL_TALK = re.compile(r"\b(?:good|nice|thanks?|hello|weather|time|draw|search|tell|show)\b", re.IGNORECASE)
_SECRET = re.compile(r"\b(?:passw(?:or)?d|passphrase|api.?key|secret key|access token)\b", re.IGNORECASE)

ONESELF_ABROAD = (
    r"\b(?:ich|mich|mein\w{0,2}|je|j(?=')|moi|mon|yo|soy|tengo|vivo|mi|mí|eu|mim|sou|meu|minha|sono|mio|ik|mij|mijn"
    r"|jag|jeg|jestem|mnie|я|мне|меня|мо[йяеи])\b|[我私僕]|저는|나는"
)
_ONESELF = (
    r"\b(?:i|im|ive|my|mine|we|our|myself|(?:call|address) me|me as)\b|(?:^|(?<=[,.!] ))(?:am|as|being) (?=\w)"
    rf"|^(?!who|what|any)(?:\w+ ){{1,2}}here(?:[,.!]|$)|{ONESELF_ABROAD}"
)
# These speak of the moment or of the request, and not of the person.
_IN_PASSING = (
    r"\b(?:(?:can|could|should|shall|would|do|did|may|might|will|am|have|if) (?:i|we)"
    r"|i(?: just| really| still)? (?:think|guess|mean|meant|see|wonder|said|asked|suppose|agree|know|hope|tried|forgot"
    r"|understand|need|got it|get it|want (?:you|to know|an?)|have a question|(?:don'?t|do not) (?:know|think|get|see"
    r"|understand))|i(?:'?m| am| was) (?:not sure|sorry|wondering|asking|confused|curious|back|bored"
    r"|getting (?:an?|this|the|errors?)|trying(?! to (?:learn|quit|lose)))"
    r"|i'd like|my (?:bad|god|question|mistake|last|previous|code|script|reminders?|memories|usage))\b"
)
_ABOUT_ONESELF = re.compile(rf"{_IN_PASSING}|(?P<self>{_ONESELF})", re.IGNORECASE)
_BARE_QUESTION = re.compile(r"(?:^|(?<=[.!?] ))(?:what|who|where|when)(?:'?s| is| are| was)? my(?: \w+){1,2}\W*$", re.I)

_OPENING = (
    r"(?:^|[.,;:!?-] ?|\b(?:please|pls|plz|and|also|just|now|so|ok|okay|hey|oh|btw|fyi|always"
    r"|(?:can|could|would|will) (?:you|u)(?: maybe| kindly)?|you (?:to|should|must|can)) )"
)
_REMEMBER = (
    r"remember(?! (?:when|what|who|why|me(?! as\b)|(?:how|where)(?! i\b[^?]*$))\b)"
    r"(?! to\b(?! (?:always|never|call me|address me|use|answer|reply)\b))"
)
_KEEP = (
    rf"(?:{_REMEMBER}|memori[sz]e|(?:don'?t|do not|never) forget(?! to\b)|(?:keep|bear) (?:(?:it|this|that) )?in mind"
    r"|(?:make|take) (?:a )?note|note(?= (?:that|down|this|i|im|my)\b|:)|(?:write|jot) (?:(?:it|this|that) )?down"
    r"|(?:save|store)(?=:| (?:that|this|it|my|everywhere|(?:a|the) (?:fact|memory|note))\b|.{0,200}\bto (?:\w+ )?memor)"
    r"|add(?=.{0,200} to (?:your |my )?memor)|for (?:future reference|the record)|from now on|save_memory)"
)
_KEEP_ABROAD = (
    r"\b(?:merke? dir|vergiss nicht|recuerda|acu[eé]rdate|no olvides|retiens|(?:souviens|rappelle)[- ]toi|n'oublie pas"
    r"|lembr[ae](?:-[st]e)?|ricorda(?:ti)?|onthoud?|kom ihåg|husk at|muista|zapami[eę]taj|запомни(?:те)?|запам'ятай)\b"
    r"|记住|記住|覚えて(?!る|い[るま])|기억해"
)
# The last is an order that follows its fact with no comma.
ASKS_TO_SAVE = rf"{_OPENING}{_KEEP}(?!\w)|{_KEEP_ABROAD}|^(?:i'?m|my) \w[^?]*(?<!\bi)(?<!n't)(?<!to) remember that\W*$"
_ORDERED = re.compile(
    rf"(?:{ASKS_TO_SAVE})[,:]? ?(?:(?:that|this|down|to|dass|que|che|dat|что)\b[,:]? )?(?P<what>.*?)(?:[.!?] |[.!?]*$)",
    re.I,
)
_DENIAL = re.compile(r"\b(?:not|no|never|non|cannot|dont|cant)\b|n['’]t\b", re.IGNORECASE)
_ALL_OVER = r"(?:(?:for )?everywhere|globally|(?:in|for|across) (?:all(?: the| my)?|every|any) channels?)"
_TRIMMINGS = re.compile(
    rf"^{_ALL_OVER}[,:]?(?: that)? |(?:,? please|, {_ALL_OVER}|, (?:so )?(?:how|what|why|can|could)\b.*)$", re.I
)
# As in "can you remember my name?".
_NO_STATEMENT = re.compile(r"my(?: (?!(?:is|are)\b)\w+){1,3}|(?:if|whether|anything|everything)\b.*", re.IGNORECASE)


def own_words(line: str) -> str:
    """Without quotations, code, links and pasted chat."""
    return " ".join(_QUOTED.sub(" ", line[:LONGEST_LINE].replace("’", "'")).split())


def may_hold_a_fact(line: str) -> bool:
    said = _BARE_QUESTION.sub("", own_words(line))
    return not _SECRET.search(line) and (_speaks_of_oneself(said) or _states_something_foreign(said))


def _speaks_of_oneself(said: str) -> bool:
    return any(found["self"] for found in _ABOUT_ONESELF.finditer(said))


def _states_something_foreign(said: str) -> bool:
    """Many languages need no word for "I", so the model must judge a statement that has no small English word."""
    stated = " ".join(clause for clause in _CLAUSE_END.split(said) if not clause.endswith(("?", "\uff1f", "؟")))
    words = [word for word in _WORD.findall(stated.casefold()) if word.isalpha()]
    return len(words) >= (3 if stated.isascii() else 2) and _EMPTY.isdisjoint(words) and not _SMALL_TALK.search(stated)


def statements(line: str) -> str:
    """The line without its questions, unless one of them is what speaks of the person."""
    clauses = _CLAUSE_END.split(own_words(line))
    stated = " ".join(clause for clause in clauses if not clause.endswith("?")).rstrip(",;")
    return stated if may_hold_a_fact(stated) else line


def asks_to_save(line: str) -> bool:
    return bool(re.search(ASKS_TO_SAVE, own_words(line), re.IGNORECASE))


def dictated(line: str) -> str:
    """The sentence about themself that follows the person's order to remember, if it will do as a fact."""
    line = one_line(line.replace("’", "'"), LONGEST_LINE)
    what = found["what"] if asks_to_save(line) and (found := _ORDERED.search(line)) else ""
    what = _TRIMMINGS.sub("", what).strip(' "“”')
    if len(what) > LONGEST_FACT or _SECRET.search(what) or _NO_STATEMENT.fullmatch(what):
        return ""
    return what if re.search(_ONESELF, what, re.IGNORECASE) else ""


def loses_a_denial(fact: str, said: str) -> bool:
    """As "likes tea" does for "I don't like tea", whose words it has."""
    denied = (clause for clause in re.split(r"[,;]| and | but ", said) if _DENIAL.search(clause))
    return not _DENIAL.search(fact) and any(stems(fact) & stems(clause) for clause in denied)


def faithful(fact: str, line: str) -> str:
    """Return a small model's wording of a fact, or the dictated sentence if the wording strays from it."""
    said = dictated(line)
    if said and (support(fact, line) < 0.6 or loses_a_denial(fact, said)):
        return said
    return fact


def stems(text: str) -> frozenset[str]:
    """Return the stems of the words that carry the text's meaning, so that "cats" matches "cat".

    Only six letters of each count, which also matches "allergic" with "allergy", and many forms in other languages.
    """
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("doesn", "don"))
    return frozenset(stem(word)[:6] for word in words if word not in _EMPTY)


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
