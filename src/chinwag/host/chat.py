"""The Limnoria plugin `Chat`."""

from chinwag.host.plugin import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("Chat", __name__, "Chat with the model, on request or unasked.")
