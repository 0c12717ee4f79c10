"""Splits text into the words by which it is searched."""

import re
import unicodedata
from itertools import pairwise

from Stemmer import Stemmer

from chinwag.core.text import UNSPACED

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being but by can could d did do does doing
    for from had has have he her hers him his how i if in into is it its just ll m me my of on or our re s she
    should so some t than that the their them then there these they this those to us ve was we were what when
    where which while who whom why will with would you your""".split()  # noqa: SIM905
)
# Scripts that put no spaces between words are indexed by pairs of characters.
_WORD = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
# An option, a dotted name, or a name with an underscore.
_IDENTIFIER = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\b\w++(?:\.\w++)++|\b(?=[A-Za-z0-9]*+_)\w++")
_ACCENT = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """Return the text's words, without case, accents or stop words. Recall stores hashes of them."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found = []
    for run, word in _WORD.findall(text):
        if run:
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        elif word not in STOP_WORDS:
            found.append(word)
    return found


def terms(text: str) -> list[str]:
    """Return the stems of the text's words, and its identifiers, such as `os.path.join` or `--no-cache`."""
    # A stemmer is not safe in two threads, and costs microseconds to make.
    stems: list[str] = Stemmer("english", 0).stemWords(words(text))
    return stems + [form for name in _IDENTIFIER.findall(text) for form in _forms(name)]


def _forms(identifier: str) -> list[str]:
    """Return what an identifier may be asked for as. `os.path.join` gives `os.path` and `path.join`."""
    if len(identifier) == 2:  # The options -o and -O differ.
        return [identifier]
    parts = identifier.casefold().split(".")
    if len(parts) == 1:
        return parts
    return [".".join(pair) for pair in pairwise(parts)] + [part for part in parts if "_" in part]
