"""The Limnoria plugin `Webhook`."""

from chinwag.hosts.limnoria.plugins.base import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("Webhook", __name__, "Turns HTTP requests into events: announcements, reloads and updates.")
