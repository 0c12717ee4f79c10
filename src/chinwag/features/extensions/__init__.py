from chinwag.turn.feature import Feature

feature = Feature("Other people's tools")
