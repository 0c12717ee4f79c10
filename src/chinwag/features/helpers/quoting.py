"""Quotes an asker's or a model's text in a line of the bot's, so that it rings nobody and stays within that line."""

import re
from collections.abc import Collection

from chinwag.core.text import clipped, one_line
from chinwag.text.reply.sanitise import plain

LONGEST_SUMMARY = 200
# It can't be seen, and a client no longer finds a nick that has it inside.
_ZERO_WIDTH_SPACE = "\u200b"


def summary_of(text: str) -> str:
    """Return the text as one short line without control characters."""
    return clipped(one_line(plain(text), LONGEST_SUMMARY + 1), LONGEST_SUMMARY)


def quoted(summary: str, nicks: Collection[str], most_bytes: int) -> str:
    """Return the summary in quotes, within that many bytes, with each of the nicks and each @mention broken."""
    text = summary.replace('"', "'")
    while True:
        quote = f'"{_without_highlights(text, nicks)}"'
        excess = len(quote.encode()) - most_bytes
        if excess <= 0 or len(text) <= 1:
            return quote
        text = clipped(text, max(1, len(text) - max(1, excess // 4)))


def _without_highlights(text: str, nicks: Collection[str]) -> str:
    lowered = text.casefold()
    names = "|".join(re.escape(nick) for nick in nicks if nick.casefold() in lowered)
    # Bridges to other chat systems ring for @everyone and the like.
    starts = r"(?=@\w)"
    if names:
        starts += rf"|(?<![A-Za-z0-9])(?=(?:{names})(?![A-Za-z0-9]))"
    return re.sub(rf"(?:{starts}).", rf"\g<0>{_ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)
