"""What the engine itself holds on people, for all features."""

import json

from chinwag.core.errors import ServiceError
from chinwag.core.line import Place
from chinwag.features.privacy.settings import feature
from chinwag.infra.consent import choices
from chinwag.infra.consent.erasures import Erased
from chinwag.infra.store.tables import (
    context_lines,
    imported,
    jobs,
    opt_outs,
    published_files,
    reply_ids,
    shared_choices,
    usage,
)
from chinwag.infra.web.folder import IS_EXPORT
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.personal_data import Record, read
from chinwag.runtime.api.subject import Subject


async def _conversation(services: Services, subject: Subject) -> list[Record]:
    rows = await read(services, context_lines, subject.rows(context_lines), "place at nick text by_bot")
    for row in rows:
        if row["nick"] == subject.bot and not row["by_bot"]:
            row["text"] = "(the reply to a command, left out since it may quote others)"
    # A line is in its speaker's thread and in the channel's.
    return list({tuple(row.values()): row for row in rows}.values())


async def _erase_conversation(services: Services, subject: Subject) -> None:
    """A channel's shared context goes whole, as with `forget`: the replies to others' commands may quote them."""
    theirs = await read(services, context_lines, subject.rows(context_lines), "place person")
    for key, person in {(row["place"], row["person"]) for row in theirs}:
        await services.context.forget(Place(subject.network, key, casemapping="ascii"), person, shared=bool(key))


async def _jobs(services: Services, subject: Subject) -> list[Record]:
    rows = await read(services, jobs, subject.rows(jobs), "id kind place nick userhost account created due payload")
    return [row | {"payload": json.loads(row["payload"])} for row in rows]


async def _files(services: Services, subject: Subject) -> list[Record]:
    rows = await read(services, published_files, subject.rows(published_files) & ~IS_EXPORT, "place at name")
    base = services.site.base
    return [row | {"link": base and f"{base}/{row['name']}"} for row in rows]


async def _erase_files(services: Services, subject: Subject) -> None:
    await services.site.folder.erase(subject.rows(published_files))
    if await read(services, published_files, subject.rows(published_files), "id"):
        raise ServiceError("A file could not be deleted.")


async def _unname_costs(services: Services, subject: Subject) -> None:
    unnamed = usage.update().where(subject.rows(usage)).values(person="", nick="", prompt=None)
    await services.database.run(lambda db: db.execute(unnamed), writes=True)


async def _opt_outs(services: Services, subject: Subject) -> list[Record]:
    """An opt-out of a `user@host` lists all who have spoken from there, so only the asker's own names are shown."""
    own = {*subject.senders, *(key.partition("!")[0] + "!" for key in subject.keys)}
    records: list[Record] = []
    for row in await read(services, opt_outs, subject.rows(opt_outs)):
        aliases = services.consent.people.aliases(row["network"], row["person"])
        shown = [alias for alias in aliases if alias in own or row["person"].startswith("$")]
        records.append({**row, "seen_as": " ".join(shown)})
    return records


async def _keep(services: Services, subject: Subject) -> None:
    """Or erasing would opt a person in again."""


feature.holds("conversation", context_lines, export=_conversation, erase=_erase_conversation)
feature.holds("reminders, tasks and waiting requests", jobs, export=_jobs)
feature.holds("pages and pictures", published_files, export=_files, erase=_erase_files, files=("web/llm/*",))
feature.holds("usage", usage, erase=_unname_costs)
feature.holds("opt-out", opt_outs, shared_choices, export=_opt_outs, erase=_keep, files=(choices.FILE,))
feature.holds_impersonal(imported, reply_ids)
feature.erases(Erased.CONVERSATION, context_lines, "place", "thread")
feature.erases(Erased.LINE, context_lines, "msgid")
feature.erases(Erased.LINE, context_lines, "answers")
feature.erases(Erased.ANSWER, context_lines, "answers")
