"""The Limnoria plugin `Words`."""

from chinwag.hosts.limnoria.plugins.base import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("Words", __name__, "Definitions, synonyms and spelling.")
