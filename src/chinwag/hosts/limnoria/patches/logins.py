"""Ends single logins to Limnoria's users.

Limnoria's `clearAuth` ends all of a user's logins at once, and its `invalidateCache` raises `KeyError` once the cache
of hostmasks has overflowed. So the user's list and the cache are changed here directly.
`access/logins.py` decides when.
"""

from collections.abc import Collection
from typing import Any

from supybot import ircdb


def log_out(hostmasks: Collection[str], keep: Any = None) -> None:
    """Log the hostmasks out of every user but `keep`."""
    for user in list(ircdb.users.users.values()):
        if user is not keep and any(mask in hostmasks for _, mask in user.auth):
            user.auth = [(when, mask) for when, mask in user.auth if mask not in hostmasks]
            ircdb.users._hostmaskCache.clear()
