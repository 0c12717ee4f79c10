class ChinwagError(Exception):
    """A foreseeable failure. Its text is one plain line that is safe to show to whoever asked."""
