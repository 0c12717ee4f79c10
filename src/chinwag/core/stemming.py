"""The stemmer for words that are compared on the spot.

Stems that are stored or trained on must not come from here, since a new release of Snowball may change them.
"""

from functools import lru_cache

from Stemmer import Stemmer


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Return the Snowball stem of a lower-case English word, so that "stopped" and "stopping" both give "stop"."""
    # Threads can't share a stemmer, and a new one without a cache of its own costs next to nothing.
    return str(Stemmer("english", 0).stemWord(word))
