import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.host.piece import Piece
from chinwag.core.line import Place
from chinwag.features.ai import ai, feature
from chinwag.features.ai.tables import private_notices
from chinwag.features.reminders.commands import remind
from chinwag.hosts.console import Console
from chinwag.infra.consent import policy
from chinwag.infra.store.tables import ai_switches
from chinwag.runtime.api.subject import Subject
from chinwag.text.reply.pacing import Pace
from chinwag.text.reply.split import Layout, page

HERE = Place("net", "#chan")


def host_on(tmp_path, name, **values):
    host = Console(Home(tmp_path), [(f"plugins.LLM.{key}", str(value)) for key, value in values.items()])
    host.network_name = lambda _: name
    return host


@pytest.mark.parametrize(
    ("name", "chosen", "strict"),
    [
        ("Libera.Chat", "auto", True),
        ("libera.chat", "AUTO", True),
        (None, "auto", True),
        ("", "auto", False),
        ("OFTC", "auto", False),
        ("OFTC", "Libera", True),
        ("Libera.Chat", "none", False),
        (None, "none", False),
    ],
)
def test_the_policy_gives_each_measure_its_default(tmp_path, name, chosen, strict):
    host = host_on(tmp_path, name, networkPolicy=chosen)
    assert policy.applies(host, policy.start_off, HERE) is strict
    assert policy.needs_supervisor(host, HERE) is strict
    assert policy.mark(host, HERE) == "[AI] " * strict
    assert policy.pace(host, "net") == (Pace(1, 2.1) if strict else Pace(5, 1))


def test_a_measure_that_is_set_beats_the_policy(tmp_path):
    lax = host_on(tmp_path, "Libera.Chat", aiMark="none", strictPacing="off", requireSupervisor="no", supervisors="x")
    assert (policy.mark(lax, HERE), policy.pace(lax, "net").burst) == ("", 5)
    assert not policy.needs_supervisor(lax, HERE)
    assert policy.pace(host_on(tmp_path, "OFTC", strictPacing="On", sendInterval=3), "net") == Pace(1, 3)


@pytest.mark.parametrize("text", ["\x01ACTION", "a\nb", "x" * 25])
def test_a_mark_is_short_plain_text(text):
    with pytest.raises(ChinwagError, match="aiMark must be"):
        policy.ai_mark.parse(text)


@given(st.lists(st.text("ab é😀.", min_size=1, max_size=300).filter(str.strip), min_size=1, max_size=4))
def test_every_piece_of_every_page_has_the_mark_and_fits(lines):
    layout, rest, said = Layout(60, 3, (".",), lambda left: f" (+{left})", "§ "), [Piece(one) for one in lines], ""
    while rest:
        pieces, rest = page(rest, layout, "bob: ")
        assert all(one.text.removeprefix("bob: ").startswith("§") and len(one.text.encode()) <= 60 for one in pieces)
        said += "".join(one.text.removeprefix("bob: ") for one in pieces)
    assert [c for c in said if c in "abé😀."] == [c for c in "".join(lines) if c != " "]


async def test_erasing_a_person_keeps_their_switch_without_the_name(bench):
    await bench.ask("off", command=ai)
    await feature.personal_data[0].erase(bench.engine.services, Subject("net", "$alice"))
    assert "switched by an operator" in await bench.ask("", command=ai)
    await bench.start()
    assert [(row.is_on, row.person, row.nick) for row in await bench.rows(ai_switches)] == [(False, "", "")]
    assert bench.engine.services.consent.channels.closed(Place("net", "@#chan"))


async def test_the_private_notice_comes_once_over_restarts(bench):
    for nick in ("alice", "alice_"):
        await bench.start(privateNotice=True)
        await bench.ask(nick=nick, account="alice", channel="")
    assert str(bench.messenger.said).count("I'm an AI bot.") == 1
    assert len(await bench.rows(private_notices)) == 1


async def test_no_private_line_reaches_a_model_until_the_server_has_taken_the_notice(bench):
    await bench.start(privateNotice=True)
    outcomes, asked_by_then = [False, True], []

    async def deliver(*_):
        await bench.rows(private_notices)  # Time for the other lines to overtake it.
        asked_by_then.append(len(bench.model.requests))
        return outcomes.pop(0)

    bench.messenger.deliver = deliver
    assert await asyncio.gather(*(bench.ask(text, channel="") for text in "abc")) == [None, "OK.", "OK."]
    assert asked_by_then == [0, 0]


async def test_a_scheduled_answer_waits_while_off_and_arrives_marked(bench):
    await bench.start(aiMark="[AI]")
    await bench.use("schedule_llm_task", when_natural="in 10 minutes", prompt="tell a joke")
    await bench.ask("off", command=ai)
    bench.model.will_say("Knock knock.")
    assert await bench.skip(610) == []
    await bench.ask("on", command=ai)
    await bench.skip(0)
    [(_, said)] = bench.messenger.said
    assert said.startswith("alice: [AI] ")
    assert said.endswith(": Knock knock.")


async def test_a_reminder_is_marked_only_if_a_model_worded_it(bench):
    await bench.start(aiMark="[AI]")
    await bench.use("set_reminder", text="in 5 minutes roses are red")
    await bench.ask("me in 10 minutes to stretch", command=remind)
    assert await bench.skip(301) == ["alice: [AI] Reminder #1: roses are red"]
    assert (await bench.skip(301))[0].startswith("alice: Reminder #")


@pytest.mark.parametrize(
    ("setting", "loaded", "told"),
    [
        ("plugins.Chat.model", ["LLM", "Chat"], "anthropic-compatible"),
        ("plugins.Chat.model", ["Chat"], "(claude-x). Kept"),
        ("plugins.Chat.model", ["Words"], "Nothing goes to a model"),
        ("refusalFallbackModel", ["LLM"], "anthropic-compatible"),
        ("budgetFallbackModel", ["LLM"], "anthropic-compatible"),
        ("verseCompactionModel", ["LLM"], "anthropic-compatible"),
    ],
)
async def test_ai_names_every_provider_that_may_be_sent_a_line(bench, setting, loaded, told):
    await bench.start(**{setting: "anthropic/claude-x"})
    bench.engine.services.host.loaded = loaded.__contains__
    assert told in await bench.ask("", command=ai)
    assert not bench.model.requests


async def test_a_reminder_waits_for_a_supervisor(bench):
    await bench.start(requireSupervisor=True)
    host = bench.engine.services.host
    host.supervised = lambda _: True
    await bench.ask("me in 5 minutes to stretch", command=remind)
    host.supervised = lambda _: False
    assert await bench.skip(301) == []
    host.supervised = lambda _: True
    assert (await bench.skip(16))[0].endswith(": stretch")
