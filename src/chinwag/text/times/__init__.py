"""Reads when something is wanted from ordinary English, and says when it recurs. See docs/times.md."""

from chinwag.text.times.display import describe, show
from chinwag.text.times.reading import Reading, read
from chinwag.text.times.rule import following
from chinwag.text.times.spec import Unreadable
from chinwag.text.times.zones import zone_named

__all__ = ["Reading", "Unreadable", "describe", "following", "read", "show", "zone_named"]
