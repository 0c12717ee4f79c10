"""`chinwag`, with a fault put in for the soak to find. Usage: sabotage.py FAULT LINES ARGUMENT..."""

import itertools
import sys
from dataclasses import replace

from chinwag.ops.cli import main
from chinwag.runtime.dispatch.dispatcher import Dispatcher
from chinwag.runtime.dispatch.router import Router
from chinwag.runtime.jobs.delivery_queue import DeliveryQueue

calls, hoard = itertools.count(1), []


def leak(route, router, line, around):
    """About 100 MB in the whole run."""
    hoard.append(b"x" * (10**8 // lines))
    return route(router, line, around)


def twice(answer, dispatcher, request, text):
    for _ in range(1 if next(calls) % 10 else 2):
        answer(dispatcher, request, text)


def lose(send, delivery_queue, job, line):
    if not next(calls) % 5:
        job = replace(job, payload={**job.payload, "text": "Something else."})
    return send(delivery_queue, job, line)


def crash(answer, dispatcher, request, text):
    if not next(calls) % 10:
        raise KeyError
    answer(dispatcher, request, text)


PLACES = {
    leak: (Router, "route"),
    twice: (Dispatcher, "_answer"),
    lose: (DeliveryQueue, "_send"),
    crash: (Dispatcher, "_answer"),
}

if __name__ == "__main__":
    owner, name = PLACES[fault := globals()[sys.argv.pop(1)]]
    lines, sound = int(sys.argv.pop(1)), getattr(owner, name)
    setattr(owner, name, lambda *arguments: fault(sound, *arguments))
    main(prog_name="chinwag")
