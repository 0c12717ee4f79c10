import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.features.animate import requests


@pytest.mark.parametrize(
    "text",
    [
        "make a video of a cat",
        "Could you please generate a short funny clip showing a duel?",
        "make me a 5-second video: rain on a roof",
        "make another video",
        "animate this https://example.org/a.png",
        "animate it!",
    ],
)
def test_a_plain_request_forces_the_tool(text):
    assert re.search(requests.DEMAND, text, re.IGNORECASE)


@pytest.mark.parametrize(
    "text",
    [
        "video games are fun",
        "how do I make a video in ffmpeg",
        "how do I make a video of my screen?",
        "make a video from these frames with ffmpeg",
        "make a video game about cats",
        "make a summary of this video",
        "create a script for a video about owls",
        "don't make a video of that",
        "I saw them make a video of it",
        "animate a button with CSS",
        "animate objects take another suffix",
    ],
)
def test_talk_about_video_does_not(text):
    assert not re.search(requests.DEMAND, text, re.IGNORECASE)


@given(st.lists(st.sampled_from(["http", "://", "https://a.b/c", "\x02", " ", "\n", '"']) | st.text(max_size=4)))
def test_no_link_or_line_break_survives(parts):
    assert not re.search(r"https?://|\n", requests.without_links("".join(parts)))


@given(st.from_regex(r"[a-z]+( [a-z]+){0,4}", fullmatch=True), st.text("abc ", min_size=1).filter(str.strip))
def test_quoted_speech_reaches_the_server(speech, planned):
    assert speech in requests.shot(planned, f"a man says “{speech}” and leaves")
