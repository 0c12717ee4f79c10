"""Calls a channel's helpers, and shows its operators the questions that its facts and docs did not cover."""

from chinwag.features.helpers import calling, naming, unanswered
from chinwag.features.helpers.settings import feature

__all__ = ["calling", "feature", "naming", "unanswered"]
