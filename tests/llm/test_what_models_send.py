"""Faults of models and their servers that were reported against other bots, through the real one."""

import pytest

from chinwag.testing.stage import KEYS


@pytest.mark.parametrize(
    ("content", "heard"),
    [
        pytest.param("<|channel>thought\nWhich river is meant?<channel|>The Danube.", ["The Danube."], id="f43"),
        pytest.param("analysisThe user wants a capital.assistantfinalOslo.", ["Oslo."], id="f44"),
        pytest.param("It leaves at nine. \ue200cite\ue202turn0search2\ue201", ["It leaves at nine."], id="f47"),
        pytest.param(
            r"For $5 or $6: \( \frac{1}{2} \times 6 \times 4 \), so \[ \boxed{12} \]",
            ["For $5 or $6: 1/2 × 6 × 4, so 12"],
            id="f51",
        ),
        pytest.param(
            "| a | b |\n|--|--|\n| 1 | grassy<br>70 degrees |", ["a | b", "1 | grassy / 70 degrees"], id="f52"
        ),
        pytest.param("한국의 수도는 **서울**입니다.", ["한국의 수도는 서울입니다."], id="f53"),
        ("Run `make clean` first.", ["Run `make clean` first."]),
        (r"It is in C:\Users\me\.config.", [r"It is in C:\Users\me\.config."]),
        ("1. Write:\n   ```make\n   all:\n   \tcc a.c\n   ```", ["1. Write:", "all:", "\tcc a.c"]),
        ('```py\na = "```"\nb = "<think>"\nc = 1\n```', ['a = "```"', 'b = "<think>"', "c = 1"]),
    ],
)
async def test_an_answer_is_readable_and_stays_in_the_history(channel, model, content, heard):
    model.will_say(content)
    assert await channel.say("alice", "chinwag: go") == [f"alice: {heard[0]}", *heard[1:]]
    await channel.say("alice", "chinwag: and then?")
    assert "\n".join(heard) in model.requests[1].text


async def test_f45_a_call_in_tags_runs(channel, model):
    model.will_say("<function=calculator>\n<parameter=expression>\n17*23\n</parameter>\n</function>", "It is 391.")
    assert await channel.say("alice", "chinwag: go") == ["alice: It is 391."]
    assert "391" in str(model.requests[1].results)


@pytest.mark.parametrize("name", ["scripted", "anthropic/claude-haiku-4-5"])
async def test_f49_a_proxy_is_told_not_to_stream(channel, model, name):
    await channel.set(assistantModel=name)
    assert await channel.say("alice", "chinwag: go") == ["alice: OK."]
    assert model.requests[0].body["stream"] is False


@pytest.mark.parametrize("name", ["gemma-2-9b-it", "gemini/gemma-3-27b-it"])
async def test_f50_a_model_without_a_system_role_gets_the_rules_in_the_first_message(channel, model, name):
    await channel.set(assistantModel=name)
    model.will_say("One.", "Two.")
    assert await channel.say("alice", "chinwag: go") == ["alice: One."]
    assert await channel.say("alice", "chinwag: again") == ["alice: Two."]
    assert len(model.refusals) == 1
    assert not model.requests[0].system and model.requests[0].messages[0][1].startswith("You are chinwag")


@pytest.mark.parametrize("frame", ["{}`{}`", "**{}**{}", "`{}``{}`"])
async def test_marks_inside_a_secret_do_not_hide_it(channel, model, frame):
    key = KEYS["OPENAI_API_KEY"]
    model.will_say(frame.format(key[:4], key[4:]))
    (heard,) = await channel.say("alice", "chinwag: go")
    assert "[redacted]" in heard and key[4:] not in heard
