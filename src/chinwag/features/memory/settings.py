from chinwag.core.line import Place
from chinwag.core.setting import Scope, positive
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Feature

feature = Feature("Memory")
enabled = feature.setting(
    "memoryEnabled",
    True,
    Scope.CHANNEL,
    "Whether the bot notes, unasked, what people with an account tell it about themselves. Off, it still uses the "
    "facts that it has, and saves one when asked.",
)
max_per_user = feature.setting(
    "memoryMaxPerUser", 50, Scope.GLOBAL, "Facts about one person at which the bot stops noting more.", positive
)
promotion_threshold = feature.setting(
    "memoryPromotionThreshold", 2, Scope.GLOBAL, "Mentions that turn a candidate into a fact.", positive
)
candidate_days = feature.setting(
    "memoryCandidateTTLDays", 14, Scope.GLOBAL, "Days that a candidate is kept after its last mention; 0 for ever."
)
cleanup_interval = feature.setting(
    "memoryCleanupInterval",
    3,
    Scope.GLOBAL,
    "How many times facts are promoted between cleanups of a person's facts at one place; 0 for no cleanups.",
)


@feature.retention
def what_is_kept(services: Services, place: Place) -> str | None:
    if services.host.get(enabled, place):
        return "facts that you tell me until erased"
    return "facts that you have me save until erased"
