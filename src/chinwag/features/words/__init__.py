from chinwag.turn.feature import Feature

feature = Feature("Words", plugin="Words")
