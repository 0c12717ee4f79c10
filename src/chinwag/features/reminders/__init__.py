"""Reminders and scheduled tasks. Each is one durable job, whose id is the one that people see."""

from chinwag.features.reminders import commands, firing, tools
from chinwag.features.reminders.settings import feature

__all__ = ["commands", "feature", "firing", "tools"]
