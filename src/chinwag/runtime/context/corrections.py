"""Applies a person's `s/old/new/` to what is kept of their own lines."""

from dataclasses import replace

from chinwag.core.line import Line
from chinwag.runtime.api.call import Parts
from chinwag.runtime.dispatch.dispatcher import Desk
from chinwag.runtime.dispatch.pasted_questions import Questions
from chinwag.runtime.dispatch.task_registry import Underway
from chinwag.text.conversation.corrections import Correction
from chinwag.text.conversation.heard import Kind


def correct(parts: Parts, line: Line, correction: Correction, overheard: bool) -> None:
    """Correct the sender's latest line that matches. An `overheard` correction that finds none is an ordinary line."""
    if not parts.consent.allows(line):
        return
    correction = replace(correction, new=parts.outbox.clean(correction.new))
    if parts.consent.people.are_quoted(line.place, correction.new):
        return
    if parts.shared(Questions).is_open(line):
        parts.shared(Desk).spawn(_after_the_answer(parts, line, correction))
    elif not _apply(parts, line, correction) and overheard:
        parts.context.hear(Kind.OVERHEARD, line)


async def _after_the_answer(parts: Parts, line: Line, correction: Correction) -> None:
    """A question joins the context only together with its answer."""
    parts.shared(Underway).enlist(line.place.network, line.person_key)
    await parts.shared(Questions).answered(line)
    _apply(parts, line, correction)


def _apply(parts: Parts, line: Line, correction: Correction) -> bool:
    before = parts.context.correct(line, correction)
    for corrector in parts.hooks.correctors:
        corrector(parts, line, correction, before)
    return before is not None
