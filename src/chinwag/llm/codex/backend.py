"""Makes codex, which runs its own tool loop, look like a model that is asked once a step.

A turn that calls our tools is kept open until the next prompt brings the results. That only saves work: a prompt
holds the whole conversation, so if its turn is gone, a new thread takes over from there.
"""

import asyncio

from chinwag.core.line import Place
from chinwag.core.setting import Settings
from chinwag.llm.codex.reply import CodexTurn, Target
from chinwag.llm.failures import MISSHAPEN, Failure, Fault
from chinwag.llm.messages import Completion, Prompt
from chinwag.llm.providers import Endpoint, Model, codex_effort, codex_timeout

# Nothing tells us when a tool's act was the answer, and no next prompt will come.
ABANDONED_SECONDS = 60.0


class Codex:
    """Answers prompts through a codex server, and keeps the turns that wait for tools' results."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._waiting: dict[CodexTurn, asyncio.TimerHandle] = {}
        self._ending: set[asyncio.Task[None]] = set()

    async def attempt(self, model: Model, endpoint: Endpoint, prompt: Prompt, place: Place) -> Completion:
        """Ask once, going on with the prompt's open turn if it has one. Raises `Fault`."""
        target = Target(endpoint, model.name, self._settings.get(codex_effort, place))
        waiting = self._claim(target, prompt)
        reply = waiting or CodexTurn(target, prompt)
        try:
            completion = await self._advance(reply, prompt if waiting else None)
        except BaseException as error:
            if isinstance(error, Fault):
                error.tokens = reply.progress.take_tokens()
            self._end(reply)
            raise
        if completion.calls:
            self._waiting[reply] = asyncio.get_running_loop().call_later(ABANDONED_SECONDS, self._end, reply)
        else:
            self._end(reply)
        return completion

    async def close(self) -> None:
        """End every open turn, and wait until they have ended."""
        for reply in list(self._waiting):
            self._end(reply)
        await asyncio.gather(*self._ending)

    def _claim(self, target: Target, prompt: Prompt) -> CodexTurn | None:
        reply = prompt.steps[-1].native if prompt.steps else None
        if not isinstance(reply, CodexTurn) or reply not in self._waiting:
            return None
        if not reply.is_continued_by(target, prompt):
            self._end(reply)
            return None
        self._waiting.pop(reply).cancel()
        return reply

    async def _advance(self, reply: CodexTurn, with_results: Prompt | None) -> Completion:
        seconds = self._settings.get(codex_timeout)
        try:
            async with asyncio.timeout(seconds):
                return await (reply.resume(with_results) if with_results else reply.start())
        except TimeoutError:
            raise Fault(Failure.TIMEOUT, wait=seconds) from None
        except MISSHAPEN as error:
            raise Fault(Failure.UNREADABLE, f"{type(error).__name__}: {error}") from None

    def _end(self, reply: CodexTurn) -> None:
        """End the reply in the background, so that neither the asker nor a slot waits for the server."""
        timer = self._waiting.pop(reply, None)
        if timer:
            timer.cancel()
        task = asyncio.create_task(reply.end())
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)
