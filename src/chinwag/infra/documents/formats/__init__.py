"""The parsers, one for each format, and the splitting of their sections into passages. None does I/O."""
