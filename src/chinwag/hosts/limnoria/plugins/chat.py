"""The Limnoria plugin `Chat`."""

from chinwag.hosts.limnoria.plugins.base import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("Chat", __name__, "Chat with the model, on request or unasked.")
