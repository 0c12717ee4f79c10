from chinwag.turn.feature import Feature

feature = Feature("Late answers")
