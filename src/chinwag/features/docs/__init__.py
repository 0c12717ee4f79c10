"""A channel's docs: the bot reads them, and answers from them with a source."""

from chinwag.features.docs.tables import docs_files, docs_passages, docs_sources
from chinwag.runtime.api.feature import Feature

feature = Feature("Docs")
feature.holds_impersonal(docs_sources, docs_files, docs_passages)
