"""Reminders and scheduled tasks. Each is one durable job, whose id is the one that people see."""

from chinwag.features.reminders import commands, firing, guards, tools
from chinwag.features.reminders.settings import feature
from chinwag.features.reminders.tables import fired_reminders
from chinwag.infra.store.tables import time_zones

__all__ = ["commands", "feature", "firing", "guards", "tools"]

feature.holds("time zone", time_zones, evict=lambda services, subject: services.time_zones.invalidate(subject.network))
feature.holds("reminders that can be snoozed", fired_reminders)
