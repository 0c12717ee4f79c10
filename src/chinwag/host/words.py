"""The Limnoria plugin `Words`."""

from chinwag.host.plugin import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("Words", __name__, "Definitions, synonyms and spelling.")
