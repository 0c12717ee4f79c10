"""The turn: from a question to the text of its answer. Every profile takes this one way."""

from collections.abc import Sequence

from chinwag.conversation import hygiene
from chinwag.conversation.said import Said
from chinwag.core.errors import ChinwagError
from chinwag.core.logs import fields, log
from chinwag.models.failures import Failure, ModelError
from chinwag.models.ledger import Purpose
from chinwag.models.providers import Model, parse_model
from chinwag.models.workloads import refusal_fallback_model
from chinwag.reply import internals, markdown
from chinwag.turn import prompt
from chinwag.turn.admission import private_messages
from chinwag.turn.call import Call
from chinwag.turn.limits import Denied
from chinwag.turn.profile import Profile

# Characters. Several times what the token limit allows, for servers that ignore it.
LONGEST_ANSWER = 50_000


async def answer(call: Call, profile: Profile, question: str) -> str | None:
    """Plain text, or None if the model chose silence. A turn that fails leaves no trace in the context."""
    line, parts = call.line, call.parts
    if line.place.private and not call.get(private_messages):
        raise Denied("I don't answer questions in private here. Ask me in a channel.", "private")
    async with parts.floor.hold(line):
        parts.outbox.drop_rest(line)
        with parts.outbox.typing(line):
            text = await _Turn(call, profile, question).run()
        if internals.is_silence(text):
            return None
        parts.context.remember(line, parts.outbox.clean(question), text)
        return text


class _Turn:
    def __init__(self, call: Call, profile: Profile, question: str) -> None:
        self._call = call
        self._profile = profile
        self._question = Said(call.parts.clock.now(), call.line.person_key, call.line.person.nick, question)
        self._steps = 0

    async def run(self) -> str:
        call = self._call
        model = self._profile.workload.model(call.parts.host, call.line.place)
        history = self._clean_history(model)
        notes = [text for note in call.parts.notes if (text := await note(call))]
        try:
            return await self._ask(model, history, notes)
        except ModelError as error:
            if error.kind is Failure.CONTEXT_OVERFLOW and history:
                return await self._ask(model, [], notes)
            if error.kind is not Failure.CONTENT_BLOCKED or not (name := call.get(refusal_fallback_model)):
                raise
            try:
                return await self._ask(parse_model(name, call.parts.host, call.line.place), history, notes)
            except ChinwagError as second:
                log.warning("refusalFallbackModel failed too: %s", second)
                raise error from None

    async def _ask(self, model: Model, history: Sequence[Said], notes: Sequence[str]) -> str:
        call, profile = self._call, self._profile
        asked = prompt.build(
            call.get(profile.personality), call.line, self._question, history, notes, profile.max_tokens
        )
        for _ in range(2):
            self._steps += 1
            purpose = Purpose(call.line, profile.workload, f"assistant_step_{self._steps}")
            completion = await call.parts.gateway.complete(asked, purpose, model)
            if text := self._for_irc(completion.text):
                return text
        raise ChinwagError("The model gave an empty answer. Try again, or reword the question.")

    def _for_irc(self, text: str) -> str:
        line, clean = self._call.line, self._call.parts.outbox.clean
        if len(text) > LONGEST_ANSWER:
            text = text[:LONGEST_ANSWER] + " [cut]"
        text = internals.without_label(internals.for_people(clean(text)), line.room.nick, line.person.nick)
        return clean("\n".join(markdown.to_lines(text)))

    def _clean_history(self, model: Model) -> list[Said]:
        line = self._call.line
        history = self._call.parts.context.history(line)
        kept, taken = hygiene.clean(history)
        if taken:
            details = fields(
                model=model,
                channel=line.place.channel or "private",
                route=self._profile.route,
                assistant_turns=sum(said.by_bot for said in history),
                removed=taken.total(),
                **taken,
            )
            log.warning("history_strip %s", details)
        return kept
