"""A person's kept lines, for export and erasure."""

from sqlalchemy import ColumnElement, Connection

from chinwag.core.line import Place
from chinwag.features.recall.keeper import Keeper
from chinwag.features.recall.tables import recall_lines
from chinwag.features.recall.upkeep import searcher
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.personal_data import Record, read
from chinwag.runtime.api.subject import Subject

_line = recall_lines.c


async def export(services: Services, subject: Subject) -> list[Record]:
    services.state(Keeper).flush()
    return [*await read(services, recall_lines, _theirs(subject), "place at nick text by_bot")]


async def erase(services: Services, subject: Subject) -> None:
    def delete(db: Connection) -> set[str]:
        return set(db.scalars(recall_lines.delete().where(_theirs(subject)).returning(_line.place)))

    services.state(Keeper).flush()
    if places := await services.database.run(delete, writes=True):
        (await searcher(services)).drop(subject.network, places)
    # The reply to somebody else's `recall` may quote them.
    for key in places:
        await services.context.forget(Place(subject.network, key, casemapping="ascii"), subject.person, shared=True)


def _theirs(subject: Subject) -> ColumnElement[bool]:
    """An imported log gives only nicks. Anybody can take a nick, so it takes the account of that name to claim one."""
    if not subject.account:
        return subject.rows(recall_lines)
    imported = (_line.network == subject.network) & (_line.person == f"{subject.account}!") & _line.msgid.is_(None)
    return subject.rows(recall_lines) | imported
