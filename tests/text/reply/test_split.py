import regex
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.host.piece import Piece
from chinwag.text.reply.sanitise import plain
from chinwag.text.reply.split import Layout, page

GRAPHEMES = ["a", "bc", " ", "é", "e\u0301", "漢", "👩‍👩‍👧‍👦", "🇩🇪", "👍🏽", "!", ".", "\u200b", "क्षि"]
lines = st.lists(st.sampled_from(GRAPHEMES), min_size=1, max_size=150).map("".join).filter(str.strip)
POINTER = regex.compile(r" \((\d+) more\)$")


def pages(text, size, most, prefixes=(), lead=""):
    rest, layout = [Piece(line) for line in text], Layout(size, most, prefixes, lambda left: f" ({left} more)")
    while rest:
        pieces, rest = page(rest, layout, lead)
        assert bool(POINTER.search(pieces[-1].text)) == bool(rest)
        yield pieces


def graphemes(text):
    return [grapheme for grapheme in regex.findall(r"\X", text) if grapheme != " "]


@given(st.lists(lines, min_size=1, max_size=6), st.integers(60, 200), st.integers(1, 4))
def test_pages_fit_and_lose_nothing_and_cut_no_grapheme(text, size, most):
    seen = []
    for pieces in pages(text, size, most, (".", "!"), "nick: "):
        assert len(pieces) <= most
        assert pieces[0].text.startswith("nick: ")
        for piece in pieces:
            assert len(piece.text.encode()) <= size
            assert not piece.text.lstrip("\u200b").startswith((".", "!"))
            seen += graphemes(POINTER.sub("", piece.text.removeprefix("nick: ")))
    assert seen == [grapheme for line in text for grapheme in graphemes(line)]


@given(lines.map(str.strip), st.integers(60, 200))
def test_continued_pieces_join_up_exactly(line, size):
    (pieces,) = pages([line], size, 1000)
    assert "".join(piece.text for piece in pieces) == line
    assert [piece.continues for piece in pieces] == [False] + [True] * (len(pieces) - 1)


def test_a_link_that_fits_a_line_is_not_cut():
    link = "https://a.example/" + "x" * 60
    assert [piece.text for piece in next(pages([f"Read this page: {link} now"], 85, 3))] == [
        "Read this page: ",
        f"{link} now",
    ]


def test_a_grapheme_longer_than_a_line_is_cut_rather_than_lost():
    heap = "e" + "\u0301" * 300
    assert "".join(piece.text for piece in next(pages([heap], 100, 100))) == heap


def test_the_pointer_counts_the_lines_left():
    assert next(pages(list("abcde"), 100, 2))[-1].text == "b (3 more)"


@given(st.text(st.characters() | st.sampled_from("\r\n\0\x01\x03\x1b\x85\u2028\u202e\ud800")))
def test_plain_text_holds_no_control_but_tab_and_line_feed(text):
    assert not regex.search(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202e]", regex.sub("[\t\n]", "", plain(text)))
