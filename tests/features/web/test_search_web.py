import json

import pytest

from chinwag.infra.store.tables import usage
from chinwag.llm.adapters import grounding
from chinwag.testing.service import response
from chinwag.testing.stage import KEYS

BRAVE = "/res/v1/web/search"
URL = "https://news.test/a"
RESULT = {"url": URL, "title": "Launch", "content": "It\nflew."}


async def search(bench, query="launch"):
    """What the model was told, and the bot's reply."""
    bench.model.will_call("search_web", query=query)
    reply = await bench.ask("any news?")
    return bench.model.requests[-1].results[-1], reply


@pytest.fixture
def brave_key(bench, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "test-only-brave-key\n")


async def test_a_grounded_reply_has_the_globe_and_its_source(channel, model, service):
    await channel.set(searxngUrl=service.url)
    service.answer("/search", {"results": [RESULT]})
    model.will_call("search_web", query="launch & more")
    model.will_say("It flew.")
    said = " ".join(await channel.say("alice", "chinwag: any news?"))
    assert "🌐 It flew." in said and said.endswith(f"Source: {URL}")
    assert dict(service.visits[0].query) == {"q": "launch & more", "format": "json"}


@pytest.mark.parametrize(
    ("settings", "offered"),
    [
        ({}, False),
        ({"searchModel": "ollama/x"}, False),
        ({"searchModel": "openrouter/x"}, False),
        ({"searchModel": "local/x"}, False),
        ({"searchModel": "codex/x"}, False),
        ({"searchModel": "xai/x"}, False),
        ({"searchModel": "gemini/x", "searchBackend": "Brave"}, False),
        ({"searchModel": "gemini/x"}, True),
        ({"assistantModel": "anthropic/x"}, True),
    ],
)
async def test_it_is_offered_only_where_somebody_can_search(bench, monkeypatch, settings, offered):
    monkeypatch.delenv("XAI_API_KEY")
    await bench.start(**settings)
    await bench.ask()
    assert ("search_web" in bench.model.requests[-1].tools) == offered


async def test_searching_stops_at_three_when_a_link_gives_nothing(bench, start, service):
    await start(searxngUrl=service.url)
    service.answer("/search", {"results": []})
    bench.model.will_call("fetch_url", url="https://github.com/o/r/pull/1")
    for attempt in range(5):
        bench.model.will_call("search_web", query=f"pull request {attempt}")
    bench.model.will_say("No idea.")
    assert await bench.ask("what is in that PR?") == "No idea."
    assert [visit.path for visit in service.visits].count("/search") == 3
    assert "3 times" in bench.model.requests[-1].results[-1]["error"]
    assert (await search(bench))[0]["result"]["summary"] == "The search found nothing."


async def test_results_are_few_distinct_and_safe_to_link(bench, start, service):
    await start(searxngUrl=f"{service.url}/search/")
    odd = [{"url": url} for url in (URL, "javascript:x", "https://a.test/\r\nQUIT", None)]
    many = [{"url": f"{URL}{number}", "title": None, "content": "x" * 9000} for number in range(30)]
    box = {"infobox": "Rocket", "id": "https://wiki.test/Rocket", "content": "A vehicle."}
    service.answer("/search", {"results": [RESULT, *odd, *many], "infoboxes": [box], "answers": [{"answer": "42"}]})
    found = (await search(bench))[0]["result"]
    assert [hit["url"] for hit in found["hits"]] == [box["id"], URL, *(f"{URL}{number}" for number in range(4))]
    assert (found["summary"], found["hits"][1]["snippet"]) == ("42", "It flew.")


async def test_searxng_is_given_no_word_that_it_would_take_for_an_order(bench, start, service):
    await start(searxngUrl=service.url)
    await search(bench, "!!g css :has a:b laptops <500 wow!")
    assert service.visits[0].query["q"] == '"!!g" css ":has" a:b laptops "<500" wow!'


async def test_a_bad_query_goes_nowhere_and_a_key_is_kept_out_of_a_good_one(bench, start, service):
    await start(searxngUrl=service.url)
    for query, why in ((" ", "empty"), ("x" * 401, "Shorten"), ("x " * 51, "Shorten")):
        assert why in (await search(bench, query))[0]["error"]
    await search(bench, KEYS["XAI_API_KEY"])
    assert [visit.query["q"] for visit in service.visits] == ["[redacted]"]


def brave_error(code):
    return {"type": "ErrorResponse", "error": {"code": code, "detail": "raw"}}


@pytest.mark.parametrize(
    ("backend", "path", "cases"),
    [
        (
            "searxng",
            "/search",
            [
                (403, b"raw", "search.formats"),
                (429, b"raw", "limiter"),
                (200, {"results": [], "unresponsive_engines": [["raw", "timeout"]]}, "engines did not answer"),
                (200, {"results": [1]}, "can't read"),
            ],
        ),
        (
            "brave",
            BRAVE,
            [
                (422, brave_error("SUBSCRIPTION_TOKEN_INVALID"), "check BRAVE_API_KEY"),
                (429, brave_error("QUOTA_LIMITED"), "used up"),
                (429, brave_error("RATE_LIMITED"), "too many requests"),
            ],
        ),
    ],
)
async def test_failures_are_named_and_not_grounded(bench, start, service, brave_key, backend, path, cases):
    await start(searxngUrl=service.url, searchBackend=backend)
    common = [(502, b"raw", "HTTP 502"), (200, b"<raw>", "can't read"), (200, [], "can't read")]
    for status, body, why in [*cases, *common, (200, bytes(3 * 2**20), "2 MiB")]:
        service.answer(path, body, status)
        told, reply = await search(bench)
        assert why in told["error"] and "raw" not in told["error"] and reply == "OK."
    service.answer(path, b"", 302, {"Location": f"http://inside.test:{service.port}/"})
    assert "can't reach" in (await search(bench))[0]["error"]


async def test_brave_is_asked_again_after_its_limit_of_one_a_second(bench, start, service, brave_key):
    found = {"web": {"results": [{"url": URL, "title": "Q&amp;A", "description": "It&#x27;s up"}]}}
    replies = iter([response(brave_error("RATE_LIMITED"), 429), response(found), response({"type": "search"})])
    service.answer_with(BRAVE, lambda _: next(replies))
    told, reply = await search(bench)
    assert told["result"]["hits"] == [{"title": "Q&A", "snippet": "It's up", "url": URL}]
    assert reply.startswith("🌐") and bench.clock.sleeps == [1.1]
    assert service.visits[0].headers["X-Subscription-Token"] == "test-only-brave-key"
    assert (await search(bench))[1] == "OK."


def responses(*content):
    return {
        "error": None,
        "output": [{"type": "web_search_call"}, {"type": "message", "content": list(content)}],
        "usage": {"input_tokens": 70, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 5}},
    }


@pytest.mark.parametrize(("provider", "op"), [("xai", "xai_responses_search"), ("openai", "grounded_search")])
async def test_the_responses_api(bench, start, service, monkeypatch, caplog, provider, op):
    # The stand-in plays OpenAI itself, not a compatible server.
    monkeypatch.setattr(grounding, "OPENAI_URL", service.url)
    await start(assistantModel="ollama/x", searchModel=f"{provider}/m", apiBase=service.url, xaiApiBase=service.url)
    text = {"type": "output_text", "text": "It flew."}
    service.answer("/responses", responses(text | {"annotations": [{"type": "url_citation", "url": URL}]}))
    told, reply = await search(bench)
    assert told["result"]["summary"] == "It flew." and reply.startswith("🌐") and reply.endswith(URL)
    sent = json.loads(service.visits[0].body)
    assert (sent["tools"], sent["input"][1:]) == ([{"type": "web_search"}], [{"role": "user", "content": "launch"}])
    assert service.visits[0].headers["Authorization"] == f"Bearer {KEYS[f'{provider.upper()}_API_KEY']}"
    assert sent.get("max_tool_calls") == (3 if provider == "openai" else None)
    assert f"op={op} " in caplog.text
    assert [(row.prompt_tokens, row.cached_tokens) for row in await bench.rows(usage) if row.workload == "search"] == [
        (70, 5)
    ]

    service.answer("/responses", responses(text))
    told, reply = await search(bench)
    assert "unverified" in told["result"]["summary"] and reply == "OK."
    for body, why in ((responses({"type": "refusal", "refusal": "no"}), "refused"), ({}, "couldn't read")):
        service.answer("/responses", body)
        assert why in (await search(bench))[0]["error"]


async def test_anthropic_is_resumed_after_a_pause_but_not_for_ever(bench, start, service):
    await start(searchModel="anthropic/m", anthropicApiBase=service.url)
    use = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "launch"}}
    paused = {"stop_reason": "pause_turn", "content": [use]}
    cited = {"type": "text", "text": "It flew.", "citations": [{"type": "web_search_result_location", "url": URL}]}
    replies = iter([paused, {"stop_reason": "end_turn", "content": [cited]}])
    service.answer_with("/v1/messages", lambda _: response(next(replies, paused)))
    told, reply = await search(bench)
    assert told["result"]["summary"] == "It flew." and reply.endswith(URL)
    resumed = json.loads(service.visits[1].body)
    assert resumed["messages"][1:] == [{"role": "assistant", "content": [use]}]
    assert resumed["tools"][0]["type"] == "web_search_20250305"
    assert "did not finish" in (await search(bench))[0]["error"]
    assert len(service.visits) == 2 + 4


async def test_gemini(bench, start, service):
    await start(searchModel="gemini/m", geminiApiBase=service.url)
    path, chunks = "/v1beta/models/m:generateContent", {"groundingChunks": [{"web": {"uri": URL, "title": "news"}}]}
    service.answer(path, {"candidates": [{"content": {"parts": [{"text": "It flew."}]}, "groundingMetadata": chunks}]})
    told, reply = await search(bench)
    assert told["result"]["summary"] == "It flew." and reply.endswith(URL)
    assert json.loads(service.visits[0].body)["tools"] == [{"google_search": {}}]
    service.answer(path, {"candidates": [{"finishReason": "STOP"}]})
    told, reply = await search(bench)
    assert (told["result"]["summary"], reply) == ("The search found nothing.", "OK.")
