"""Keeps Limnoria's own timers running when the system's clock is set back.

Limnoria keeps its timers as dates. After a step back it would neither ping nor reconnect until the clock had caught up,
and would count old commands as a flood for as long. It has no way to reset them, so they are changed here directly.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from supybot import conf, schedule, world

from chinwag.core.clock import SMALLEST_STEP, Clock
from chinwag.core.logs import log
from chinwag.core.text import duration

# Seconds that Limnoria gives a connection to open.
_CONNECT_TIMEOUT = 60


async def watch(on_limnorias_thread: Callable[[Callable[[], None]], None]) -> None:
    """Look for a step back each second, until cancelled, and bring Limnoria's timers forward after one."""
    clock = Clock()
    while True:
        before = clock.offset()
        await clock.sleep(1)
        step_back = before - clock.offset()
        if step_back > SMALLEST_STEP:
            log.warning("The system's clock was set back by %s.", duration(step_back))
            on_limnorias_thread(_pull_timers_in)


def _pull_timers_in() -> None:
    now = time.time()
    for irc in world.ircs:
        irc.lastping = min(irc.lastping, now)
        driver = irc.driver
        if getattr(driver, "nextReconnectTime", None):
            driver.nextReconnectTime = min(driver.nextReconnectTime, now + driver.currentDelay)
        if getattr(driver, "writeCheckTime", None):
            driver.writeCheckTime = min(driver.writeCheckTime, now + _CONNECT_TIMEOUT)
        owner_plugin = irc.getCallback("Owner")
        if owner_plugin:
            owner_plugin.commands.queues.clear()
    with suppress(KeyError):  # It is not scheduled until Limnoria has started.
        schedule.rescheduleEvent("upkeep", now + conf.supybot.upkeepInterval())
