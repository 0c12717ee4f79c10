import pytest

from chinwag.app.catalogue import setting_named
from chinwag.core.errors import ChinwagError
from chinwag.infra.store.tables import usage


async def body(bench, **settings):
    await bench.start(**settings)
    await bench.ask()
    return bench.model.requests[-1].body


async def test_what_is_not_set_is_not_sent(bench):
    assert set(await body(bench)) == {"model", "messages", "max_tokens", "tools", "stream"}


async def test_the_knobs_reach_each_wire(bench):
    knobs = {"temperature": "0", "max_completion_tokens": 77, "extra_params": '{"top_p": 0.5}'}
    sent = await body(bench, **knobs)
    assert (sent["temperature"], sent["max_completion_tokens"], sent["top_p"]) == (0, 77, 0.5)
    assert "max_tokens" not in sent
    for name in ("anthropic/claude", "ollama/llama"):
        sent = await body(bench, **knobs, assistantModel=name)
        assert (sent["temperature"], sent["max_tokens"], sent["top_p"]) == (0, 77, 0.5)
    knobs["extra_params"] = '{"generationConfig": {"topK": 3}}'
    sent = await body(bench, **knobs, assistantModel="gemini/flash")
    assert sent["generationConfig"] == {"maxOutputTokens": 77, "temperature": 0, "topK": 3}


async def test_extra_params_can_remove_a_field_and_name_the_model_that_is_booked(bench):
    sent = await body(bench, tools="none", extra_params='{"model": "big", "max_tokens": null, "tool_choice": "auto"}')
    assert (set(sent), sent["model"]) == ({"model", "messages", "stream"}, "big")
    assert [row.model for row in await bench.rows(usage)] == ["openai/big"]


async def test_the_fallback_model_gets_none_of_them(bench):
    bench.model.will_send({"error": {"code": "content_filter"}}, 400)
    sent = await body(bench, refusalFallbackModel="other", extra_params='{"model": "big", "seed": 1}')
    assert (sent["model"], "seed" in sent) == ("other", False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("extra_params", text) for text in ("{a: 1}", "[1]", '{"a": NaN}', '{"a": 1e999}', '{"model": 3}')),
        *(("extra_params", f'{{"{key}": null}}') for key in ("messages", "tools", "stream", "system_instruction")),
        *(("temperature", text) for text in ("warm", "2.5", "-1", "nan")),
    ],
)
def test_a_bad_value_is_refused(name, text):
    with pytest.raises(ChinwagError, match=f"{name} must be"):
        setting_named(f"plugins.LLM.{name}").parse(text)


async def test_json_can_be_set_from_irc_for_one_channel(channel, stage, model):
    config = f"config channel {channel.name} plugins.LLM.extra_params"
    assert "quote it like this" in await stage.command(f"{config} {{oops}}")
    assert "succeeded" in await stage.command(rf'{config} "{{\"reasoning_effort\": \"low\", \"stop\": [\"é\"]}}"')
    await channel.say("alice", "chinwag: hello")
    await channel.whisper("alice", "hello")
    here, elsewhere = (request.body for request in model.requests)
    assert (here["reasoning_effort"], here["stop"], "stop" in elsewhere) == ("low", ["é"], False)
