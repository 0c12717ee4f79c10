"""An AI member of an IRC channel."""
