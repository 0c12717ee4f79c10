"""Takes a message that was deleted with REDACT out of the context and recall, however long ago it was said."""

from dataclasses import asdict, replace
from functools import partial

from sqlalchemy import Connection, select

from chinwag.core.irc import Deletion, ReplyId
from chinwag.core.recent import Recent
from chinwag.store.database import Unsaved
from chinwag.store.tables import context_lines, recall_lines, reply_ids
from chinwag.trust.erasures import Erased
from chinwag.turn.call import Parts
from chinwag.turn.desk import Desk

_IN_CONTEXT = reply_ids.c.answers.in_(select(context_lines.c.answers))
_IN_RECALL = (
    select(recall_lines.c.id)
    .where(recall_lines.c.network == reply_ids.c.network, recall_lines.c.msgid == reply_ids.c.answers)
    .exists()
)


class Redactions:
    """There is one: `parts.shared(Redactions)`.

    An answer is stored before the server gives its messages their ids, so it is found by the id of its question.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        # The part of `reply_ids` that the context may need, so that the very next turn lacks a deleted answer.
        self._questions: Recent[tuple[str, str], str] = Recent(10_000)

    async def load(self) -> None:
        """Read the ids of the answers that are in the context."""
        for row in await self._parts.database.run(lambda db: db.execute(select(reply_ids).where(_IN_CONTEXT)).all()):
            self._questions[row.network, row.msgid] = row.answers

    def note(self, reply: ReplyId) -> None:
        """Keep the id of a message of the bot's."""

        def write(db: Connection) -> None:
            db.execute(reply_ids.delete().filter_by(network=reply.network, msgid=reply.msgid))
            db.execute(reply_ids.insert(), asdict(reply))

        self._questions[reply.network, reply.msgid] = reply.answers
        self._parts.database.later(write, "message ids")

    def take_back(self, deletion: Deletion) -> None:
        """Delete the message. A person's line takes its answer with it, which may quote it."""
        question = self._questions.get((deletion.place.network, deletion.msgid))
        self._parts.context.take_back(replace(deletion, msgid=question, ours=True) if question else deletion)
        self._parts.shared(Desk).spawn(self._take_from_recall(deletion.place.network, deletion.msgid))

    async def sweep(self) -> None:
        """Delete the ids of answers that are no longer stored."""
        await self._parts.database.run(lambda db: db.execute(reply_ids.delete().where(~_IN_CONTEXT, ~_IN_RECALL)))

    async def _take_from_recall(self, network: str, msgid: str) -> None:
        delete = partial(_delete_recalled, network, msgid)
        try:
            if deleted := await self._parts.database.run_through(delete):
                await self._parts.consent.erasures.record(deleted[0], network, deleted[1])
        except Unsaved:
            self._parts.database.later(delete, "deletions from recall")


def _delete_recalled(network: str, msgid: str, db: Connection) -> tuple[Erased, str] | None:
    """Return the kind and the name of what was deleted, if recall had it."""
    question = db.scalar(select(reply_ids.c.answers).filter_by(network=network, msgid=msgid))
    if question:
        count = db.execute(recall_lines.delete().filter_by(network=network, msgid=question, by_bot=True)).rowcount
        return (Erased.ANSWER, question) if count else None
    count = db.execute(recall_lines.delete().filter_by(network=network, msgid=msgid)).rowcount
    return (Erased.LINE, msgid) if count else None
