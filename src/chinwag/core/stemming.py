"""What the features that match words have in common. Stored indexes are made with both, so neither can change."""

import re

# For a pattern's [...]: Thai, kana and Chinese characters, which put no spaces between words.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ie[sd]|e[sd]?|(?<!s)s|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)([a-z])\1$")


def stem(word: str) -> str:
    """For a word in lower case. "stopped" and "stopping" have the same."""
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))
