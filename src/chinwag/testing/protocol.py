"""The micro server's `Network`, with all of its commands registered."""

from chinwag.testing.commands import channels, lookups, messages, registration  # noqa: F401
from chinwag.testing.network import CAPABILITIES, MOST_BATCH_LINES, MULTILINE, Network

__all__ = ["CAPABILITIES", "MOST_BATCH_LINES", "MULTILINE", "Network"]
