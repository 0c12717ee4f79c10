from chinwag.turn.feature import Feature

feature = Feature("Limnoria bridge")
