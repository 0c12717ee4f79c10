from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.errors import ChinwagError
from chinwag.infra.web import markup, render
from chinwag.infra.web.page import Page, RenderRequest
from chinwag.infra.web.policy import picture_source
from chinwag.infra.web.settings import listen
from chinwag.text.reply import teaser

BASE, UPLOAD = "https://bot.example/llm", "https://pics.example/upload.php"
BITS = ["![", "[", "](", ")", "<img src=", "<a href=", "<script>", " onerror=", '"', ">", "\n", "`", "|", "*", " "]
BITS += ["a.png", "//x.example/a.png", "https://x.example/a.png", "javascript:1", " title=", "&quot;", "<", "__"]


def page_of(markdown):
    return render.render(RenderRequest(Page("answer", "Title", markdown), "p", "chinwag", 0, BASE, UPLOAD))["p.html"]


@given(st.lists(st.sampled_from(BITS), max_size=25).map("".join), st.booleans())
def test_nothing_active_survives_even_if_the_parser_let_it_through(text, parsed):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            values = dict(attributes)
            assert tag != "script" and set(values) <= {"href", "rel", "src", "alt", "class", "start"}
            assert "/" not in values.get("src", "") and values.get("href", "https://").startswith("https://")

    body = markup.to_html(text, lambda *_: "") if parsed else text
    Checker().feed(markup.sanitise(body, (), lambda url: picture_source(url, BASE, UPLOAD)))


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("a.jpg", "a.jpg"),
        (f"{BASE}/a.jpg", "a.jpg"),
        ("https://pics.example/i/a.jpg", "https://pics.example/i/a.jpg"),
        *((url, None) for url in (f"{BASE}/../a.jpg", f"{BASE}x/a.jpg", "/a.jpg", "a.jpg?x=1", "data:a.jpg")),
        *((f"https://pics.example{rest}", None) for rest in (".evil.example/a.jpg", "@x.example/a.jpg", "/../a.jpg")),
    ],
)
def test_only_the_bots_own_pictures_are_shown(url, source):
    assert picture_source(url, BASE, UPLOAD) == source


def test_links_and_names_that_models_leave_unmarked():
    page = page_of("# Title\n\nSee https://x.example/a_(b)?c=1&d=2, and __init__ or __two words__.")
    assert '<a href="https://x.example/a_(b)?c=1&amp;d=2"' in page and "<h2>Title" not in page
    assert "__init__ or <strong>two words</strong>" in page


def test_text_that_would_swell_is_shown_plain():
    text = f"[a]: https://x.example/{'a' * 10_000}\n\n" + "[a] " * 1000
    assert len(page_of(text)) < 2 * len(text)


def test_text_that_outlasts_its_allowance_is_shown_plain(monkeypatch):
    monkeypatch.setattr(render, "SECONDS", 0.01)
    monkeypatch.setattr(render, "SECONDS_PER_CHARACTER", 0)
    assert '<div class="plain">&lt;b&gt;![![' in page_of("<b>" + "![" * 100_000)


@given(st.text("ab .数é😀", max_size=300).map(lambda t: " ".join(t.split())), st.integers(1, 220), st.integers(-5, 300))
def test_a_teaser_is_a_start_of_the_text_within_both_limits(line, characters, size):
    short = teaser.shortened(line, characters, size)
    assert len(short) <= characters and len(short.encode()) <= max(size, 0)
    assert line.startswith(short.removesuffix("…"))


def test_a_teaser_is_prose_and_ends_with_a_sentence():
    assert teaser.opening("# Sorting\n```py\nsorted(x)\n```\nThat is **all**.\n\n## More\nNo.") == "That is all."
    assert teaser.shortened("It is quick. It is also small.", 20, 400) == "It is quick."


@pytest.mark.parametrize("text", ["8642", "localhost", "localhost:99999", "http://localhost:80"])
def test_a_wrong_listening_address_is_refused(text):
    with pytest.raises(ChinwagError, match="HOST:PORT"):
        listen.parse(text)
