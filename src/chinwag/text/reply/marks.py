"""Flags text as written by a model. The flag survives the f-strings and stored jobs between a turn and the outbox."""

# A noncharacter, which Unicode keeps for a program's own use. Whoever types one gains only a mark on the reply.
_FLAG = "\ufdd0"


def flagged(text: str) -> str:
    """Return the text with the flag that says that a model wrote it. Empty text stays empty."""
    return _FLAG + text if text else text


def is_flagged(text: str) -> bool:
    """Return whether a model wrote any part of the text."""
    return _FLAG in text


def unflagged(text: str) -> str:
    """Return the text without its flags."""
    return text.replace(_FLAG, "")
