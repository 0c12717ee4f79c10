"""Finds the part of a reply in which the bot speaks for itself, which is all that a guard reads for wording.

Code, quotations, lists, tables and drafts are what the bot hands over. They are no report on what it did.
"""

import re

from chinwag.text.reply import fences

_CODE_OR_QUOTATION = re.compile(r'`[^`\n]{1,1000}`|"[^"\n]{0,1000}"|“[^”\n]{0,1000}”|«[^»\n]{0,1000}»')
_SINGLE_QUOTATION = re.compile(r"(?<!\w)['‘](?=\w)(?:[^'\n]|'(?=\w)){1,500}'(?!\w)")
_SET_OFF = re.compile(r" {4}|\t| *[>|]")
# A heading, a list, a rule, or the header of a letter.
_STARTS_A_DOCUMENT = re.compile(r" *(?:#+ |[-*•] |\d+[.)] |[-*_=]{3}|\**(?:subject|title):)", re.IGNORECASE)
# "Here is a draft:" and "Dear Ann,".
_INTRODUCES = (":", ":**", ",")


def has_code(reply: str) -> bool:
    """Return whether the reply holds a fenced block."""
    return any(isinstance(piece, fences.Block) for piece in fences.split(reply))


def own_words(reply: str) -> str:
    """Return the lines in which the bot may report on itself, in lower case, with "…" for code and quotations.

    A report opens or closes a reply, so the middle of a long text is left out.
    """
    lines = [line for piece in fences.split(reply) if isinstance(piece, str) for line in _lead(piece)]
    if len(lines) > 3:
        lines = [*lines[:2], lines[-1]]
    text = _CODE_OR_QUOTATION.sub("…", "\n".join(lines).lower().replace("’", "'"))
    return _SINGLE_QUOTATION.sub("…", text).replace("*", "")


def _lead(prose: str) -> list[str]:
    """Return the lines that come before any document that the prose presents."""
    lines = []
    for line in prose.split("\n"):
        if _STARTS_A_DOCUMENT.match(line):
            break
        if line.strip() and not _SET_OFF.match(line):
            lines.append(line.strip())
            if lines[-1].endswith(_INTRODUCES):
                break
    return lines
