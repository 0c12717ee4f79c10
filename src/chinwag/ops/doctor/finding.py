from dataclasses import dataclass
from enum import Enum


class Level(Enum):
    OK = "ok"
    NOTE = "note"
    # Something doesn't work, perhaps by choice.
    WARNING = "warning"
    # Something that is set up can't work.
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    mend: str = ""


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def note(text: str, mend: str = "") -> Finding:
    return Finding(Level.NOTE, text, mend)


def warning(text: str, mend: str) -> Finding:
    return Finding(Level.WARNING, text, mend)


def fault(text: str, mend: str) -> Finding:
    return Finding(Level.FAULT, text, mend)
