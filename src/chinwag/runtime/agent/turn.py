"""The turn: from a question to the text of its answer. Every profile takes this one way."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from chinwag.core import trace
from chinwag.core.errors import ChinwagError, ServiceError, retold
from chinwag.core.logs import fields, log
from chinwag.core.text import duration
from chinwag.infra.store.database import WriteFailed
from chinwag.llm import parameters
from chinwag.llm.failures import Failure, ModelError
from chinwag.llm.messages import Image
from chinwag.llm.providers import Model, parse_model
from chinwag.llm.workloads import CHAT, refusal_fallback_model
from chinwag.runtime.agent import about
from chinwag.runtime.agent.loop import Loop
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.api.profile import TurnProfile
from chinwag.runtime.context import prompt
from chinwag.runtime.dispatch.admission import private_messages
from chinwag.runtime.dispatch.rate_limits import Denied
from chinwag.runtime.output import overflow
from chinwag.runtime.output.outbox import max_lines
from chinwag.runtime.safety.injection import InjectionGuard
from chinwag.runtime.safety.review import Review
from chinwag.runtime.tools.tool_offer import offered, turn_timeout
from chinwag.runtime.tools.toolbox import Toolbox
from chinwag.text.checks import history_filters
from chinwag.text.checks.claims import Effect
from chinwag.text.conversation.said import Said
from chinwag.text.reply import markdown, model_markup
from chinwag.text.reply.sources import with_sources


async def answer(
    call: Call, profile: TurnProfile, question: str, still_wanted: Callable[[], Awaitable[bool]] | None = None
) -> str | None:
    """Plain text, or None if the model chose silence. A turn that fails leaves no trace in the context.

    `still_wanted` makes it a turn that nobody asked for, and says whether the answer may be used once it is written.
    """
    retry = call.retry
    call = replace(call, route=profile.route, unasked=still_wanted is not None, question=question)
    line, services = call.line, call.services
    if line.place.private and not call.get(private_messages):
        raise Denied("I don't answer questions in private here. Ask me in a channel.", "private")
    # The person's own next question must not wait for a turn that they didn't ask for.
    aside = call.unasked or retry or line.replayed
    async with nullcontext() if aside else services.conversation_locks.hold(line):
        with nullcontext() if aside else services.outbox.typing(line):
            tools = await offered(call, profile.route) if profile.tools and (profile.demands or not retry) else ()
            toolbox = Toolbox(call, profile.route, profile.fit_tools(tools))
            turn = _Turn(call, profile, question, toolbox)
            try:
                text = await _in_time(turn, call.get(turn_timeout))
            except ChinwagError as error:
                if isinstance(error, ModelError):
                    cause = fields(route=profile.route, error_type=error.kind.name.lower())
                    log.warning("assistant_completion failed %s", cause)
                text = turn.first_answer(error)
                if not text:
                    return _what_was_done(toolbox, error)
        if still_wanted and not await still_wanted():
            return None
        call.attempt.answering = True
        for rewrite in services.hooks.rewrites:
            text = await rewrite(replace(call, authorize=turn.injection.authorize), text)
        if not text or model_markup.is_silence(text):
            text = " ".join(_receipts(toolbox))
        if not text:
            return None
        if profile.remembered:
            _remember(call, services.outbox.clean(question), f"{text} {turn.review.note}".rstrip())
        return services.outbox.marked(line, await turn.fitted(text))


async def _in_time(turn: "_Turn", seconds: float) -> str:
    try:
        async with asyncio.timeout(seconds or None) as deadline:
            return await turn.run()
    except TimeoutError:
        if not deadline.expired():
            raise
        log.warning("The turn was stopped after %g seconds (turnTimeout).", seconds)
        raise ServiceError(f"I gave up on that after {duration(seconds)}. Try again, or ask for less.") from None


def _what_was_done(toolbox: Toolbox, error: ChinwagError) -> str:
    """For a turn that failed: the receipts of its tools. Without any, it raises."""
    if receipts := _receipts(toolbox):
        log.warning("The turn failed after a tool had made a change: %s", error)
        ending = str(error) if isinstance(error, WriteFailed) else "I couldn't finish the rest of my answer."
        return " ".join([*receipts, ending])
    if toolbox.effects & ~Effect.LOOK_UP:
        # No longer a `ModelError`, so no retry will answer as if nothing had been done.
        raise retold(error, str(error)) from error
    raise error


def _remember(call: Call, question: str, text: str) -> None:
    call.services.context.remember(call.line, question, text, call.unasked)
    for after in call.services.hooks.after_turns:
        after(call, question, text)


def _receipts(toolbox: Toolbox) -> list[str]:
    return [result.receipt for result in toolbox.results if result.receipt]


def _with_extras(services: Services) -> list[Feature]:
    return [feature for feature in services.features if feature.hooks.notes or feature.hooks.attachers]


class _Turn:
    def __init__(self, call: Call, profile: TurnProfile, question: str, toolbox: Toolbox) -> None:
        self._call = call
        self._profile = profile
        self._question = Said(call.services.clock.now(), call.line.person_key, call.line.person.nick, question)
        self._toolbox = toolbox
        self.injection = InjectionGuard(call, profile, toolbox)
        self.review = Review(call, profile.guards, question, toolbox)
        self._extras: list[Image | str] = []
        self._model = ""
        # The model's last reply, as Markdown and as it would go to IRC.
        self._markdown = self._plain = ""

    async def fitted(self, answer: str) -> str:
        """With its receipts, credits and sources, and as a teaser with a link if it is too long."""
        call, results, receipts = self._call, self._toolbox.results, _receipts(self._toolbox)
        if self.review.note:
            receipts.append(self.review.note)
        text, credits = answer.replace("\n", self._profile.joiner), [result.credit for result in results]
        # A page that was read says more about the answer than a list of hits does.
        links = [link for result in sorted(results, key=lambda r: len(r.sources)) for link in result.sources]
        room = call.get(max_lines), call.line.room.line_bytes
        reply = with_sources(text, links, [*(note for note in receipts if note not in text), *credits], *room)
        if self._plain and overflow.overflows(call, reply):
            # The teaser may leave out a receipt that the model repeated.
            written, notes = self._as_written(answer), [*receipts, *credits]
            if teaser := await overflow.as_link(call, written or answer, self._model, links, notes, plain=not written):
                return with_sources(teaser, links, notes, *room)
        return reply

    def first_answer(self, error: ChinwagError) -> str:
        """Return the reply that a guard held back, now that the second try has failed. Empty if there is none."""
        doubted = self.review.held
        if doubted is None or isinstance(error, WriteFailed):
            return ""
        log.warning("The second try failed, so the first reply is sent with a note: %s", error)
        self._for_irc(doubted.written)  # For its page, if it needs one.
        return self._toolbox.vetted(self.review.overrule(doubted.objection, doubted.text))

    def _as_written(self, text: str) -> str:
        """The Markdown behind the turn's final text. Empty if there is none."""
        if self._markdown and text.startswith(self._plain):
            return f"{self._markdown}\n\n{text.removeprefix(self._plain)}".rstrip()
        # What a check took out of the answer must not come back on its page.
        return ""

    async def run(self) -> str:
        call = self._call
        model = self._profile.workload.model(call.services.host, call.line.place)
        self._question = replace(self._question, zone=await call.services.time_zones.of(call.line))
        history = self._clean_history(model)
        self._extras += self._profile.notes
        for feature in call.services.state(_with_extras) if self._profile.hooks else ():
            await self._add_extras(feature)
        if call.unasked:
            self._extras.append(prompt.UNASKED)
        # They are set with one model in mind, and another may refuse them.
        tuned = self._profile.workload is CHAT
        self.review.history = history
        self.review.saw_an_image = any(isinstance(extra, Image) for extra in self._extras)
        loop = Loop(call, self._profile, self._toolbox, self._for_irc, self.review, self.injection)
        try:
            return await self._ask(loop, model, history, tuned)
        except ModelError as error:
            if error.kind is Failure.CONTEXT_OVERFLOW and (history or self._toolbox.steps):
                return await self._ask(loop, model, [], tuned)
            if error.kind is not Failure.CONTENT_BLOCKED or not (name := call.get(refusal_fallback_model)):
                raise
            try:
                trace.note_guard("asked refusalFallbackModel")
                other = parse_model(name, call.services.host, call.line.place)
                other = replace(other, key=model.key) if other.provider is model.provider else other
                return await self._ask(loop, other, history, tuned=False)
            except ChinwagError as second:
                log.warning("refusalFallbackModel failed too: %s", second)
                raise error from None
        finally:
            self.review.end()

    async def _add_extras(self, feature: Feature) -> None:
        memories = trace.memories_noted()
        extras: list[Image | str] = [text for note in feature.hooks.notes if (text := await note(self._call))]
        for attach in feature.hooks.attachers:
            extras += await attach(self._call, self._question.text)
        self._extras += extras
        if extras and trace.memories_noted() == memories:  # Memories are told by their number instead.
            trace.note_addition(feature.title)

    async def _ask(self, loop: Loop, model: Model, history: Sequence[Said], tuned: bool) -> str:
        call, profile = self._call, self._profile
        notes = [extra for extra in self._extras if isinstance(extra, str)]
        images = [extra for extra in self._extras if isinstance(extra, Image)]
        personality = f"{call.get(profile.personality)}\n\n{profile.addendum}"
        if not profile.fiction and not profile.demands:
            personality = f"{about.describe(call, model)}\n\n{personality}"
        asked = prompt.build(personality, call.line, self._question, history, notes, images, profile.max_tokens)
        if tuned:
            model, asked = parameters.turned(model, asked, call.services.host, call.line.place)
        self._model = str(model)
        call.services.reply_traces.note_prompt(call.line, history)
        return await loop.run(model, asked, self._question, history)

    def _for_irc(self, text: str) -> str:
        line, clean = self._call.line, self._call.services.outbox.clean
        text = model_markup.without_label(model_markup.for_people(clean(text)), line.room.nick, line.person.nick)
        converted = "\n".join(markdown.to_lines(text))
        self._plain = clean(converted)
        # Marks in the middle of a secret hide it from the first cleaning.
        self._markdown = text if self._plain == converted else ""
        return self._plain

    def _clean_history(self, model: Model) -> list[Said]:
        line = self._call.line
        context, own = self._call.services.context, self._profile.own_thread
        history = context.own_history(line, own) if own else context.history(line, self._profile.scrollback)
        history = [said for said in history if self._question.at - said.at < self._profile.oldest]
        kept, taken = history_filters.clean(history, self._profile.history_filters)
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
            trace.note_guard("left out bad earlier replies")
        return kept
