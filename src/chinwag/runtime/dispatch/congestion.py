"""Keeps the bot from paying for answers that would wait long in the send queue."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.logs import fields, log
from chinwag.infra.consent import policy
from chinwag.runtime.dispatch.rate_limits import Denied
from chinwag.runtime.output.outbox import max_lines

# Seconds of lines ahead of an answer, beyond which it is not asked for.
LONGEST_QUEUE = 30
BUSY = "I have too many lines waiting to be sent, so I didn't take that. Ask again in a minute."


class Congestion:
    """Admits requests for a model only as fast as their answers can be sent."""

    def __init__(self, host: Host) -> None:
        self._host = host
        # The tasks that are writing an answer, each with its network and target.
        self._writing: dict[asyncio.Task[Any], tuple[str, str]] = {}
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def admit(self, line: Line) -> None:
        """Return when there is room for the present task's answer, or raise `Denied` if the queue is long.

        In a burst of questions the queue is still empty when the last is asked. So answers that are being written
        count at their longest, and a request that might not fit waits until it is known how long they are.
        """
        host, task = self._host, asyncio.current_task()
        interval = policy.pace(host, line.place.network).interval
        if host.messenger is None or not interval or task is None or task in self._writing:
            return
        key = line.place.network, line.place.fold(line.target)
        answer_lines = max(1, host.get(max_lines, line.place))
        async with self._turns.setdefault(key, asyncio.Lock()):
            while True:
                rivals = self._rivals(key)
                queued = await host.messenger.lines_ahead(line, answer_lines) * interval
                if queued > LONGEST_QUEUE:
                    log.warning("send_queue_long %s", fields(target=line.target, seconds=round(queued)))
                    raise Denied(BUSY, "send queue")
                if queued + len(rivals) * answer_lines * interval <= LONGEST_QUEUE:
                    break
                await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
            self._writing[task] = key
            task.add_done_callback(self._writing.pop)

    def _rivals(self, key: tuple[str, str]) -> list[asyncio.Task[Any]]:
        """Return the tasks whose answers would go first. Targets take turns, so one counts for each other target."""
        here = [task for task, other in self._writing.items() if other == key]
        elsewhere = {other: task for task, other in self._writing.items() if other != key and other[0] == key[0]}
        return [*here, *elsewhere.values()]
