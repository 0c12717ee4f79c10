import asyncio
import gzip
import json
from urllib.parse import urlencode

import hypothesis
import pytest
from hook_rig import FORM, SECRETS, bearer, request, signature
from hypothesis import given
from hypothesis import strategies as st

from chinwag import events
from chinwag.core.errors import ChinwagError
from chinwag.features.webhook import body, receiver, settings

BODY = b'{"zen":"hi"}'


async def arrives(sending, name="webhook"):
    waiting = events.wait(name, 30)
    await sending
    return await asyncio.wrap_future(waiting)


async def test_a_request_arrives_as_an_event_without_its_proof(hooks, caplog):
    headers = bearer("deploy") | {"X-Build": "7", "X-Token": SECRETS["deploy"]} | signature(SECRETS["deploy"], BODY)
    event = await arrives(hooks.post("Deploy", BODY, headers))
    assert (event.hook, event.json, event.body, event.remote) == ("deploy", {"zen": "hi"}, BODY, "127.0.0.1")
    assert (event.authorized, event.network, event.headers["x-build"]) == (True, "", "7")
    assert not {"authorization", "x-token", "x-hub-signature-256"} & set(event.headers)
    assert SECRETS["deploy"] not in caplog.text


async def test_only_a_hooks_own_secret_authorises_it(hooks):
    secret = SECRETS["deploy"]
    trials = [
        ("deploy", {"Authorization": f"bearer  {secret}"}, True),
        ("deploy", signature(secret, BODY), True),
        ("deploy", signature(secret, BODY) | {"Authorization": "Basic eDp5"}, True),
        ("deploy", {}, False),
        ("deploy", bearer("reload"), False),
        ("deploy", signature(SECRETS["reload"], BODY), False),
        ("deploy", signature(secret, BODY + b" "), False),
        ("deploy", {"Authorization": f"Bearer {secret[:-1]}"}, False),
        ("deploy", {"Authorization": f"Basic {secret}"}, False),
        ("deploy", {"Authorization": "Bearer é", "X-Hub-Signature-256": "é"}, False),
        ("keyless", bearer("deploy"), False),
        ("keyless", {"Authorization": "Bearer "}, False),
        ("keyless", signature("", BODY), False),
    ]
    for hook, headers, authorized in trials:
        assert (await arrives(hooks.post(hook, BODY, headers))).authorized is authorized, (hook, headers)


async def test_a_known_signature(hooks):
    await hooks.start(secrets='{"deploy": "chinwag"}')
    headers = {"X-Hub-Signature-256": "sha256=8b9cedc8df562c87c04cb8966e7dcdb67116099c82d2e3931619672df85329bf"}
    assert (await hooks.post("deploy", BODY, headers)).text == "Posted, authorised."


@pytest.mark.parametrize("hook", ["announce", "reload", "update"])
async def test_the_bot_does_nothing_for_a_stranger_but_pass_it_on(hooks, hook):
    waiting = events.wait("webhook", 30)
    answer = await hooks.post(hook, {"text": "hi", "authorized": True}, bearer("deploy"))
    assert (answer.status, answer.headers["WWW-Authenticate"], hooks.said) == (401, "Bearer", [])
    assert (await asyncio.wrap_future(waiting)).authorized is False


async def test_the_log_alone_says_why_a_request_was_not_authorised_and_says_it_once(hooks, caplog):
    await hooks.start(secrets=json.dumps({"reload": SECRETS["reload"]}))
    trials = [
        ("update", bearer("update"), "has no secret for it"),
        ("reload", signature("another", BODY), "its signature was not made"),
        ("reload", bearer("update"), "its Authorization is not"),
        ("reload", {}, "has neither"),
    ]
    answers = {(await hooks.post(hook, BODY, headers)).text for hook, headers, _ in trials * 2}
    assert len(answers) == 1
    assert [caplog.text.count(cause) for *_, cause in trials] == [1] * 4
    assert "test-only" not in caplog.text


async def test_only_listed_hooks_are_events_of_their_own(hooks):
    await hooks.start(event_hooks="Deploy, other")
    unlisted = events.wait("reload", 30)
    answer = await hooks.post("reload")
    assert (answer.status, answer.text) == (409, "reload is off: it is not in plugins.Webhook.event_hooks.")
    assert (await arrives(hooks.post("deploy"), "deploy")).hook == "deploy"
    events.post("reload", hook="by hand")
    assert (await asyncio.wrap_future(unlisted)).hook == "by hand"


async def test_the_prefix_moves_the_hooks_and_leaves_other_routes(hooks):
    await hooks.start(path_prefix="in/ci")
    paths = {"/in/ci/x": 202, "/in/ci/x/": 202, "/hooks/x": 404, "/in/ci/": 404, "/in/ci/x/y": 404, "/in/ci/a%0Ab": 404}
    assert {path: (await request(hooks.url + path)).status for path in paths} == paths
    assert (await request(f"{hooks.url}/in/ci/x", method="GET")).status == 405
    await hooks.start(path_prefix="/")
    assert (await request(f"{hooks.url}/x")).status == 202
    assert "may have expired" in (await request(f"{hooks.url}/llm/a.html", method="GET")).text


async def test_a_body_has_limits(hooks, monkeypatch):
    async def chunks(count, then=None):
        for _ in range(count):
            yield b"x" * 2**16
        if then:
            await then.wait()

    assert (await hooks.post("deploy", chunks(16))).status == 202
    assert (await hooks.post("deploy", chunks(17))).text == "A body may have 1,048,576 bytes."
    assert (await hooks.post("deploy", b"x" * (2**20 + 1), {})).status == 413
    assert (await hooks.post("deploy", gzip.compress(BODY), {"Content-Encoding": "gzip"})).status == 415
    assert (await hooks.post("deploy", b"[" * 32 + b"]" * 32)).status == 202
    for depth in (33, 100_000):
        assert (await hooks.post("deploy", b"[" * depth + b"]" * depth)).text == "JSON may be nested 32 deep."
    assert (await hooks.post("deploy", b"&".join([b"a=1"] * 101), FORM)).text == "A form may have 100 fields."
    monkeypatch.setattr(receiver, "BODY_SECONDS", 0)
    assert (await hooks.post("deploy", chunks(1, asyncio.Event()))).status == 408


async def test_strangers_are_limited_apart_from_those_with_a_secret(hooks):
    answers = [await hooks.post("deploy", headers={}) for _ in range(31)]
    assert [answer.status for answer in answers] == [202] * 30 + [429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
    assert [(await hooks.post("deploy")).status for _ in range(121)] == [202] * 120 + [429]
    assert (await hooks.post("announce", {"text": "hi"})).status == 202
    hooks.bench.clock.skipped += 60
    assert (await hooks.post("deploy", headers={})).status == (await hooks.post("deploy")).status == 202


@hypothesis.settings(max_examples=50)
@given(st.recursive(st.text() | st.integers(), lambda inner: st.dictionaries(st.text(), inner), max_leaves=5))
def test_json_is_read_however_it_is_sent(value):
    text, form = json.dumps({"text": value}, ensure_ascii=False), FORM["Content-Type"]
    ways = [(text.encode(), "application/json"), (text.encode("utf-8-sig"), form), (text.encode("utf-16"), "")]
    for raw, kind in [*ways, (urlencode({"payload": text}).encode(), form)]:
        assert body.parse(raw, kind)[0] == {"text": value}


@pytest.mark.parametrize(
    "text", ["hunter2", '["hunter2"]', '{"a": 1}', '{"a": ""}', '{"a/b": "hunter2"}', '{"a": "hunter2", "A": "x"}']
)
def test_wrong_secrets_are_refused_without_being_quoted(text):
    with pytest.raises(ChinwagError, match="object") as refusal:
        settings.secrets.parse(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("branch", ["--upload-pack=x", "a..b", "a b", "a:b"])
def test_a_branch_is_only_a_name(branch):
    with pytest.raises(ChinwagError, match="a branch's name"):
        settings.git_branch.parse(branch)
