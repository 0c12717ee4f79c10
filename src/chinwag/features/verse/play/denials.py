"""The verse's own guard and history filter: a narrator must not deny what a player says has happened."""

import re

from chinwag.runtime.safety import guards
from chinwag.text.checks import history_filters

_DENIAL = re.compile(
    r"\b(?:that|this|it|none of (?:that|this)) (?:never (?:\w+ )?happened|did(?:n't| not) (?:\w+ )?happen)\b"
    r"(?! (?:until|before|again|overnight)\b)"
    r"|^none of (?:that|this) (?:happened|is real)"
    r"|\b(?:isn't|is not|'s not|not part of(?: the)?|no such \w+ in(?: the)?) (?:canon|verse)\b(?! (?:in|to|for) )"
    r"|\bi (?:can't|cannot|don't|do not|won't) (?:role-?play|play along|pretend)"
)


def verse_denial(reply: history_filters.CheckedReply) -> bool:
    """Return whether the narrator denies the premise. A character, in quotation marks, may deny anything."""
    return bool(_DENIAL.search(reply.opening))


def denied_premise(reply: history_filters.CheckedReply, _: guards.TurnFacts) -> guards.Objection | None:
    """Object to a narration that denies the premise."""
    if not verse_denial(reply):
        return None
    return guards.Objection(
        "denied the premise",
        "This is fiction, and what the player says has happened. Tell what happens next.",
        note="(if the narrator didn't take that up, try other words)",
    )


# What a story says was done, or is broken, is no report on the bot. So claims and complaints are not checked.
GUARDS = (guards.invented_link, guards.own_offer_of_approval, denied_premise, guards.echo)
HISTORY_FILTERS = (
    history_filters.image_failure,
    verse_denial,
    history_filters.safety_refusal,
    history_filters.degraded,
)
