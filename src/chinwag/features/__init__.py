"""A module for each thing that people do with the bot. A new one is added to this list, and nowhere else."""

from chinwag.features import ask, forget, instruct, more, usage

FEATURES = (ask.feature, more.feature, forget.feature, instruct.feature, usage.feature)
