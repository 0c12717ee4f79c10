"""Nicks, accounts and channels compare by the server's CASEMAPPING."""

from string import ascii_lowercase, ascii_uppercase


def _table(upper: str, lower: str) -> bytes:
    """Return a translation table that lowers the ASCII letters and these other characters."""
    return bytes.maketrans((ascii_uppercase + upper).encode(), (ascii_lowercase + lower).encode())


_STRICT = _table("[]\\", "{}|")
_TABLES = {
    "ascii": _table("", ""),
    "rfc1459": _table("[]\\~", "{}|^"),
    "rfc1459-strict": _STRICT,
    "strict-rfc1459": _STRICT,
}


def fold(name: str, casemapping: str) -> str:
    """Return a name in lower case by the server's CASEMAPPING. An unknown mapping uses Unicode's rules."""
    table = _TABLES.get(casemapping)
    if table:
        return name.encode("utf-8", "surrogatepass").translate(table).decode("utf-8", "surrogatepass")
    return name.casefold()
