"""How text says that a model wrote it, through the f-strings and stored jobs between a turn and the outbox."""

# A noncharacter, which Unicode keeps for a program's own use. Whoever types one gains only a mark on the reply.
_FLAG = "\ufdd0"


def flagged(text: str) -> str:
    return _FLAG + text if text else text


def is_flagged(text: str) -> bool:
    return _FLAG in text


def unflagged(text: str) -> str:
    return text.replace(_FLAG, "")
