"""Reading and shaping text, with no I/O."""
