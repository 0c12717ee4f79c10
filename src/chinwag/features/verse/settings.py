from chinwag.core.setting import Scope
from chinwag.runtime.api.feature import Feature

feature = Feature("The verse")
verse_enabled = feature.setting("verseEnabled", False, Scope.CHANNEL, "Whether the channel has a verse.")
