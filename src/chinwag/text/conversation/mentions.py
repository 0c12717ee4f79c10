"""Finds the bot's name in a line as a whole word, in any script."""

import re
from collections.abc import Collection
from enum import Enum, auto

# Stands for the name while the rest of the line is examined. No line of IRC holds it.
_NAME = "\0"
# Links and channels' names, up to white space or the punctuation of Chinese and Japanese.
_LINK_OR_CHANNEL = re.compile(r"(?:://|\bwww\.|(?<!\w)[#&](?=[\w#\0]))[^\s\u3000-\u303f\uff01-\uff1f]*")
# Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese put no space between words, nor Korean before a particle.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u31ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff]"
)
_NICK_CHARACTER = r"[\w\0\[\]\\`^{|}\u0300-\u036f]"
# The name, unless it is joined to more: `wag_`, `wag-dev`, `wag.py`, `me@wag`, `wag::run`, `$wag`, `wag++`, `wag()`.
_WHOLE_WORD = re.compile(
    rf"(?<!{_NICK_CHARACTER})(?<![$=])(?<!\w[-.@])(?<!::)(?<!^\.)(?<!^-)(?<!^--)"
    rf"\0(?!{_NICK_CHARACTER}|[-.@=]\w|::|\+\+|--$|\(\))"
)


class Position(Enum):
    """Where a name stands among a line's words."""

    START = auto()
    MIDDLE = auto()
    END = auto()


def position(text: str, names: Collection[str]) -> Position | None:
    """Return where the text has one of the names, with an end before the middle. Both must be case-folded.

    A name doesn't count inside a link, a path, a channel's name or a longer word.
    """
    for name in sorted(filter(None, names), key=len, reverse=True):
        text = text.replace(name, _NAME)
    if _NAME not in text:
        return None
    text = _UNSPACED.sub(" x ", _LINK_OR_CHANNEL.sub("/x ", text))
    words = [word for word in text.split() if _NAME in word or re.search(r"\w", word)]
    named = [bool("/" not in word and _WHOLE_WORD.search(word)) for word in words]
    if not any(named):
        return None
    if named[0] and not re.search(r"\w", words[0].partition(_NAME)[0]):
        return Position.START
    if named[-1] and not re.search(r"\w", words[-1].rpartition(_NAME)[2]):
        return Position.END
    return Position.MIDDLE


def runs_on(text: str, names: Collection[str]) -> bool:
    """Return whether the text starts with a name and goes on in a script without spaces, as `wag你好` does."""
    return any(name and text.startswith(name) and _UNSPACED.match(text, len(name)) for name in names)
