"""A person's say over what the bot holds on them. Each feature declares its part with `feature.holds`."""

from chinwag.features.privacy import command, engine_holdings, old_copies, reapplying
from chinwag.features.privacy.settings import feature

__all__ = ["command", "engine_holdings", "feature", "old_copies", "reapplying"]
