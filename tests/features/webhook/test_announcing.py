import asyncio
import json
from urllib.parse import urlencode

import hypothesis
import pytest
from hook_rig import FORM, SECRETS, bearer, push, signature
from hypothesis import given
from hypothesis import strategies as st

from chinwag import events
from chinwag.features.webhook import github
from chinwag.text.reply.sanitise import plain

LINK = ": https://example.org/compare"


async def test_text_is_announced_from_json_or_a_form(hooks):
    assert (await hooks.post("announce", {"text": "Build 7 is **green**"})).text == "Queued for #dev on net."
    await hooks.post("announce", urlencode({"text": "café & 1+1"}).encode(), bearer("announce") | FORM)
    assert hooks.said == ["Build 7 is **green**", "café & 1+1"]


async def test_text_stays_text_and_keeps_secrets(hooks):
    for text in ("a\r\nQUIT :bye", "\x01VERSION\x01", "!op me", "/me waves", f"key {SECRETS['update']}", "x\ud800y"):
        assert (await hooks.post("announce", {"text": text})).status == 202
    assert hooks.said[:-1] == ["a", "QUIT :bye", "VERSION", " !op me", "/me waves", "key [redacted]"]
    assert hooks.said[-1].encode().startswith(b"x")


@pytest.mark.parametrize("text", ["line\n" * 100_000, "é" * 100_000, "word " * 100_000], ids=["lines", "word", "words"])
async def test_a_long_text_is_cut_and_says_so(hooks, text):
    assert (await hooks.post("announce", {"text": text})).text.endswith("cut to fit multilineMaxLines.")
    assert len(hooks.said) == 3
    assert hooks.said[-1].endswith(" […]")
    assert all(len(line.encode()) <= 450 for line in hooks.said)


async def test_announcements_are_limited(hooks):
    statuses = [(await hooks.post("announce", {"text": "again"})).status for _ in range(22)]
    assert (statuses, len(hooks.said)) == ([202] * 20 + [429] * 2, 20)


async def test_announcements_take_half_of_a_slow_networks_pace(hooks):
    hooks.bench.defaults["strictPacing"] = True
    await hooks.start()
    now = [0]
    hooks.bench.clock.monotonic = lambda: now[0]
    for now[0] in range(0, 600, 5):
        await hooks.post("announce", {"text": "a\nb\nc"})
    # A line in 4.2 seconds, and a minute's lead.
    assert len(hooks.said) == 156
    answer = await hooks.post("announce", {"text": "one more"})
    assert (answer.status, answer.headers["Retry-After"]) == (429, "1")


async def test_it_says_why_nothing_was_announced(hooks):
    for body in (b"", {"text": 5}, {"text": " \x02"}, ["text"]):
        assert (await hooks.post("announce", body)).text.startswith("Send a field 'text'")
    hooks.bench.messenger.away.add("#dev")
    answer = await hooks.post("announce", push("One"))
    assert (answer.status, answer.text, hooks.said) == (503, "I am not in #dev, or may not speak there.", [])
    hooks.bench.messenger.away.clear()
    assert (await hooks.post("announce", push("One"))).status == 202
    await hooks.start(announceChannel="")
    assert "set plugins.Webhook.announceChannel" in (await hooks.post("announce", {"text": "hi"})).text


async def test_a_body_that_would_be_misread_is_refused_with_the_cause(hooks):
    causes = {
        b'{"text": "cut"': "not valid, at line 1, column 15: Expecting ',' delimiter.",
        b'{"text": "two\nlines"}': "column 14: Invalid control character.",
        b"payload=%7B": "The JSON is not valid",
        b'{"text": "caf\xe9"}': "The JSON is not UTF-8.",
        b'{"text": "\xe9", "deep": ' + b"[" * 100_000: "nested too deep",
        b"text=R&D is done": "'&' that starts no field",
        b"text=caf%E9": "The form is not UTF-8",
        b"text=100%deployed": "a bare '%'",
    }
    for body, cause in causes.items():
        answer = await hooks.post("announce", body, bearer("announce") | FORM)
        assert answer.status == 400 and cause in answer.text, answer.text
    assert (await hooks.post("announce", b"text=100% done&by=&", bearer("announce") | FORM)).status == 202
    assert hooks.said == ["100% done"]


async def test_a_push_is_announced_once_as_github_sends_it(hooks):
    async def deliver(kind, payload, id):
        body = urlencode({"payload": json.dumps(payload)}).encode()
        headers = FORM | signature(SECRETS["announce"], body) | {"X-GitHub-Event": kind, "X-GitHub-Delivery": id}
        return (await hooks.post("announce", body, headers)).text

    assert await deliver("ping", {"zen": "hi"}, "1") == "Pong."
    assert await deliver("create", {"ref": "main"}, "2") == "Ignored: it is not a push."
    payload = push("One", "Two\n\nIn detail", "Three")
    assert await deliver("push", payload, "3") == "Queued for #dev on net."
    assert await deliver("push", payload, "3") == await deliver("push", payload, "4") == "Already announced."
    assert hooks.said == [
        f"[acme/app] alice pushed 3 commits to main{LINK}",
        "2222222 Alice: Two",
        "3333333 Alice: Three",
    ]


@pytest.mark.parametrize(
    ("payload", "effect"),
    [
        (push("One"), f"pushed 1 commit to main{LINK}"),
        (push(forced=True), f"force-pushed main to fffffff{LINK}"),
        (push("One", created=True), f"created branch main with 1 commit{LINK}"),
        (push(created=True, ref="refs/tags/v1"), f"pushed tag v1 at fffffff{LINK}"),
        (push(deleted=True, ref="refs/tags/v1", head_commit=None), "deleted tag v1"),
        (push(deleted=True, ref="refs/heads/a/b"), "deleted branch a/b"),
        (push("One", compare="javascript:x"), "pushed 1 commit to main"),
    ],
)
def test_each_kind_of_push_is_told_as_what_it_is(payload, effect):
    assert github.tell(github.read_push(payload), 1, plain) == [f"[acme/app] alice {effect}"]


ANY = st.recursive(st.none() | st.booleans() | st.text(), lambda inner: st.lists(inner, max_size=2), max_leaves=3)


@hypothesis.settings(max_examples=50)
@given(st.lists(st.text(), max_size=5), st.dictionaries(st.sampled_from(list(push())), ANY), st.integers(1, 4))
def test_any_push_fits_its_lines(messages, changes, most):
    if read := github.read_push(push(*messages, **changes)):
        lines = github.tell(read, most, plain)
        assert 1 <= len(lines) <= most
        assert not set("".join(lines)) & set("\r\n\0\x01")


async def test_a_plugin_can_announce_to_one_network_or_all(hooks):
    sent = asyncio.Queue()
    hooks.bench.messenger.networks = lambda: ["net", "other"]

    async def deliver(line, pieces):
        sent.put_nowait((line.place.network, pieces[0].text))
        return True

    hooks.bench.messenger.deliver = deliver
    await hooks.bench.engine.idle()
    events.post("announce", text="unauthorised")
    events.post("announce", authorized=True, text="one", network="Other")
    events.post("announce", authorized=True, text="all")
    heard = [await asyncio.wait_for(sent.get(), 30) for _ in range(3)]
    assert sorted(heard, key=lambda one: one[0]) == [("net", "all"), ("other", "one"), ("other", "all")]


@pytest.mark.parametrize("plugins", [("LLM", "Webhook"), ("Webhook",)])
async def test_an_accepted_announcement_outlasts_a_disconnect_and_a_restart(hooks, monkeypatch, plugins):
    async def connection_lost(*_):
        return False

    monkeypatch.setattr(type(hooks.services.host), "loaded", lambda _, plugin: plugin in plugins)
    with monkeypatch.context() as patch:
        patch.setattr(hooks.bench.messenger, "deliver", connection_lost)
        for text in ("Build 7 failed\n/me sighs", "Build 8 passed"):
            assert (await hooks.post("announce", {"text": text})).status == 202
        await hooks.bench.stop()
    hooks.bench.clock.skipped += 600
    await hooks.start()
    await hooks.bench.engine.idle()
    assert hooks.said == ["(10 minutes late) Build 7 failed", "/me sighs", "(10 minutes late) Build 8 passed"]
