"""Reads when something is wanted from ordinary English, and says when it recurs. See docs/times.md."""

from chinwag.conversation.times.reading import Reading, read
from chinwag.conversation.times.rule import following
from chinwag.conversation.times.said import Unreadable
from chinwag.conversation.times.wording import describe, show
from chinwag.conversation.times.zones import zone_named

__all__ = ["Reading", "Unreadable", "describe", "following", "read", "show", "zone_named"]
