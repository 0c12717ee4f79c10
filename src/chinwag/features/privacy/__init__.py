"""A person's say over what the bot holds on them. Each feature declares its part with `feature.holds`."""

from chinwag.features.privacy import command, core_data, old_copies, reapplying
from chinwag.features.privacy.settings import feature

__all__ = ["command", "core_data", "feature", "old_copies", "reapplying"]
