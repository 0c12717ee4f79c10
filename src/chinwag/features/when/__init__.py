from chinwag.turn.feature import Feature

feature = Feature("When schedules", plugin="When")
