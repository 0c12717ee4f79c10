import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chinwag.features.code import listing
from chinwag.runtime.media import manuscript
from chinwag.text.reply import fences
from chinwag.text.reply.fences import Block

TAGS = 'def strip(s):\n    return s.split("</think>")[1] + "<|im_end|>"'
README = "# Use\n```sh\nmake\n```\nDone."


def soup(*bits):
    return st.lists(st.sampled_from(bits), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("answer", "blocks"),
    [
        ("x = a * b * c\n# not a heading", ["x = a * b * c\n# not a heading"]),
        ("    indented()\n    more()", ["    indented()\n    more()"]),
        ("One:\n```py\na\n```\nTwo:\n~~~\nb\n~~~", ["a", "b"]),
        ("Here: ```py\nf(\n\n\t1,", ["f(\n\n\t1,"]),
        ("<think>it's\n```\ndraft\n```\n</think>```py\nfinal\n```", ["final"]),
        ("let me see</think>\nprint(1)<|im_end|>", ["print(1)"]),
        (TAGS, [TAGS]),
        (f"```py\n{TAGS}\n<think>", [f"{TAGS}\n<think>"]),
        (f"```markdown\n{README}\n```", [README]),
        ("1. Run:\n   ```sh\n   if x; then\n     y\n   fi\n   ```", ["if x; then\n  y\nfi"]),
        ("```py\r\na\r\nb\r\n```\r\n", ["a\nb"]),
        ("```print(1)```", ["print(1)"]),
        ("Which language do you want?", []),
    ],
)
def test_the_page_has_the_code_as_it_was_written(answer, blocks):
    tokens = MarkdownIt().parse(listing.read(answer, "").markdown)
    assert [token.content[:-1] for token in tokens if token.type == "fence"] == blocks


@given(soup("`", "```", "\n", " ", "\t", "x", "<think>", "</think>", '"', "~~~", "é", "\f"))
def test_any_fenced_code_comes_through_whole(code):
    assert fences.split(str(Block(code, "c"))) == [Block(code, "c")]
    assert listing.read(f"<think>hm</think>\nSo.\n{Block(code, 'c')}", "").pieces == ("So.", Block(code, "c"))


@pytest.mark.parametrize("opening", ["See https://a.example/x for more.", "I tested it.", "word " * 50])
def test_the_reply_repeats_no_link_claim_or_essay(opening):
    assert listing.read(f"{opening}\n```\nx\n```", "").summary == ""


def story(text, ids=(1, 2), most=5, characters=6000):
    pictures = [{"id": id, "caption": f"c{id}]![", "image_prompt": f"p{id}"} for id in ids]
    answer = json.dumps({"title": "Fox", "story_markdown": text, "illustrations": pictures})
    return manuscript.read(answer, most, characters)


@pytest.mark.parametrize(
    ("text", "limits", "flow"),
    [
        ("# Fox\n\nA.\n[[illustration:2]]\nB.\n\n[[illustration:1]]", {}, "A.|p2|B.|p1"),
        ("A [[Illustration: 1]] a.\n\nB. [[illustration:1]][[illustration:9]][illustration 2]", {}, "A a.|p1|B.|p2"),
        ("A.\n\nB.\n\nC.\n\nD.\n\nE.", {}, "A.|B.|p1|C.|D.|p2|E."),
        ("A. [[illustration:2]]\n\nB. [[illustration:1]]", {"most": 1}, "A.|p2|B."),
        ("A. [[illustration:1]]", {"most": 0}, "A."),
        ("A. [[illustration:1]]\n\nBb. Cc dd ee.\n\nF. [[illustration:2]]", {"characters": 9}, "A.|p1|Bb."),
        ("A ![x](https://a.example/i.png)<img src=x>.", {"ids": ()}, "A ."),
        ("Use `vec![1]` here. [[illustration:1]]", {"ids": ("1",)}, "Use `vec![1]` here.|p1"),
    ],
)
def test_pictures_find_their_places(text, limits, flow):
    assert "|".join(getattr(part, "prompt", part) for part in story(text, **limits).flow) == flow


@given(
    soup("!", "[", "]", "(", ")", "![a]", "(u)", "[a]: u", ":", "\n", "\n\n", "```", "> ", "\\", "[[illustration:1]]")
)
def test_the_only_pictures_are_ours(text):
    read = story(f"Once.\n\n{text}")
    tokens = MarkdownIt(options_update={"html": False}).parse(read.markdown(dict.fromkeys(read.illustrations, "ours")))
    shown = [child.attrs["src"] for token in tokens for child in token.children or () if child.type == "image"]
    assert shown == ["ours", "ours"]


@pytest.mark.parametrize(
    "answer",
    [
        'Sure {ok}!\n```json\n{"Title": "Fox", "story_markdown": "It\\\'s\nlate.", "illustrations": [],}\n```',
        '{"book": {"title": "**Fox**", "story": ["It\'s\\nlate."], "illustrations": null}} Enjoy!',
        '{"title": "Fox", "style": 3, "story_markdown": "It\'s\\\\nlate.", "illustrations": [7, {}]}',
    ],
)
def test_the_json_is_read_tolerantly(answer):
    read = manuscript.read(answer, 5, 100)
    assert (read.title, read.flow) == ("Fox", ("It's\nlate.",))
