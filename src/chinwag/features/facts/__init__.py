"""Facts that a channel's operators teach. The bot says one on request, and gives the model those that fit."""

from sqlalchemy import Connection

from chinwag.features.facts.settings import feature
from chinwag.features.facts.tables import fact_changes, fact_suggestions, facts
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.subject import Subject


async def _drop_author(services: Services, subject: Subject) -> None:
    """Take the person's name off their changes. The facts are the channel's, so they stay."""

    def update(db: Connection) -> None:
        db.execute(fact_changes.update().where(subject.rows(fact_changes)).values(person="", nick=""))

    await services.database.run(update, writes=True)


feature.holds_impersonal(facts)
feature.holds("changes to facts", fact_changes, erase=_drop_author)
feature.holds("suggested facts", fact_suggestions)
