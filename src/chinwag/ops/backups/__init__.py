"""A whole home in one file, and the way back. Everything here blocks."""
