"""Gives the people who are waiting for a reply that reply, or word that none will come, before the bot quits."""

import time
from collections.abc import Callable

from supybot import drivers, world

from chinwag.host.bot import Bot

# Seconds in all. Docker kills a process ten seconds after it has asked it to stop.
LONGEST_DELAY = 5
# Seconds of those for requests to be cancelled.
_TO_CANCEL = 1


def send_last_replies() -> None:
    """Cancel what is unfinished, and keep Limnoria running until its replies are sent or the time is up."""
    bot = Bot.running()
    if bot is None:
        return
    began = time.monotonic()
    stopped = bot.stop_answering()
    stopped.add_done_callback(lambda _: bot.waker.ring())
    _run_until(stopped.done, began + _TO_CANCEL)
    bot.waker.run_jobs()
    queues = [network.queue for network in bot.networks.values()]
    for queue in queues:
        queue.finish_within(began + LONGEST_DELAY - time.monotonic())
    _run_until(lambda: not any(queue.has_replies for queue in queues), began + LONGEST_DELAY)


def _run_until(condition: Callable[[], bool], deadline: float) -> None:
    while world.ircs and not condition() and time.monotonic() < deadline:
        drivers.run()
