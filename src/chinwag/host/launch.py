"""Limnoria in a process of our own: `chinwag run`."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from chinwag.core import heap
from chinwag.core.setting import Settings
from chinwag.host import configure, haste, occupancy
from chinwag.host.home import Home
from chinwag.host.options import Options

# Seconds between looks at the disk for a backup's request. The loop turns several times for each line.
_LOOK_EVERY = 0.1


def run(home: Home, options: Options, before_connecting: Callable[[Settings], None]) -> None:
    """Returns after SIGTERM, SIGINT or the owner's `quit`."""
    # Limnoria rewrites its files, passwords and all, with whatever mode the umask leaves.
    os.umask(0o077)
    heap.confine()
    with haste.no_collections():
        configure.load(home)

    from supybot import conf, registry, world

    from chinwag.host import handover, owner
    from chinwag.host.settings import RegistrySettings

    with only_bot_in(home):
        configure.apply(options)
        before_connecting(RegistrySettings())
        print(owner.provide(home, options.owner, options.named_network), flush=True)
        world.registryFilename = str(home.config)
        # For a relaunch. The options are saved, and giving them again would undo later changes.
        world.chinwag_arguments = ["-P", "-m", "chinwag", "run", "--home", str(home.root)]
        world.flushers.append(lambda: registry.close(conf.supybot, world.registryFilename))
        _serve(partial(handover.hand_over, home), options.named_network)


@contextmanager
def only_bot_in(home: Home) -> Iterator[None]:
    with occupancy.holding(home.lock, f"A bot is already running in {home.root}. Stop it, or give another --home."):
        occupancy.require_whole(home)
        yield


def _serve(hand_over: Callable[[], None], named_network: str) -> None:
    from supybot import conf, drivers, httpserver, schedule, world
    from supybot.plugins import Owner

    from chinwag.host.bot import Bot
    from chinwag.host.connection import Connections
    from chinwag.host.sasl import Passwords, require_logins
    from chinwag.host.waker import wake

    connections = Connections()
    require_logins(Passwords(os.environ, named_network), connections)
    stop = threading.Event()

    def stop_now(*_: object) -> None:
        stop.set()
        wake()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop_now)
    with ExitStack() as cleanup:
        world.starting = True
        # Starting the engine first turns its faults into our exit status, not a plugin that failed to load.
        with haste.no_collections(), haste.one_search_for_plugins(), Bot.shared():
            Owner.Class()
            cleanup.callback(quit_irc, "Shutting down")
        cleanup.callback(httpserver.stopServer)
        world.flush()
        schedule.addPeriodicEvent(world.upkeep, conf.supybot.upkeepInterval(), name="upkeep", now=False)
        looked, logger = 0.0, logging.getLogger("supybot")
        while world.ircs and not stop.is_set():
            _skip_unwritten_log_lines(logger)
            drivers.run()
            if time.monotonic() - looked > _LOOK_EVERY:
                looked = time.monotonic()
                hand_over()
            connections.check()


def _skip_unwritten_log_lines(logger: logging.Logger) -> None:
    """Limnoria formats several debugging lines for each message, and leaves it to its handlers to drop them."""
    if (lowest := min([handler.level for handler in logger.handlers])) != logger.level:
        logger.setLevel(lowest)


def quit_irc(reason: str) -> None:
    from supybot import conf, ircmsgs, world

    world.dying = True
    if conf.supybot.flush():
        world.flush()
    for irc in list(world.ircs):
        if irc.driver and irc.driver.connected:
            irc.sendMsg(ircmsgs.quit(reason))
            irc.driver._sendIfMsgs()
        irc._reallyDie()
