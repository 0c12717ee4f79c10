"""The feature, with its setting and its capability."""

from chinwag.core.setting import Scope
from chinwag.runtime.api.feature import Feature

feature = Feature("Facts")
TEACHING = feature.capability("llm.facts.teach", needs_grant=True)
offer_after = feature.setting(
    "factsOfferAfter",
    0,
    Scope.CHANNEL,
    "Seconds after which the bot offers a fact, unasked, to a question that nobody has answered, if it is sure that "
    "the fact fits. 0 means never. It needs privacyOptInOnly off.",
    most=3600,
)
