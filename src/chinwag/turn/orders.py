"""What a line plainly orders, as far as code can tell: the clauses that ask for a tool, and their words."""

import re
from dataclasses import dataclass

from chinwag.turn.reading import texts_in
from chinwag.turn.tool import Tool

_CLAUSE_END = re.compile(r"(?<=[.!?;,])\s+|(?<!\s)\s++(?:and|then|but|so|-)\s+|\n", re.IGNORECASE)
_OPENING = re.compile(
    r"\W*(?:(?:please|pls|plz|hey|hi|oh|ok|okay|btw|now|and|then|also|actually|just|kindly|go ahead and"
    r"|(?:can|could|would|will) (?:you|u)|i(?: want| need|'d like| would like) you to"
    r"|(?:shall|should) i|(?:do you |would you )?(?:want|like) me to)\W+)*",
    re.IGNORECASE,
)
# The end of the asking, where it comes after the nick: "tell me when dave is back online".
_TRAILING = re.compile(
    r"^( \S+) (?:(?:is|comes|gets) (?:back )?(?:online|back|on)|connects|signs on|uses?|using|runs?|running)\W*$",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"an?|the|to|of|at|in|on|for|and|about|with|by|as|up|me|my|i|you|your|user|their|its?|that|this|s|m|am|is|are|be"
    r"|do|has|have|can|could|would|will|please|pls|plz|hey|ok|now|thanks|set|remind(?:ers?)?|0+"
)
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: str(n) for n, word in enumerate(_COUNTS, 1)} | {"fifteen": "15", "twenty": "20", "thirty": "30"}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(
    r"\b(?:(?P<count>\d{1,9}) ?|(?P<half>half )?an? )"
    r"(?P<unit>[smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)\b"
)
_WORD = re.compile(r"#(?!\d+\b)[^\s,.!?]*|\d+|[^\W\d_]+")
# It cuts less than `core.words.stem`, by which an order about bobby would allow a call about bob.
_ENDING = re.compile(r"(?<=[^\W\d]{3})(?:ing|ed|es|e|s)$")


def words(value: object) -> set[str]:
    """The words that carry meaning, so that "I like tea in five minutes" and "likes tea, 300" have the same."""
    text = " ".join(texts_in(value)).casefold().replace("’", "'").replace("n't", " not")
    text = _DURATION.sub(_in_seconds, re.sub(r"\w+", lambda word: _NUMBERS.get(word[0], word[0]), text))
    return {_stem(word) for word in _WORD.findall(text) if not _FILLER.fullmatch(word)}


def _in_seconds(found: re.Match[str]) -> str:
    return str(int(found["count"] or 1) * _SECONDS[found["unit"][0]] // (2 if found["half"] else 1))


def _stem(word: str) -> str:
    return word if word[0] == "#" else _ENDING.sub("", word)


# Wherever in the line they stand, these may take back or narrow what a clause orders.
_RESERVATIONS = words("not no never but except unless if only instead")


@dataclass(frozen=True)
class Order:
    """One clause that asks for a tool. It serves one call."""

    # The words that the call's arguments must all hold, or they are for something else.
    needs: frozenset[str] = frozenset()


def of(tool: Tool, line: str) -> list[Order]:
    """A clause counts only if it opens with the asking, which "don't draw" and "how do I draw" do not."""
    asking = re.compile(rf"(?:{tool.asked_by}|{_by_name(tool.name)})(?!(?<=\w)\w)", re.IGNORECASE)
    line, found = line.rstrip("?! "), []
    reservations, onward = words(line) & _RESERVATIONS, f" {line}"
    for start in (0, *(end.end() for end in _CLAUSE_END.finditer(line))):
        if start <= len(line) - len(onward):
            continue  # It is within the last opening, as in "please, remind me".
        onward = _OPENING.sub("", line[start:], count=1)
        if asked := asking.match(onward):
            rest = _CLAUSE_END.split(onward[asked.end() :], maxsplit=1)[0]
            meant = [name for name, text in asked.groupdict().items() if text]
            reserved = reservations - words(asked[0])
            found.append(Order(frozenset(words([_TRAILING.sub(r"\1", rest), *meant]) | reserved)))
    return found


def _by_name(name: str) -> str:
    """`notes__add_note` is asked for by "add a note" and by "use add_note"."""
    parts = map(re.escape, re.findall(r"[^\W_]+", name.rpartition("__")[2]) or [name])
    spoken = r"[\s_-](?:(?:an?|the|my) )?".join(parts)
    return rf"(?:(?:use|call|run) (?:the )?)?(?:{re.escape(name)}|{spoken})(?: tool)?"
