"""The feature's declaration: its settings, and the data that it holds."""

import re

from chinwag.core.setting import OperatorLimit, Scope, Words, no_more, positive
from chinwag.features.helpers.tables import unanswered_questions, waiting_questions
from chinwag.infra.consent.erasures import Erased
from chinwag.runtime.api.feature import Feature

MOST_HELPERS = 20
_NAME = re.compile(r"\$?[\w\[\]\\`^{|}][\w\[\]\\`^{|}.-]{0,49}")


def _names(words: Words) -> Words:
    if len(words) > MOST_HELPERS or not all(map(_NAME.fullmatch, words)):
        raise ValueError(f"at most {MOST_HELPERS} nicks or accounts, such as: bob $carol")
    return words


feature = Feature("Helpers")
helper_names = feature.setting(
    "helpers",
    Words(),
    Scope.CHANNEL,
    "The people to call when somebody wants a person, or the bot can't answer. `bob` is that nick or that account, "
    "and `$bob` is only the account.",
    _names,
)
cooldown_minutes = feature.setting(
    "helpersCooldownMinutes",
    30,
    Scope.CHANNEL,
    "Minutes before the helpers can be called again for the same asker.",
    positive,
    most=1440,
)
calls_per_hour = feature.setting(
    "helpersCallsPerHour",
    6,
    Scope.CHANNEL,
    "Times that a channel's helpers can be called in an hour.",
    positive,
    most=60,
)
wait_hours = feature.setting(
    "helpersWaitHours",
    24,
    Scope.CHANNEL,
    "Hours that a question waits for a helper to speak, if none is there. 0 means that none waits.",
    most=168,
    operator_limit=OperatorLimit(no_more),
)
keep_days = feature.setting(
    "unansweredDays",
    14,
    Scope.CHANNEL,
    "Days that a question for which no fact or passage was found is kept for `unanswered`, in a channel that has "
    "facts, docs or helpers. 0 keeps none.",
    most=90,
    operator_limit=OperatorLimit(no_more),
)

feature.holds("Questions waiting for a helper", waiting_questions)
feature.holds("Unanswered questions", unanswered_questions)
feature.erases(Erased.LINE, waiting_questions, "msgid")
feature.erases(Erased.LINE, unanswered_questions, "msgid")
