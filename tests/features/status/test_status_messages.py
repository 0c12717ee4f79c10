import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.features.status import messages
from chinwag.features.status.feed import Incident
from chinwag.features.status.news import Event, News
from chinwag.features.status.pages import Page, listed, named
from chinwag.features.status.settings import polled_pages
from chinwag.features.status.text import inert

PAGE = Page("Hub", "https://status.hub.example")
BITS = ["http", "s", "://", "www", ".", "evil", "com", "/", " ", "\n", "\x01", "\x034", "\u200b", "&#46;", "<b>", "é"]
BITS += ["[", "](", ")", "**", "`", "=", ":", "443", "@", "%", "&#3;"]
awkward = st.lists(st.sampled_from(BITS) | st.text(max_size=3), max_size=60).map("".join)


def test_duplicates_and_faulty_entries_are_dropped_with_a_warning():
    polled = "A=https://a.example a=https://b.example HTTPS://A.example:443/ http://c.example/api/v2/summary.json"
    faulty = "d.example D=ftp://d.example =https://d.example https://me:hunter2@d.example https://d.example:x"
    queryable = ("a=https://e.example", "E=http://c.example:80", "F=https://f.example:8443/x/")
    pages, warnings = listed((*polled.split(), *faulty.split()), queryable)
    assert pages == [
        Page("A", "https://a.example"),
        Page("c.example", "http://c.example"),
        Page("F", "https://f.example:8443/x", polled=False),
    ]
    assert len(warnings) == 9
    assert "hunter2" not in str(warnings)


def test_five_are_polled_and_twenty_more_can_be_asked_about():
    pages, warnings = listed(*(tuple(f"https://{kind}{n}.example" for n in range(22)) for kind in "pq"))
    assert [page.polled for page in pages] == [True] * 5 + [False] * 20
    assert warnings[-1] == "Entry 22 of statusQueryablePages is dropped: the limit is 20 pages."


@given(st.lists(awkward | awkward.map("https://{}".format), max_size=4))
def test_any_entry_is_kept_or_warned_of(entries):
    pages, warnings = listed(tuple(entries), ())
    assert len(pages) + len(warnings) == len(entries)
    assert all(page in named(pages, page.name) for page in pages)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (" GITHUB ", "GitHub"),
        ("Open AI", "OpenAI"),
        ("Chat GPT", "OpenAI"),
        ("Anthropic's API and GitHub", "Claude GitHub"),
        ("claude.ai and git-hub", "Claude GitHub"),
        ("https://www.githubstatus.com/", "GitHub"),
        ("Cloudflare", "www.cloudflarestatus.com"),
        ("status.gitlab.com", ""),
    ],
)
def test_the_names_that_people_use(text, names):
    pages, _ = listed(polled_pages.default, ("https://www.cloudflarestatus.com",))
    assert [page.name for page in named(pages, text)] == names.split()


@given(awkward, awkward, awkward)
def test_a_pages_words_make_one_line_whose_only_link_is_ours(id, title, update):
    one = Incident(id, inert(title, 140), "investigating", "major", inert(update, 300))
    line = messages.template(PAGE, News(Event.OPENED, one), 0)
    words, _, link = line.rpartition(" ")
    assert len(line.encode()) <= messages.LINE
    assert re.fullmatch(r"https://status\.hub\.example(/incidents/[\w-]+)?", link)
    assert not re.search(r"[\x00-\x1f]|://|www\.\w|\w\.com", words)


@pytest.mark.parametrize(
    ("status", "answer", "kept"),
    [
        ("investigating", "Hub is investigating a major delay of 20 minutes in webhook delivery.", True),
        ("investigating", "Hub's webhook delivery is delayed by 2 minutes.", False),
        ("investigating", "Hub has a critical problem with webhook delivery.", False),
        ("investigating", "Hub is investigating a problem with logins.", False),
        ("investigating", "Hub's webhook delivery problem is resolved.", False),
        ("investigating", "Hub's webhook delivery is delayed: https://evil.example", False),
        ("investigating", "Hub's webhook delivery is delayed, see evil.example", False),
        ("investigating", "Hub's webhook delivery is delayed. " * 20, False),
        ("investigating", "", False),
        ("resolved", "Hub has resolved the delays in webhook delivery.", True),
        ("resolved", "Hub's webhook delivery isn't fixed.", False),
        ("resolved", "Hub's webhook delivery is delayed.", False),
    ],
)
def test_a_rewrite_must_hold_the_facts(status, answer, kept):
    one = Incident("i1", "Delays in webhook delivery", status, "major", "Up to 20 minutes.")
    line = messages.rewritten(PAGE, News(Event.RESOLVED if one.over else Event.OPENED, one), answer)
    assert line == (f"[Hub] {answer} {PAGE.url}/incidents/i1" if kept else None)
