"""What today's models refuse, want back and charge for."""

import json

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.infra.store.tables import usage
from chinwag.llm import workloads
from chinwag.llm.adapters import responses
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.messages import Image, Message, Prompt, Step, ToolCall, ToolSpec
from chinwag.llm.providers import OPENAI, PROVIDERS, Model
from chinwag.llm.search import search
from chinwag.testing.easel import png

PURPOSE = Purpose(Line(Place("net", "#chan"), Person("alice", "", "alice"), "hi", Room("chinwag")), workloads.CHAT, "x")
HI = (Message("user", "hi"),)
TOOLS = (ToolSpec("look", "Looks.", {"type": "object", "properties": {}}),)
CLAUDE = "anthropic/claude-sonnet-5-5"


@pytest.fixture
def at_openai(bench, monkeypatch):
    """The stand-in plays OpenAI itself, not a compatible server."""
    monkeypatch.setattr(responses, "OPENAI_URL", bench.model.url)


def two_calls(bench):
    bench.model.will_call_together(("get_usage", {}), ("list_pending_tasks", {}))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("gpt-6-luna", "/v1/responses"),
        ("gpt-5.6-terra", "/v1/responses"),
        ("gpt-5.2", "/v1/chat/completions"),
        (CLAUDE, "/v1/messages"),
        ("gemini/gemini-3.8-flash", "/v1beta/models/gemini-3.8-flash:generateContent"),
    ],
)
async def test_a_reasoning_model_gets_tools_and_its_own_steps_back(bench, at_openai, name, path):
    await bench.start(assistantModel=name)
    two_calls(bench)
    two_calls(bench)
    bench.model.will_say("Done.")
    assert await bench.ask() == "Done."
    last = bench.model.requests[-1]
    assert (last.path, len(last.results), bench.model.refusals) == (path, 4, [])
    if "5.2" not in name:
        assert any(mark in json.dumps(last.body) for mark in ("sealed", '"signature"', "c2lnbmVk"))
    row = (await bench.rows(usage))[0]
    assert (row.prompt_tokens, row.cached_tokens, row.completion_tokens) == (1000, 200, 50)


async def test_knobs_written_for_chat_completions_reach_responses(bench, at_openai):
    extra = '{"reasoning_effort": "none", "verbosity": "low"}'
    await bench.start(assistantModel="gpt-6-luna", extra_params=extra, max_completion_tokens=77, temperature=0.5)
    await bench.ask()
    sent = bench.model.requests[0].body
    assert (sent["reasoning"], sent["text"]) == ({"effort": "none"}, {"verbosity": "low"})
    assert (sent["max_output_tokens"], sent["temperature"], sent["store"]) == (77, 0.5, False)


async def test_responses_take_a_picture_and_a_forced_tool_and_say_when_they_are_cut(bench, at_openai):
    def message(text, phase):
        return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}

    output = [message("Let me see.", "commentary"), message("A cat", "final_answer")]
    bench.model.will_send({"output": output, "incomplete_details": {"reason": "max_output_tokens"}})
    prompt = Prompt("See.", (Message("user", "hi", (Image("image/png", png()),)),), 1, TOOLS, force="look")
    answer = await bench.engine.services.gateway.complete(prompt, PURPOSE, Model(OPENAI, "gpt-6-luna"))
    assert (answer.text, answer.cut) == ("A cat", True)
    sent = bench.model.requests[0].body
    assert sent["tool_choice"] == {"type": "function", "name": "look"}
    assert sent["input"][1]["content"][1]["image_url"].startswith("data:image/png;base64,")


@pytest.mark.parametrize("name", ["gpt-6-luna", "anthropic/claude-haiku-5-5"])
async def test_a_temperature_that_the_model_refuses_is_left_out_from_then_on(bench, at_openai, name):
    await bench.start(assistantModel=name, temperature=0.5)
    bench.model.will_say("One.", "Two.")
    assert [await bench.ask(), await bench.ask()] == ["One.", "Two."]
    assert len(bench.model.refusals) == 1


async def test_claudes_thinking_is_left_out_once_an_aside_has_changed_what_it_is_signed_for(bench):
    await bench.start(assistantModel=CLAUDE)
    two_calls(bench)
    bench.model.will_say("I've set a reminder for you.", "Nothing yet.")
    assert await bench.ask() == "Nothing yet."
    assert "bound to a different conversation" in bench.model.refusals[-1]["error"]["message"]
    assert len(bench.model.requests[-1].results) == 2


async def test_gemini_is_told_that_a_call_which_it_only_wrote_out_is_unsigned(bench):
    step = Step("", (ToolCall("a", "look", {}), ToolCall("b", "look", {})), ("1", "2"))
    prompt = Prompt("See.", HI, tools=TOOLS, steps=(step,))
    await bench.engine.services.gateway.complete(prompt, PURPOSE, Model(PROVIDERS["gemini"], "gemini-3.8-flash"))
    parts = bench.model.requests[0].body["contents"][1]["parts"]
    assert [part.get("thoughtSignature") for part in parts] == ["skip_thought_signature_validator", None]


@pytest.mark.parametrize(
    ("name", "counts", "cost"),
    [
        ("gpt-6-luna", {"prompt_tokens_details": {"cache_write_tokens": 1000}}, 0.000175),
        ("xai/unlisted", {"cost_in_usd_ticks": 30_000_000}, 0.003),
        ("openrouter/v/unlisted", {"cost": 0.004, "is_byok": False}, 0.004),
        ("openrouter/v/unlisted", {"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 20}}, 21),
        ("openrouter/v/unlisted", {"cost": -1, "is_byok": False}, None),
        ("unlisted", {"cost": 4}, None),
    ],
)
async def test_stated_charges_and_writes_to_the_cache_are_booked(bench, name, counts, cost):
    await bench.start(assistantModel=name)
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, **counts}
    bench.model.will_send({"choices": [{"message": {"content": "4"}}], "usage": counts})
    await bench.engine.services.gateway.complete(Prompt("Add.", HI), PURPOSE)
    assert [row.cost for row in await bench.rows(usage)] == [cost and pytest.approx(cost)]


def searched(*actions):
    return [{"type": "web_search_call", "action": {"type": action}} for action in actions]


GROUNDED = {"groundingMetadata": {"webSearchQueries": ["a", "b", ""], "groundingChunks": [{"web": {}}]}}


@pytest.mark.parametrize(
    ("name", "body", "cost"),
    [
        ("anthropic/claude-haiku-5-5", {"content": [], "usage": {"server_tool_use": {"web_search_requests": 3}}}, 0.03),
        (
            "openai/gpt-6-luna",
            {"output": searched("search", "open_page", "search"), "usage": {"input_tokens": 0}},
            0.02,
        ),
        ("gemini/gemini-3.8-flash", {"candidates": [GROUNDED], "usageMetadata": {"promptTokenCount": 0}}, 0.028),
        ("xai/grok-4.3", {"output": searched("search"), "usage": {"cost_in_usd_ticks": 50_000_000}}, 0.005),
    ],
)
async def test_each_search_has_its_fee_in_usage_and_in_the_budget(bench, name, body, cost):
    provider, _, model = name.partition("/")
    bench.model.will_send(body)
    await search(bench.engine.services.gateway, Model(PROVIDERS[provider], model), Prompt("Find.", HI), PURPOSE)
    assert [row.cost for row in await bench.rows(usage)] == [pytest.approx(cost)]
    assert (await bench.engine.services.gateway.budget.of_the_bot())[0].spent == pytest.approx(cost)


@pytest.mark.parametrize(("old", "new"), [("gpt-4", "gpt-5.4-mini"), ("openai/gpt-5-mini", "gpt-6-luna")])
async def test_a_default_that_openai_has_shut_down_means_its_successor_only_there(bench, old, new):
    names = []
    for where in ({"apiBase": ""}, {}):
        await bench.start(assistantModel=old, **where)
        names.append(workloads.CHAT.model(bench.engine.services.host, None).name)
    assert names == [new, old.removeprefix("openai/")]
