"""Applies a person's `s/old/new/` to their line in recall."""

from dataclasses import replace

from chinwag.runtime.context.history import LONGEST_KEPT
from chinwag.text.conversation.corrections import Correction, parse
from chinwag.text.conversation.history_line import HistoryLine

# Where the context no longer has the line, recall looks this far back for it.
REACH_SECONDS = 3600


def corrected(correction: Correction, in_context: HistoryLine | None, said: HistoryLine) -> HistoryLine | None:
    """Return a recalled line as corrected, or None if it isn't the one that is meant.

    `in_context` is the line that the context has corrected, as it was. There, a question lacks the bot's nick, and a
    paste is one message.
    """
    if not correction.matches(said.text) or parse(said.text):
        return None
    if in_context is None:
        text = correction.applied(said.text)
    elif in_context.text in said.text:
        text = said.text.replace(in_context.text, correction.applied(in_context.text))
    elif said.text in in_context.text.split("\n") or (said.msgid and said.msgid == in_context.msgid):
        text = correction.applied(said.text)
    else:
        return None
    return replace(said, text=text[:LONGEST_KEPT])
