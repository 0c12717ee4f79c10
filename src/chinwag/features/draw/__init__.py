from chinwag.media import settings
from chinwag.turn.feature import Feature

feature = Feature("Pictures", settings=list(settings.section.settings))
