"""Takes a message that was deleted with REDACT out of the context, recall and retries, however long ago it was said."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, bindparam, select

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.line import Line
from chinwag.infra.consent.consent import Consent
from chinwag.infra.consent.erasable_rows import ErasableRows
from chinwag.infra.consent.erasures import Erased
from chinwag.infra.store.database import Database, WriteFailed
from chinwag.infra.store.tables import context_lines, jobs, reply_ids
from chinwag.runtime.context.history import Context
from chinwag.runtime.jobs.queue import RETRY

# In `reply_ids`, this goes before the id of a later line of a pasted question. No id has a space.
_PASTED = "pasted "
_IN_CONTEXT = reply_ids.c.answers.in_(select(context_lines.c.answers))
_DELETE_ID = reply_ids.delete().filter_by(network=bindparam("network"), msgid=bindparam("msgid"))
_INSERT_ID = reply_ids.insert()


class Redactions:
    """Deletes what is stored of redacted messages, and keeps the ids by which they are found.

    An answer is stored before the server gives its messages their ids, so it is found by the id of its question.
    """

    def __init__(
        self,
        database: Database,
        context: Context,
        consent: Consent,
        spawn: Callable[[Coroutine[Any, Any, None]], object],
        erasable: Sequence[ErasableRows],
    ) -> None:
        self._database = database
        self._context = context
        self._consent = consent
        self._spawn = spawn
        self._erasable = erasable
        # The part of `reply_ids` that the context may need, so that the very next turn lacks a deleted answer.
        self._questions: BoundedDict[tuple[str, str], str] = BoundedDict(10_000)

    async def load(self) -> None:
        """Read the ids of the answers that are in the context."""
        for row in await self._database.run(lambda db: db.execute(select(reply_ids).where(_IN_CONTEXT)).all()):
            self._questions[row.network, row.msgid] = row.answers

    def note(self, reply: ReplyId) -> None:
        """Keep the id of a message of the bot's."""

        def write(db: Connection) -> None:
            db.execute(_DELETE_ID, {"network": reply.network, "msgid": reply.msgid})
            db.execute(_INSERT_ID, asdict(reply))

        self._questions[reply.network, reply.msgid] = reply.answers
        self._database.later(write, "message ids")

    def note_paste(self, question: Line, later: Sequence[Line]) -> None:
        """Keep the ids of a paste's later lines. The context has them as one message, with the id of the first."""
        for line in later:
            if question.msgid and line.msgid:
                self.note(ReplyId(network=line.place.network, msgid=_PASTED + line.msgid, answers=question.msgid))

    def take_back(self, deletion: Deletion) -> None:
        """Delete the message. A person's line takes its answer with it, which may quote it."""
        network, msgid = deletion.place.network, deletion.msgid
        if first := self._questions.get((network, _PASTED + msgid)):
            self.take_back(replace(deletion, msgid=first))
        if question := self._questions.get((network, msgid)):
            deletion = replace(deletion, msgid=question, ours=True)
        else:
            self._cancel_retry(network, msgid)
        was_in_context = self._context.take_back(deletion)
        self._spawn(self._finish(network, msgid, was_in_context))

    async def sweep(self) -> None:
        """Delete the ids of answers that are no longer stored."""
        unused = reply_ids.delete().where(~_IN_CONTEXT)
        for rows in self._copies(Erased.LINE):
            copies = select(rows.table).where(*rows.matching(reply_ids.c.network, reply_ids.c.answers))
            unused = unused.where(~copies.exists())
        await self._database.run(lambda db: db.execute(unused))

    def _cancel_retry(self, network: str, msgid: str) -> None:
        retry = jobs.delete().filter_by(network=network, msgid=msgid, kind=RETRY)
        if msgid:
            self._database.later(lambda db: db.execute(retry), "cancelled retries")

    async def _finish(self, network: str, msgid: str, was_in_context: bool) -> None:
        """Delete the features' copies. If it was stored anywhere, record that, so that no restore brings it back."""
        delete = partial(self._delete_copies, network, msgid)
        try:
            kind, name, was_copied = await self._database.run_through(delete)
            if was_in_context or was_copied:
                await self._consent.erasures.record(kind, network, name)
        except WriteFailed:
            self._database.later(delete, "deletions from recall")

    def _delete_copies(self, network: str, msgid: str, db: Connection) -> tuple[Erased, str, bool]:
        """Delete the features' copies. Return what the message is, the id it is stored under, and if any had it."""
        kind, name = Erased.LINE, msgid
        if question := db.scalar(select(reply_ids.c.answers).filter_by(network=network, msgid=msgid)):
            kind, name = Erased.ANSWER, question
        deleted = 0
        for rows in self._copies(kind):
            deleted += db.execute(rows.table.delete().where(*rows.matching(network, name))).rowcount
        return kind, name, deleted > 0

    def _copies(self, kind: Erased) -> list[ErasableRows]:
        """Return where such messages are kept apart from the context, which deletes its own."""
        return [rows for rows in self._erasable if rows.kind == kind and rows.table is not context_lines]
