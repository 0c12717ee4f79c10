"""The model's tools for memories. Like every write, each runs only if the asker's own lines ask for it."""

import re
from typing import Annotated

from chinwag.conversation.claims import Deed
from chinwag.core.errors import ChinwagError
from chinwag.features.memory import changes, wording
from chinwag.features.memory.cleanup import clean_up
from chinwag.features.memory.facts import Fact, Facts, Sheet, Subject
from chinwag.features.memory.others import subject_named
from chinwag.features.memory.settings import feature
from chinwag.turn.call import Call
from chinwag.turn.tool import Result

FIRE = ("fire",)
_THE_ASKER = ("", "me", "i", "myself", "self", "user", "asker", "none", "null")
_MEMORY = r".{0,200}(?:memor(?:y|ies)|facts?|about me)"
_DELETING = rf"\bforget\b|\b(?:delete|remove|drop|erase){_MEMORY}"
_CLEARING = rf"\b(?:clear|wipe){_MEMORY}|\b(?:forget|delete|remove|erase) (?:all|every|my memories|what you know)"
_UPDATING = rf"\b(?:update|change|edit|correct|fix){_MEMORY}"
_TIDYING = rf"\b(?:clean|tidy|merge|dedup){_MEMORY}"


@feature.tool(
    account=True,
    profiles=("chat", "verse", *FIRE),
    deeds=Deed.SAVE,
    most_per_turn=5,
    cue=wording.ASKS_TO_SAVE,
    sure_cue=r"^(?:please )?remember(?: everywhere)?:? (?:that )?(?:i|i'm|my)\b[^?]*$",
    examples=(("remember that I keep bees", {"text": "keeps bees"}),),
    approval="Save the memory {text!r}",
)
async def save_memory(
    call: Call, text: Annotated[str, "in their own words"], nick: Annotated[str, "only if about somebody else"] = ""
) -> Result:
    """Save a fact about the asker, when asked to remember it."""
    if call.unasked:
        raise ChinwagError(f'Not saved: {call.nick} has not asked for it. They can say "remember that ...".')
    fact, own = wording.as_fact(text), Subject.of(call.line)
    subject = own if nick.strip().lower() in _THE_ASKER else await subject_named(call, nick)
    if subject != own and not re.search(rf"(?<!\w){re.escape(nick.strip('@ '))}(?!\w)", call.question, re.IGNORECASE):
        raise ChinwagError(f"Not saved: {call.nick} has not named that person.")
    # A scheduled task's words were written by a model, and an operator's are not those of the fact's owner.
    live = call.route not in FIRE and subject == own
    everywhere = live and wording.says_everywhere(call.question)
    said = wording.dictated(call.question) if live else ""
    evidence = _evidence(call)
    if everywhere and said:
        # Consent covers the sentence that it came with, and not whatever else the person has said.
        if wording.support(fact, said) or wording.support(fact, evidence) < 0.6:
            evidence = f"{call.nick} {said}"
        else:
            everywhere = False
    if wording.support(fact, evidence) < (1 if everywhere else 0.6) or wording.loses_a_denial(fact, said):
        # Code can't tell a fair rewording from an invention, but the person's own sentence is safe either way.
        if not said:
            raise ChinwagError(f"Not saved: that is not what {call.nick} said. Use only their own words.")
        fact = said
    return _done(await changes.save(call, subject, fact, everywhere, about=nick if subject != own else ""))


@feature.tool(account=True, profiles=FIRE, cue=_MEMORY, examples=(("list my memories", {}),))
async def list_memories(call: Call) -> list[str]:
    """List the saved facts about the asker, with their ids."""
    return [changes.entry(fact) for fact in await call.parts.shared(Facts).usable(Subject.of(call.line))]


@feature.tool(
    account=True,
    profiles=FIRE,
    deeds=Deed.SAVE,
    cue=_UPDATING,
    examples=(("change memory 4 to lives in Oslo", {"id": 4, "text": "lives in Oslo"}),),
)
async def update_memory(call: Call, id: int, text: str) -> Result:
    """Reword one saved fact."""
    fact, evidence = wording.as_fact(text), _evidence(call)

    def update(sheet: Sheet) -> Fact:
        if (old := sheet.find(id)).everywhere:
            raise ChinwagError("Only the command `memories edit` changes a memory that is used everywhere.")
        if wording.support(fact, f"{evidence} {old.text}") < 0.6:
            raise ChinwagError(f"Not changed: that is not what {call.nick} said. Use only their own words.")
        return sheet.change(id, text=fact)

    return _done(f"Updated {changes.entry(await call.parts.shared(Facts).edit(Subject.of(call.line), update))}")


@feature.tool(account=True, profiles=FIRE, deeds=Deed.DELETE, cue=_DELETING, examples=(("forget fact 4", {"id": 4}),))
async def delete_memory(call: Call, id: int) -> Result:
    """Delete one saved fact."""
    await call.parts.shared(Facts).edit(Subject.of(call.line), lambda sheet: sheet.find(id))
    return _done(await changes.delete(call, [id]))


@feature.tool(account=True, profiles=FIRE, deeds=Deed.DELETE, cue=_CLEARING, examples=(("clear my memories", {}),))
async def clear_memories(call: Call) -> Result:
    """Delete all saved facts about the asker."""
    return _done(await changes.clear(call))


@feature.tool(
    account=True,
    profiles=FIRE,
    deeds=Deed.SAVE | Deed.DELETE,
    timeout=180,
    most_per_turn=1,
    cue=_TIDYING,
    examples=(("tidy up my memories", {}),),
)
async def cleanup_memories(call: Call) -> Result:
    """Merge duplicate saved facts and drop outdated ones."""
    return _done(str(await clean_up(call, Subject.of(call.line), background=True)))


def _evidence(call: Call) -> str:
    """With the asker's last line here, which "remember that" may point to."""
    key = call.line.person_key
    # A command's reply is kept under its asker's key, but with the bot's nick.
    own = [s.text for s in call.parts.context.history(call.line) if (s.person, s.nick) == (key, call.nick)]
    return " ".join([call.nick, call.question, *own[-1:]])


def _done(receipt: str) -> Result:
    return Result(receipt, receipt=receipt)
