from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Page:
    """Every field is untrusted text."""

    kind: Literal["answer", "code", "story"]
    title: str
    # Fenced code is highlighted and has a raw view. `![caption](URL)` shows a picture that the site or its host holds.
    markdown: str
    question: str = ""
    model: str = ""
