"""Applies a person's `s/old/new/` to what is kept of their own lines."""

from dataclasses import replace

from chinwag.core.line import Line
from chinwag.runtime.api.call import Services
from chinwag.text.conversation.corrections import Correction
from chinwag.text.conversation.window import LineKind


def correct(services: Services, line: Line, correction: Correction, overheard: bool) -> None:
    """Correct the sender's latest line that matches. An `overheard` correction that finds none is an ordinary line."""
    if not services.consent.allows(line):
        return
    correction = replace(correction, new=services.outbox.clean(correction.new))
    if services.consent.people.are_quoted(line.place, correction.new):
        return
    if services.pasted_questions.is_open(line):
        services.dispatcher.spawn(_after_the_answer(services, line, correction))
    elif not _apply(services, line, correction) and overheard:
        services.context.hear(LineKind.OVERHEARD, line)


async def _after_the_answer(services: Services, line: Line, correction: Correction) -> None:
    """Apply the correction once the open question is answered, since only then does that join the context."""
    services.tasks.enlist(line.place.network, line.person_key)
    await services.pasted_questions.answered(line)
    _apply(services, line, correction)


def _apply(services: Services, line: Line, correction: Correction) -> bool:
    before = services.context.correct(line, correction)
    for corrector in services.hooks.correctors:
        corrector(services, line, correction, before)
    return before is not None
