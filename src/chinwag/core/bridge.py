from typing import Protocol


class Bridge(Protocol):
    """The host's own commands."""
