from chinwag.turn.feature import Feature

feature = Feature("History service", "Chat")
