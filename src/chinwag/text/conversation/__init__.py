"""Decisions about lines: whom they are for, what they ask, what is worth keeping. No I/O."""
