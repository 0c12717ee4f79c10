"""From what somebody typed to the word that they mean."""

import unicodedata

from chinwag.core.errors import ChinwagError

LONGEST = 64
_WRAPPING = " \"'`“”‘’«»<>()[]*_.,;:!?"


def read_word(text: str) -> str:
    word = " ".join(unicodedata.normalize("NFC", text).lower().replace("’", "'").split())
    # The marks in 'tis, ol' and e.g. are part of the word.
    if not (word.count("'") == 1 and word.strip("'").isalpha()) and not _is_initialism(word):
        word = word.strip(_WRAPPING)
    if len(word) > LONGEST:
        raise ChinwagError(f"A word or phrase may have {LONGEST} characters, and that has {len(word):,}.")
    # Datamuse would take these for wildcards, and find any pattern to be spelt correctly.
    if "*" in word or "?" in word:
        raise ChinwagError("Give a whole word, without * or ?.")
    if not any(character.isalnum() for character in word):
        raise ChinwagError("Give a word, with letters or digits in it.")
    return word


def _is_initialism(word: str) -> bool:
    return len(word) >= 4 and word[::2].isalpha() and word[1::2] == "." * len(word[::2])
