"""The Limnoria plugin `When`."""

from chinwag.hosts.limnoria.plugins.base import plugin_class, reload

__all__ = ["Class", "reload"]

Class = plugin_class("When", __name__, "Who is available, from a When schedule.")
