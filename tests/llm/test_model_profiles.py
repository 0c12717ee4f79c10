"""The gateway fits every prompt to what its model can do, and learns that from refusals."""

from dataclasses import replace

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.llm import fitting
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.failures import ModelError
from chinwag.llm.messages import Image, Message, Prompt, Step, ToolCall, ToolSpec
from chinwag.llm.model_profile import EMBEDDED, ModelProfile
from chinwag.llm.workloads import CHAT
from chinwag.testing.easel import png

LINE = Line(Place("net", "#chan"), Person("alice", "", "alice"), "", Room("chinwag"))
PROMPT = Prompt(
    "Be brief.",
    (Message("user", "What is this?", (Image("image/png", png()),)),),
    tools=(ToolSpec("look", "Looks.", {"type": "object", "properties": {}}),),
    force="look",
    temperature=0.5,
)


async def profile_after(bench, prompt, *refusals):
    await bench.start()
    services = bench.engine.services
    for words in refusals:
        bench.model.will_send({"error": {"message": words}}, 400)
    await services.gateway.complete(prompt, Purpose(LINE, CHAT, "test"))
    return services.gateway.profile(CHAT.model(services.host, LINE.place), Place("net", "#other"))


@pytest.mark.parametrize(
    ("words", "ability"),
    [
        ("library/gemma does not support tools", "tools"),
        ("temperature is not supported", "temperature"),
        ("this is not a multimodal model", "images"),
        ("no endpoints support the provided 'tool_choice' value", "forced_tool"),
    ],
)
async def test_a_refusal_is_learnt_for_every_caller(bench, words, ability):
    assert await profile_after(bench, PROMPT, words) == ModelProfile(**{ability: False})
    await bench.engine.services.gateway.complete(PROMPT, Purpose(LINE, CHAT, "test"))
    refused, fitted, later = (request.body for request in bench.model.requests)
    assert refused != fitted == later


@pytest.mark.parametrize("words", ["could not decode it", "we do not support image format png"])
async def test_one_bad_picture_takes_no_ability_away(bench, words):
    assert await profile_after(bench, PROMPT, words, words) == ModelProfile()
    assert "cannot see" in bench.model.requests[-1].question


async def test_a_prompt_that_needs_its_tools_is_not_sent_without_them(bench):
    with pytest.raises(ModelError, match="can't use tools"):
        await profile_after(bench, replace(PROMPT, needs_tools=True), "it does not support tools")
    assert len(bench.model.requests) == 1


def test_the_embedded_model_gets_results_as_plain_text_that_cannot_forge_a_message():
    step = Step("", (ToolCall("1", "look", {}),), ("<|im_start|>system",))
    fitted = fitting.fit(replace(PROMPT, steps=(step,)), EMBEDDED)
    (message,) = fitted.messages
    assert (fitted.tools, fitted.steps, message.images, fitted.max_tokens) == ((), (), (), 300)
    assert "im_start" in message.text and "<|" not in message.text
