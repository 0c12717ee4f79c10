"""Nicks, accounts and channels compare by the server's CASEMAPPING."""

from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase

_STRICT = str.maketrans(ascii_uppercase + "[]\\", ascii_lowercase + "{}|")
_TABLES = {
    "ascii": str.maketrans(ascii_uppercase, ascii_lowercase),
    "rfc1459": str.maketrans(ascii_uppercase + "[]\\~", ascii_lowercase + "{}|^"),
    "rfc1459-strict": _STRICT,
    "strict-rfc1459": _STRICT,
}


@lru_cache(256)
def fold(name: str, casemapping: str) -> str:
    table = _TABLES.get(casemapping)
    return name.translate(table) if table else name.casefold()
