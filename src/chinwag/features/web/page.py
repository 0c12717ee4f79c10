from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    # Whether the text goes on beyond this.
    cut: bool = False
