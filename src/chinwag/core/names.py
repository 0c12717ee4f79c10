"""Nicks, accounts and channels compare by the server's CASEMAPPING."""

from string import ascii_lowercase, ascii_uppercase


def _table(upper: str, lower: str) -> bytes:
    """For bytes, which are translated several times as fast as text."""
    return bytes.maketrans((ascii_uppercase + upper).encode(), (ascii_lowercase + lower).encode())


_STRICT = _table("[]\\", "{}|")
_TABLES = {
    "ascii": _table("", ""),
    "rfc1459": _table("[]\\~", "{}|^"),
    "rfc1459-strict": _STRICT,
    "strict-rfc1459": _STRICT,
}


def fold(name: str, casemapping: str) -> str:
    if table := _TABLES.get(casemapping):
        return name.encode("utf-8", "surrogatepass").translate(table).decode("utf-8", "surrogatepass")
    return name.casefold()
