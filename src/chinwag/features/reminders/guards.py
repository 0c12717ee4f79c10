"""Checks that a model's reply agrees with the reminders that were set or cancelled."""

import re

from chinwag.features.reminders.settings import feature
from chinwag.features.reminders.tools import cancel_pending_task
from chinwag.runtime.safety.guards import Objection, TurnFacts, bare_words, false_claim
from chinwag.text.checks.claims import CANCEL_REQUEST, Effect
from chinwag.text.checks.history_filters import CheckedReply
from chinwag.text.checks.own_words import own_words

NOT_CANCELLED = '(I haven\'t cancelled anything: "remind list" shows the ids, and "remind del <id>" cancels one)'
SEE_THE_CONFIRMATION = "(the confirmation has the time that was set)"
_PROMISED_TIME = re.compile(r"\b(?:remind|schedul|timer|alarm|ping|nudge)[^.!?\n]{0,60}?\b(?:at|in|for) (\d+)")


@feature.guard(note=NOT_CANCELLED)
def unmade_cancellation(reply: CheckedReply, facts: TurnFacts) -> Objection | None:
    """Object to an answer to "cancel my reminder" that didn't try to, or that confirms what didn't happen."""
    if Effect.CANCEL in facts.now.effects or not re.match(CANCEL_REQUEST, reply.question, re.IGNORECASE):
        return None
    never_looked = cancel_pending_task.__name__ in facts.offered and not facts.a_tool_ran
    said = bare_words(own_words(reply.text)).replace("no problem", "")
    confirms = re.search(r"\b(?:done|gone|cancell?ed|deleted|removed|cleared|stopped)\b", said)
    if not never_looked and (not confirms or re.search(r"\b(?:no|not|nothing|none|t|cannot|which)\b", said)):
        return None
    return Objection(
        "answered a request to cancel without cancelling",
        "Nothing has been cancelled. Call the tool for it if you have one; if not, say plainly that you can't.",
        NOT_CANCELLED,
    )


@feature.guard(note=SEE_THE_CONFIRMATION)
def wrong_time(reply: CheckedReply, facts: TurnFacts) -> Objection | None:
    """Object to a time for a new reminder that is neither in its confirmation nor in the question."""
    if not facts.timed_receipts:
        return None
    if false_claim(reply, facts):
        return None  # That matters more, and its guard runs after this one.
    stated = " ".join([reply.question, *facts.timed_receipts])
    hours = {str(int(hour) % 12 or 12) for hour in re.findall(r"\b(\d\d):\d\d", stated)}
    if set(_PROMISED_TIME.findall(own_words(reply.text))) <= {*re.findall(r"\d+", stated), *hours}:
        return None
    return Objection(
        "gave a time that the tool did not",
        "The reminder is set, and they are shown its time. Don't set it again, and name no time for it.",
        SEE_THE_CONFIRMATION,
    )
