from chinwag.runtime.api.feature import Feature

feature = Feature("Privacy")
