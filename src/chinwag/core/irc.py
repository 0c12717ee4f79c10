from typing import Protocol


class IrcAccess(Protocol):
    """Asking the IRC server, and acting on it."""
