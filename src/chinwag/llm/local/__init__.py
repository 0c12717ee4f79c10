"""The embedded model. Its heavy libraries are imported only in child processes."""
