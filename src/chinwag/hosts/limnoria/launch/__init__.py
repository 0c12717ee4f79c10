"""Limnoria in a process of our own, as `chinwag run` starts it."""
