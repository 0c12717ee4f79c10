"""Model and tools take turns until there is an answer. One that a guard objects to gets a second try."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.logs import log
from chinwag.core.trace import note_guard
from chinwag.llm.failures import Failure, ModelError
from chinwag.llm.messages import Completion, Prompt, ToolCall
from chinwag.llm.providers import CODEX, LOCAL, Model
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.profile import TurnProfile
from chinwag.runtime.api.tool import BadArguments
from chinwag.runtime.context.prompt import with_aside, without_tools
from chinwag.runtime.jobs import retry
from chinwag.runtime.safety.guards import Objection
from chinwag.runtime.safety.injection import InjectionGuard
from chinwag.runtime.safety.provenance import as_typed
from chinwag.runtime.safety.review import Doubted, Review
from chinwag.runtime.tools import tool_choice
from chinwag.runtime.tools.tool_offer import longest_result
from chinwag.runtime.tools.toolbox import Toolbox, Withheld
from chinwag.runtime.tools.written_calls import written_calls
from chinwag.text.checks import history_filters
from chinwag.text.checks.claims import Effect
from chinwag.text.conversation.said import Said
from chinwag.text.reply.model_markup import for_people, is_silence

# Characters. Several times what the token limit allows, for servers that ignore it.
LONGEST_ANSWER = 50_000
# Characters of a result for a model that reads slowly, or whose context has overflowed.
SHORT_RESULT = 1500
# Seconds for which a server's word that its model takes no tools, or no temperature, is believed.
LACK_SECONDS = 3600
_DECLINES = re.compile(r"\b(?:sorry|can['’]?t|cannot|won['’]t|unable|not able|rather not|will not)\b", re.IGNORECASE)


def _lacking(_: Services) -> BoundedDict[tuple[Failure, str, str, str], float]:
    return BoundedDict(1000)


class Loop:
    """It outlives a change of model within a turn, so no tool runs twice and the bounds hold for the whole."""

    def __init__(
        self,
        call: Call,
        profile: TurnProfile,
        toolbox: Toolbox,
        for_irc: Callable[[str], str],
        review: Review,
        injection: InjectionGuard,
    ) -> None:
        self._call = call
        self._profile = profile
        self._toolbox = toolbox
        self._for_irc = for_irc
        self._review = review
        self._injection = injection
        self._calls = 0

    async def run(self, model: Model, prompt: Prompt, question: Said, history: Sequence[Said]) -> str:
        self._injection.begin(model, prompt, question, history)
        return await self._run(model, prompt, as_typed(self._call.line, question), history)

    async def _run(self, model: Model, prompt: Prompt, question: Said, history: Sequence[Said]) -> str:
        toolbox, small = self._toolbox, model.provider is LOCAL
        # Steps from an earlier try may be another provider's, or what overflowed: they go as plain, short data.
        plain = small or bool(toolbox.steps)
        force = "" if toolbox.steps else self._demanded(question.text)
        if force and force == self._profile.demands and (small or self._lacks_tools(model)):
            return await self._call_by_code(force)
        if small and toolbox.tools and not toolbox.steps and await self._choose(model, question, history, force):
            return toolbox.last_word()
        if small and any(result.timed for result in toolbox.results):
            return toolbox.vetted("")  # It would take seconds to say the same less well.

        return await self._converse(model, prompt, question.text, "" if self._profile.looks_first else force, plain)

    async def _converse(self, model: Model, prompt: Prompt, question: str, force: str, plain: bool) -> str:
        toolbox, profile = self._toolbox, self._profile
        longest = SHORT_RESULT if plain else self._call.get(longest_result)
        retried = False
        while True:
            last = plain or toolbox.spent or not toolbox.tools
            specs = tuple([tool.spec for tool in toolbox.tools.values()])
            asked = replace(prompt, tools=specs, steps=tuple(toolbox.steps), force=force)
            completion = await self._complete(model, without_tools(asked, longest) if last else asked, longest)
            completion = self._with_written_calls(completion)
            if completion.calls and not last:
                if await toolbox.run(completion, self._injection.screen):
                    return toolbox.last_word()
                force = self._still_owed()
                continue
            if force and force == profile.demands and self._lacks_tools(model):
                return await self._call_by_code(force)
            if profile.looks_first and not any(result.final for result in toolbox.results):
                if force or last or not toolbox.steps:
                    return await self._call_by_code(profile.demands)
                force = profile.demands  # Only the model can pass on what it has looked up.
                continue
            written = completion.text[:LONGEST_ANSWER] + " [cut]" * (len(completion.text) > LONGEST_ANSWER)
            # Twice: a page is made from the Markdown, and taking out its marks may join a link together.
            text = self._injection.without_leaks(self._for_irc(self._injection.without_leaks(written)))
            if self._review.held and is_silence(text):
                text = ""
            objection = self._review.objection(for_people(written), text) if text else None
            if objection:
                if ending := await self._put_right(objection, retried, last or self._lacks_tools(model), force):
                    return ending
                if not retried:
                    self._hold(Doubted(written, text, objection))
                    force, retried = self._remedy(objection) or force, True
                    aside = f"Your first reply {objection.fault}, and was not sent. {objection.nudge}"
                    prompt = with_aside(prompt, aside)
                    continue
            if force and self._insists(force, question) and _ignores_the_order(text):
                made = await self._call_by_code(force)
                # The link joins the model's words, which are judged again now that the tool has run.
                objection = self._review.objection(for_people(written), text) if text else None
                if not text or (objection and objection.links):
                    return made
            if objection:
                text = self._review.overrule(objection, text)
            if text:
                return toolbox.vetted(f"{text} [cut]" if completion.cut else text)
            if retried:
                raise ServiceError(self._no_answer(completion))
            retried = True

    def _insists(self, tool: str, question: str) -> bool:
        """Return whether code calls a forced tool that the model did not. Only one that takes a brief can be."""
        return self._profile.insists or (tool == self._asked_for(question) and self._toolbox.tools[tool].composes)

    def _hold(self, doubted: Doubted) -> None:
        """Keep a first reply for a second try that fails, unless it stands in for something that was not made."""
        if not doubted.objection.force and not self._profile.demands:
            self._review.hold(doubted)

    async def _put_right(self, objection: Objection, retried: bool, unforcible: bool, force: str) -> str:
        """Return the turn's answer if code can give it, and otherwise nothing."""
        toolbox, remedy = self._toolbox, self._remedy(objection)
        note_guard(objection.name)
        if remedy in toolbox.succeeded:  # It miscopied a real link, which the receipt has right.
            return toolbox.last_word()
        if remedy in toolbox.errors:
            raise toolbox.error_of(remedy)
        if retried and objection.force:  # The answer is a picture, a clip or a listing that doesn't exist.
            raise ServiceError("I couldn't make that, so there is no link to give.")
        if retried:
            return ""
        how = "; forcing the tool" if remedy or force else ", nudging"
        log.warning("assistant_completion: reply %s%s and retrying (1/1)", objection.fault, how)
        # No tool can be forced on this model, and "thanks" is not a thing to draw.
        request = self._injection.provenance.request
        if remedy and unforcible and re.search(toolbox.tools[remedy].cue, request, re.IGNORECASE):
            return await self._call_by_code(remedy)
        return ""

    def _remedy(self, objection: Objection) -> str:
        return objection.force if objection.force in self._toolbox.tools else ""

    def _with_written_calls(self, completion: Completion) -> Completion:
        written = () if completion.calls else written_calls(completion.text)
        if written and all(self._toolbox.name_of(call.name) in self._toolbox.tools for call in written):
            return replace(completion, text="", calls=written)
        return completion

    def _still_owed(self) -> str:
        """After a step: the demanded tool, if the model gets a second try at it. Raises if that tool has failed."""
        toolbox, name = self._toolbox, self._profile.demands
        if name not in toolbox.errors or name in toolbox.succeeded or toolbox.effects & ~Effect.LOOK_UP:
            return ""
        if isinstance(toolbox.failures[name], BadArguments) and len(toolbox.steps) == 1:
            return name
        raise self._failure(name)

    def _failure(self, name: str) -> ChinwagError:
        """A command is tried again later if a model timed out. Other `ModelError`s would pass for the planner's."""
        error = self._toolbox.failures[name]
        if isinstance(error, ModelError) and error.may_pass and name == self._profile.demands:
            return error
        return self._toolbox.error_of(name)

    def _demanded(self, question: str) -> str:
        tools, profile = self._toolbox.tools, self._profile
        if profile.demands:
            if profile.demands not in tools:
                raise ChinwagError(f"The tool {profile.demands} is turned off here (the setting tools).")
            return profile.demands
        return self._asked_for(question)

    def _asked_for(self, question: str) -> str:
        tools = self._toolbox.tools
        return next((name for name, tool in tools.items() if tool.demanded_by(question)), "")

    async def _call_by_code(self, name: str) -> str:
        """Call the tool with the request as it was typed for its first argument, and return the turn's answer."""
        toolbox = self._toolbox
        first = next(iter(toolbox.tools[name].spec.parameters["properties"]))
        made = ToolCall("", name, {first: self._injection.provenance.request})
        # A command has named its tool. Any other was only suggested by a pattern, which grants nothing.
        screen = None if name == self._profile.demands else self._injection.screen
        await toolbox.run(Completion("", calls=(made,)), screen)
        failure = toolbox.failures.get(name)
        awaits_approval = isinstance(failure, Withheld) and failure.notice
        if name not in toolbox.succeeded and not awaits_approval:
            raise self._failure(name)
        return toolbox.last_word()

    def _lacks_tools(self, model: Model) -> bool:
        return self._lacks(Failure.NO_TOOLS, model)

    def _lacks(self, what: Failure, model: Model) -> bool:
        services = self._call.services
        return services.state(_lacking).get(self._key(what, model), 0) > services.clock.monotonic()

    def _key(self, what: Failure, model: Model) -> tuple[Failure, str, str, str]:
        return what, str(model), self._call.line.place.network, self._call.line.place.key

    def _no_answer(self, last: Completion) -> str:
        if last.cut:
            return "The model used up its token limit before it answered; the bot's owner can raise it."
        if self._toolbox.spent:
            return "I used up my steps with tools before I had an answer. Try a narrower question."
        return "The model gave an empty answer. Try again, or reword the question."

    async def _choose(self, model: Model, question: Said, history: Sequence[Said], force: str) -> bool:
        asked = tool_choice.prompt(list(self._toolbox.tools.values()), question.text, history, force)
        calls = tool_choice.calls((await self._ask(model, asked)).text)
        return bool(calls) and await self._toolbox.run(Completion("", calls=calls), self._injection.screen)

    async def _complete(self, model: Model, prompt: Prompt, longest: int) -> Completion:
        """Leaves out the tools, the temperature or the images if the model turns out to have no use for them."""
        services = self._call.services
        if self._lacks_tools(model):
            prompt = without_tools(prompt, longest)
        if self._lacks(Failure.NO_TEMPERATURE, model):
            prompt = replace(prompt, temperature=None)
        if model.provider is LOCAL:
            prompt = _without_images(prompt)
        try:
            return await self._ask(model, prompt)
        except ModelError as error:
            sent = {Failure.NO_TOOLS: bool(prompt.tools), Failure.NO_TEMPERATURE: prompt.temperature is not None}
            if sent.get(error.kind):
                services.state(_lacking)[self._key(error.kind, model)] = services.clock.monotonic() + LACK_SECONDS
                return await self._complete(model, prompt, longest)
            if error.kind is Failure.BAD_REQUEST and prompt.force:  # Not every server lets a tool be forced.
                return await self._complete(
                    model, with_aside(replace(prompt, force=""), f"Call {prompt.force}"), longest
                )
            if (
                error.kind is Failure.BAD_REQUEST
                and model.provider is not CODEX
                and any(step.native for step in prompt.steps)
            ):
                # Claude's reasoning is signed for all that came before it, which an aside changes.
                steps = tuple(replace(step, native=None) for step in prompt.steps)
                return await self._complete(model, replace(prompt, steps=steps), longest)
            if error.kind in (Failure.NO_VISION, Failure.BAD_REQUEST) and prompt.messages[-1].images:
                return await self._complete(model, _without_images(prompt), longest)
            raise

    async def _ask(self, model: Model, prompt: Prompt) -> Completion:
        self._calls += 1
        call, redact = self._call, self._call.services.outbox.redact
        op = retry.OP if call.retry else f"assistant_step_{self._calls}"
        whole = "\n".join(prompt.texts())
        if redact(whole) != whole:
            prompt = prompt.redacted(redact)
        return await call.services.gateway.complete(prompt, call.purpose(self._profile.workload, op), model)


def _ignores_the_order(reply: str) -> bool:
    """Some servers take no notice of a forced tool."""
    return not (
        reply.endswith(("?", "\uff1f", "؟"))
        or _DECLINES.search(reply)
        or history_filters.safety_refusal(history_filters.Reply(reply))
    )


def _without_images(prompt: Prompt) -> Prompt:
    if not prompt.messages[-1].images:
        return prompt
    blind = replace(prompt, messages=tuple(message._replace(images=()) for message in prompt.messages))
    return with_aside(blind, "You cannot see the linked image. Say so, and don't guess what it shows.")
