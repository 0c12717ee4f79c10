"""The Limnoria plugin `LLM`."""

from chinwag.hosts.limnoria.plugins.base import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("LLM", __name__, "An AI member of the channel. Say its nick and ask, or use 'ask'.")
