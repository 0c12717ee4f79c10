"""Limnoria as the host: the only code that imports supybot."""
