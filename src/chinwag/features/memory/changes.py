"""What the command and the tools both do. Each returns the words that say what was done."""

from collections.abc import Collection

from chinwag.core.errors import ChinwagError
from chinwag.features.memory import settings
from chinwag.features.memory.facts import Fact, FactOwner, Facts, Sheet
from chinwag.features.memory.learner import Learner
from chinwag.infra.consent.erasures import Erased
from chinwag.infra.store.database import saving
from chinwag.runtime.api.call import Call


def entry(fact: Fact) -> str:
    return f"[{fact.id}] {fact.text}{' (everywhere)' * fact.everywhere}"


async def save(call: Call, subject: FactOwner, text: str, everywhere: bool, about: str = "") -> str:
    cap = call.get(settings.max_per_user)
    with saving("the memory"):
        saved = await call.services.state(Facts).edit(subject, lambda sheet: sheet.save(text, everywhere, cap))
    call.services.state(Learner).pass_over(call.line)
    where = "everywhere" if saved.everywhere else call.channel or "private messages"
    if about:
        return f"Saved memory {saved.id} about {about}, for {where}: {saved.text} (personal: used only with {about})"
    note = "personal: used only with you"
    if call.channel:
        note += '; to teach the channel, say "remember for the channel that ..."'
    return f"Saved memory {saved.id}, for {where}: {saved.text} ({note})"


async def delete(call: Call, ids: Collection[int]) -> str:
    subject = FactOwner.of(call.line)
    facts = await call.services.state(Facts).edit(subject, lambda sheet: sheet.delete(ids))
    for fact in facts:
        for id, created in fact.with_sources:
            await call.services.consent.erasures.record(Erased.MEMORY, subject.network, subject.person, id, created)
    gone = sorted(fact.id for fact in facts)
    missing = f"You have no {_numbered(rest)}." if (rest := set(ids) - set(gone)) else ""
    if not gone:
        raise ChinwagError(missing)
    return f"Deleted {_numbered(gone)}. {missing}".strip()


async def clear(call: Call) -> str:
    subject = FactOwner.of(call.line)
    call.services.state(Learner).drop_waiting(subject)
    await call.services.state(Facts).edit(subject, Sheet.clear)
    await call.services.consent.erasures.record(Erased.ALL_MEMORIES, subject.network, subject.person)
    return "Cleared all my memories of you, here and everywhere else on this network."


def _numbered(ids: Collection[int]) -> str:
    return f"{'memory' if len(ids) == 1 else 'memories'} {', '.join(map(str, sorted(ids)))}"
