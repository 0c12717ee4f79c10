"""The command line, and the operator's tools behind it."""
