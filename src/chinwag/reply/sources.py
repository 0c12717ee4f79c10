"""Marks a reply that rests on the web. Code writes the links, so a model cannot make them up."""

from collections.abc import Sequence

ICON = "🌐"
MOST_LINKS = 3


def with_sources(text: str, sources: Sequence[str], credits: Sequence[str], lines: int) -> str:
    """They go on the last line that is shown at once, out of `lines`, or on one of their own if there is room."""
    if text.startswith(ICON):
        text = text.removeprefix(ICON).lstrip()
    links = list(dict.fromkeys(sources))
    notes = [credit for credit in dict.fromkeys(credits) if credit]
    if links and not any(link in text for link in links):
        notes.insert(0, f"Source{'s' * (len(links) > 1)}: {' '.join(links[:MOST_LINKS])}")
    rows = text.split("\n")
    if notes and len(rows) < lines:
        rows.append(" | ".join(notes))
    elif notes:
        rows[max(lines, 1) - 1] += " | " + " | ".join(notes)
    return (f"{ICON} " if links else "") + "\n".join(rows)
