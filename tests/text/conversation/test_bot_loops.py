import itertools
import random
from functools import partial

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.text.conversation.bot_loops import LoopGuard, LoopVerdict

GUEST, LOGGED_IN = Person("other", "o@host"), Person("other", "o@host", "other")


class Defaults:
    def __init__(self, **values):
        self.values = values

    def get(self, setting, place=None):
        return self.values.get(setting.name, setting.default)


def exchange(gaps, person=GUEST, model_seconds=lambda: 0.5, trusted=False, text="hi", **settings):
    """The verdicts on a sender who speaks again so many seconds after each reply."""
    guard, now, spoke, verdicts = LoopGuard(Defaults(**settings)), 1000.0, 0.0, []
    for gap in gaps:
        now += gap
        verdicts.append(
            guard.judge(Line(Place("net", "#chan"), person, text, Room("chinwag"), now), spoke, lambda: trusted)
        )
        if verdicts[-1] is not LoopVerdict.IGNORE:
            spoke = now = now + model_seconds()
    return verdicts


def replies(verdicts):
    return len(verdicts) - verdicts.count(LoopVerdict.IGNORE)


def test_f22_an_unflagged_bot_five_seconds_apart_is_stopped_and_told_once():
    jitter = random.Random(1)
    verdicts = exchange([5] * 500, model_seconds=lambda: jitter.uniform(1, 6))
    assert replies(verdicts) == 6
    assert verdicts.count(LoopVerdict.EXPLAIN) == 1


@pytest.mark.parametrize(("shortest", "longest", "most"), [(0, 0.1, 25), (2, 12, 25), (20, 280, 61)])
def test_a_loop_at_any_pace_is_bounded(shortest, longest, most):
    pace = random.Random(2)
    assert 6 <= replies(exchange([pace.uniform(shortest, longest) for _ in range(1000)])) <= most


@pytest.mark.parametrize("person", [Person("b", "b@host", bot=True), Person("b", "b@x.BOT.afternet.org")])
def test_a_known_bot_gets_the_limit_and_no_explanation(person):
    assert exchange([7] * 5, person, trusted=True) == [LoopVerdict.ANSWER] * 3 + [LoopVerdict.IGNORE] * 2


@pytest.mark.parametrize("seed", range(20))
def test_a_person_can_talk_for_forty_lines(seed):
    pace = random.Random(seed)
    assert set(exchange([pace.uniform(4, 45) for _ in range(40)])) == {LoopVerdict.ANSWER}


def test_quiet_ends_the_stop():
    assert exchange(itertools.chain([5] * 10, [300]))[-2:] == [LoopVerdict.IGNORE, LoopVerdict.ANSWER]


def test_trusted_people_and_a_limit_of_zero_are_exempt():
    assert replies(exchange([5] * 100, trusted=True)) == replies(exchange([5] * 100, botLoopReplyLimit=0)) == 100


@pytest.mark.parametrize(("lines", "shortest", "longest"), [(25, 2.5, 7.5), (50, 2, 5), (50, 1.5, 14)])
def test_somebody_who_is_logged_in_can_play_a_guessing_game(lines, shortest, longest):
    for seed in range(100):
        pace = random.Random(seed)
        gaps = [pace.uniform(shortest, longest) for _ in range(lines)]
        verdicts = exchange(gaps, LOGGED_IN, partial(pace.uniform, 0.5, 2), text="is it 42?")
        assert set(verdicts) == {LoopVerdict.ANSWER}, seed


@pytest.mark.parametrize(
    ("shortest", "longest", "text", "most"),
    [(5, 5.1, "hi", 9), (0, 0.5, "hi", 25), (2, 12, "What a fine point, do go on. " * 5, 25), (2, 280, "hi", 61)],
)
def test_a_bot_that_is_logged_in_is_still_stopped(shortest, longest, text, most):
    pace = random.Random(3)
    assert replies(exchange([pace.uniform(shortest, longest) for _ in range(1000)], LOGGED_IN, text=text)) <= most


@pytest.mark.parametrize(("nick", "stopped"), [("other", True), ("guest{}", False)])
def test_a_new_ident_ends_no_run_and_a_gateways_guests_share_none(nick, stopped):
    guard, verdicts = LoopGuard(Defaults()), []
    for turn in range(30):
        person, now = Person(nick.format(turn), f"~i{turn}@host"), 1000.0 + 5 * turn
        verdicts.append(guard.judge(Line(Place("net", "#chan"), person, "hi", Room("chinwag"), now), now - 4))
    assert (verdicts[-1] is LoopVerdict.IGNORE) == stopped
