"""The way from a reply's text to the host."""
