from chinwag.core.line import Place
from chinwag.core.setting import Scope
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Feature

feature = Feature("The verse")
verse_enabled = feature.setting("verseEnabled", False, Scope.CHANNEL, "Whether the channel has a verse.")


@feature.retention
def what_is_kept(services: Services, place: Place) -> str | None:
    if place.private or not services.host.get(verse_enabled, place):
        return None
    return "the verse's events"
