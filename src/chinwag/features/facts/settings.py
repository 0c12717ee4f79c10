"""The feature, with its settings and its capability."""

from chinwag.runtime.api.feature import Feature

feature = Feature("Facts")
