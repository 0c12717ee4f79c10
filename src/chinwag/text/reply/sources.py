"""Marks a reply that rests on the web. Code writes the links, so a model cannot make them up."""

import re
from collections.abc import Sequence

from chinwag.core.host.piece import Piece
from chinwag.text.reply.split import Layout, page

ICON = "🌐"
MOST_LINKS = 3
_LINK = re.compile(r"https?://[^\s<>`\"']*[^\s<>`\".,;:!?)'\]]", re.IGNORECASE)
# Bytes kept free for the asker's nick and the icon, or for the pointer to `more`.
_MARGIN = 45


def with_sources(text: str, sources: Sequence[str], credits: Sequence[str], lines: int, size: int) -> str:
    """Add the icon, the sources' links and any credits to a reply.

    They are put among the first `lines` lines of `size` bytes, so they never wait behind `more`.
    """
    text = text.lstrip(f"{ICON}\ufe0f ") or text
    links, cited = list(dict.fromkeys(sources)), set(_LINK.findall(text))
    notes = [credit for credit in dict.fromkeys(credits) if credit]
    cites_only_sources = cited and cited <= set(links)
    if links and not cites_only_sources:
        shown = links[:MOST_LINKS]
        while len(shown) > 1 and len(" | ".join([*shown, *notes]).encode()) > size - _MARGIN:
            shown.pop()
        label = "Sources" if len(shown) > 1 else "Source"
        notes.insert(0, f"{label}: {' '.join(shown)}")
    if not links and not notes:
        return text
    text = text.removeprefix("/me ")
    if links:
        text = f"{ICON} {text}"
    if not notes:
        return text

    layout = Layout(size - _MARGIN, max(lines - 1, 1), (), lambda _: "")
    first, rest = page([Piece(row) for row in text.split("\n")], layout)
    before = text
    if rest:
        before = "".join(piece.text if piece.continues else f"\n{piece.text}" for piece in first).strip("\n")
    after = "".join(f"\n{piece.text}" for piece in rest)
    return before + ("\n" if lines > 1 else " | ") + " | ".join(notes) + after
