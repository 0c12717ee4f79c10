import asyncio
import threading
from queue import SimpleQueue

import pytest

from chinwag import events


def until_last(heard):
    """The numbers that came before the event marked `last`."""
    return list(iter(lambda: heard.get(timeout=30).number, "last"))


def test_an_event_goes_to_one_network_or_all(listen):
    heard = {network: SimpleQueue() for network in ("", "One", "two")}
    for network, queue in heard.items():
        listen("Built", queue.put, network=network)
    events.post("built", number=1)
    events.post("BUILT", network="one", number=2)
    events.post("built", network="two", number=3)
    events.post("other", number=4)
    events.post("built", number="last")
    assert {network: until_last(queue) for network, queue in heard.items()} == {
        "": [1, 2, 3],
        "One": [1, 2],
        "two": [1, 3],
    }


def test_an_event_is_unauthorised_unless_its_poster_says_so(listen):
    listen("built", (heard := SimpleQueue()).put)
    events.post("built")
    events.post("built", authorized=True)
    first, second = heard.get(timeout=30), heard.get(timeout=30)
    assert (first.authorized, second.authorized) == (False, True)
    with pytest.raises(AttributeError, match="read-only"):
        first.authorized = True
    with pytest.raises(AttributeError, match="read-only"):
        del first.authorized
    with pytest.raises(TypeError, match="True or False"):
        events.post("built", authorized="no")


def test_a_listener_that_fails_or_hangs_holds_up_nobody(listen, caplog):
    gate, heard = threading.Event(), SimpleQueue()
    listen("built", lambda _: gate.wait(30))
    listen("built", lambda event: heard.put(6 // event.number))
    for number in (0, 2):
        events.post("built", number=number)
    assert heard.get(timeout=30) == 3
    assert "A listener failed on the event 'built'" in caplog.text
    gate.set()


def test_strangers_cannot_crowd_authorised_events_out_of_a_backlog(listen, caplog):
    busy, gate, heard = threading.Event(), threading.Event(), SimpleQueue()
    listen("built", lambda event: (busy.set(), gate.wait(30), heard.put(event)))
    events.post("built", number=0)
    assert busy.wait(30)
    for number in range(1, 150):
        events.post("built", number=number)
    events.post("built", authorized=True, number="last")
    gate.set()
    assert until_last(heard) == list(range(101))
    assert "too far behind" in caplog.text


def test_a_stopped_listener_hears_no_more(listen):
    heard = SimpleQueue()
    listen("built", heard.put)()
    listen("later", heard.put)
    events.post("built", number=1)
    events.post("later", number="last")
    assert until_last(heard) == []


async def test_an_async_listener_runs_on_its_own_loop(listen):
    heard = asyncio.Queue()

    async def hear(event):
        heard.put_nowait((event.number, threading.current_thread()))

    listen("built", hear)
    await asyncio.to_thread(events.post, "built", number=1)
    assert await asyncio.wait_for(heard.get(), 30) == (1, threading.current_thread())


async def test_waiting_gives_the_first_event_that_fits():
    waiting = events.wait("built", 30, network="one", where=lambda event: event.number > 1)
    for network, number in (("one", 1), ("two", 2), ("one", 3), ("one", 4)):
        events.post("built", network=network, number=number)
    assert (await asyncio.wrap_future(waiting)).number == 3


async def test_waiting_ends_by_time_a_fault_or_cancelling():
    with pytest.raises(TimeoutError, match="No event 'built' came in 0 s"):
        await asyncio.wrap_future(events.wait("built", 0))
    broken, cancelled = events.wait("built", 30, where=lambda event: event.missing), events.wait("built", 30)
    assert cancelled.cancel()
    events.post("built")
    with pytest.raises(AttributeError, match="missing"):
        await asyncio.wrap_future(broken)
    assert cancelled.cancelled()


def test_limnorias_thread_may_not_block_on_a_wait():
    waiting = events.wait("built", 30)
    with pytest.raises(RuntimeError, match="would block Limnoria's thread"):
        waiting.result()
    waiting.cancel()


@pytest.mark.parametrize("timeout", [-1, float("inf"), float("nan")])
def test_a_wait_needs_an_end(timeout):
    with pytest.raises(ValueError, match="finite number of seconds"):
        events.wait("built", timeout)
