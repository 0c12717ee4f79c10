"""What one line shows by itself: whom it names, its words and its shape. The weights depend on every detail here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from math import log1p

from chinwag.core.text import UNSPACED, without_controls

# More of a line adds nothing to the choice, and would make its cost unbounded.
LONGEST = 400
_LONGEST_NICK = 40
_MOST_WORDS = 40

# Everyday English that shows a line's part in a conversation and says nothing of its subject.
_CUES = """
a about actually after again agreed ah ahh all alright already also am an and any anybody anyone anything anyway are as
ask at back be because been before better both btw but by bye can cant check cheers cool could did didnt do does doesnt
doing done dont either else er even evening everybody everyone exactly fine first for from get give go going good got
great guess guys ha had haha has have havent he heh hehe hello help here hey hi his hm hmm how huh i id idea if ill im
in indeed instead is isnt it its ive just k know let like lol look looks make may maybe me mean meant might more morning
much my nah need never new nice night no nope not nothing now np of oh ok okay on one only oops or other out please
probably problem question really right said same say sec see seems she should so some somebody someone something sorry
still sure tell than thank thanks that thats the them then there theres these they thing think this those though thx to
too tried true try trying ty um up use using wait want was way we welcome well what whats when where which who why will
with wont work worked works would wow ya yea yeah yep yes you youll your youre yup
"""
CUES = {word: index for index, word in enumerate(_CUES.split())}

_BREAKS = re.compile(r"[,:;/@>.?!=，：、。？！،؟]")
_NOT_A_NAME = re.compile(r"[^\w\s]|_")
_CALL = re.compile(r"@\S|[^\s:,，：]+ ?([:：>;]|[,，、،])(?!//|[-)(])")
_COMMAND = re.compile(r"[!.~%$][^\W\d]")
_SMILE = re.compile(r"[:;=]-?[()dp](?!\w)|\^_*\^|[\U0001f300-\U0001faff]")
_QUESTION = re.compile(r"[?？؟¿]")
_UNSPACED = re.compile(rf"[{UNSPACED}]{{2,}}")


@dataclass(frozen=True, slots=True)
class LineFeatures:
    """What the ranker is told about one line's text."""

    # Those it names, as `name_key` gives them, with the one it is addressed to first.
    names: list[str]
    # Its first and last words, either of which may be the nick of somebody who has yet to speak.
    first: str
    last: str
    stems: list[str]
    # Indexes of its cues, and of its opening word after those of all cues.
    cues: list[int]
    command: bool
    shape: list[float]


def name_key(nick: str) -> str:
    """Return a nick as people type it: `Bob_` and `[bob]` both give `bob`."""
    nick = nick[:_LONGEST_NICK].casefold()
    return _NOT_A_NAME.sub("", nick) or nick


def read(text: str, speaker: str, present: Mapping[str, object], action: bool) -> LineFeatures:
    """Extract a line's features. `present` has the `name_key` of those who spoke lately, the latest last."""
    typed = without_controls(text[:LONGEST]).strip()
    text = typed.casefold()
    words = _NOT_A_NAME.sub("", _BREAKS.sub(" ", text)).split()
    first, last = (words[0], words[-1]) if words else ("", "")
    call, command = _CALL.match(text), bool(_COMMAND.match(text))
    others = dict(present)
    others.pop(speaker, None)

    exact = first in others and not command and (bool(call) or first not in CUES)
    leading = first if exact else ""
    if not exact and not command and first not in CUES:
        leading = _meant(first, others, bool(call))
    # A comma follows too many words that are no nick.
    absent = bool(call) and not leading and first not in CUES and not text.startswith(f"{first},")
    if leading or absent:
        words = words[1:]
    named = [word for word in words if word in others and word not in CUES and len(word) > 1]
    closing = last in named
    names = [leading, last] if closing else [leading]
    names += named
    if absent:
        names.append(first)
    names = [name for name in dict.fromkeys(names) if name]
    words = [word for word in words if word not in named]

    cues = [CUES[word] for word in dict.fromkeys(words) if word in CUES]
    cue_share = len(cues) / (len(words) + 1)
    if words and words[0] in CUES:
        cues.append(len(CUES) + CUES[words[0]])
    stems = _stems(words)
    shape = [
        action,
        command,
        exact,
        bool(leading) and not exact,
        absent,
        bool(call),
        closing,
        bool(named),
        len(names) > 1,
        not names,
        log1p(len(text)) / 3,
        log1p(len(stems)) / 2,
        cue_share,
        not words,
        len(words) == 1,
        len(words) in (2, 3),
        bool(_QUESTION.search(text)),
        bool(_QUESTION.match(text[-1:])),
        text.endswith("!"),
        text.endswith("."),
        text.endswith(("..", "…", ",", ":")),
        text.startswith(("*", "s/")) or text.endswith("*"),
        text.startswith(("(", "..", "^")),
        "://" in text or "www." in text,
        "/" in text or " -" in text or "`" in text,
        '"' in text,
        bool(_SMILE.search(text)),
        bool(words) and words[0].isdigit(),
        typed[:1].isupper(),
        typed.isupper(),
    ]
    return LineFeatures(names, first, last, stems, cues, command, shape)


def _meant(word: str, nicks: dict[str, object], called: bool) -> str:
    """Return the latest speaker whose nick this word shortens or misspells, or nothing."""
    if not (3 if called else 4) <= len(word) <= _LONGEST_NICK:
        return ""
    alike = [nick for nick in reversed(nicks) if nick[:2] == word[:2] or (called and len(word) > 3 and word in nick)]
    for nick in alike[:5]:
        if word in nick or (called and len(nick) > 3 and word.startswith(nick)):
            return nick
        if called and SequenceMatcher(None, word, nick).ratio() >= 0.75:
            return nick
    return ""


def _stems(words: list[str]) -> list[str]:
    """Return the first five letters of each word, and pairs of characters for scripts without spaces.

    This works in any language. The ranker was trained on it, so it can't be replaced by the Snowball stemmer.
    """
    stems = [word[:5] for word in words if word not in CUES]
    for run in _UNSPACED.findall(" ".join(words)):
        stems += [run[at : at + 2] for at in range(len(run) - 1)]
    return list(dict.fromkeys(stems))[:_MOST_WORDS]
