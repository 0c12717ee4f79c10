"""Video clips from the owner's own server. Each is one durable job, whose id is the one that people see."""

from chinwag.features.animate import commands, polling, renders
from chinwag.features.animate.settings import feature

__all__ = ["commands", "feature", "polling", "renders"]
