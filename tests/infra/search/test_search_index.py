import random

import numpy as np
import pytest

from chinwag.infra.search import index as index_module
from chinwag.infra.search.embedder import DIMENSIONS, MOST_TOKENS, Embedder
from chinwag.infra.search.index import Index


@pytest.fixture(scope="module")
async def embedder():
    return await Embedder.load()


def indexed(*texts, embedder=None):
    index = Index()
    for number, text in enumerate(texts):
        index.add(number, text, embedder and embedder.embed_passage(text))
    return index


def found(index, query, vector=None):
    return [hit.id for hit in index.search(query, vector, 5)]


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("what does os.path.join do?", "Call os.path.join(a, b) to make a longer name.", "Join the path of an OS."),
        ("--no-cache", "With --no-cache, every layer is built afresh.", "No cache is kept."),
        ("what does -O do?", "With -O, assertions are left out.", "With -o, name a file."),
        ("MAX_WORKERS", "The pool starts max_workers threads at most.", "Max has workers."),
        ("max_workers", "The pool starts max_workers threads at most.", "Max has workers."),
        ("path.join", "Call os.path.join(a, b) to make a longer name.", "Join the path."),
        ("connecting", "The connection is made at once.", "Nothing here."),
        ("数据库", "我们的数据库坏了", "你好"),
    ],
)
def test_identifiers_and_inflected_words_match(query, wanted, other):
    assert found(indexed(other, wanted), query)[0] == 1


def test_a_detail_far_into_a_passage_is_found_by_meaning(embedder):
    filler = "The committee meets each quarter to review the budget. " * 30
    index = indexed(filler, filler + "My puppy chewed up the sofa and two armchairs. " * 8, embedder=embedder)
    best, other = index.search("dog ruins furniture", embedder.embed(["dog ruins furniture"])[0], 2)
    assert (best.id, best.words) == (1, 0) and best.cosine > other.cosine + 0.2
    assert all(len(window) + 2 <= MOST_TOKENS for window in embedder.windows(filler))


@pytest.mark.parametrize("by_meaning", [True, False])
def test_nothing_fits_a_question_on_another_subject(embedder, by_meaning):
    index = indexed("The server listens on port 8080.", "Backups are made each night.", embedder=embedder)

    def fits(query):
        vector = embedder.embed([query])[0] if by_meaning else None
        return [hit.id for hit in index.search(query, vector, 5) if hit.fits]

    assert fits("which port does the server listen on?") == [0]
    assert fits("who made the best pizza in Naples?") == []


def test_a_text_is_found_by_words_while_its_vector_is_missing_or_damaged(embedder):
    index = indexed("Backups are made each night.", embedder=embedder)
    for vector in (None, b"short", bytes(DIMENSIONS)):
        index.add(1, "The kettle is broken.", vector)
        best = index.search("kettle", embedder.embed(["kettle"])[0], 5)[0]
        assert (best.id, best.cosine, best.fits) == (1, None, True)


@pytest.mark.parametrize("text", ["", "the", "\ud800\x00", "a." * 50_000, "-" * 50_000, "a_" * 50_000], ids=len)
def test_odd_text_can_be_added_and_asked(embedder, text):
    assert found(Index(), text) == []
    assert found(indexed(text, embedder=embedder), text, embedder.embed([text])[0]) == [0]


def random_vector(numbers, windows):
    return numbers.integers(-127, 128, DIMENSIONS * windows, np.int8).tobytes()


def test_after_any_changes_an_index_answers_like_a_new_one():
    chance, numbers = random.Random(1), np.random.default_rng(1)
    vocabulary = [f"w{number}" for number in range(30)]
    index, texts = Index(), {}
    for _ in range(400):
        id = chance.randrange(12)
        texts.pop(id, None)
        if chance.random() < 0.5:
            index.remove(id)
        else:
            texts[id] = " ".join(chance.choices(vocabulary, k=8)), random_vector(numbers, chance.randrange(3))
            index.add(id, *texts[id])
        new = Index()
        for id, (text, vector) in texts.items():
            new.add(id, text, vector)
        question = " ".join(chance.sample(vocabulary, 3)), random_vector(numbers, chance.randrange(2)), 12
        assert index.search(*question) == new.search(*question)
        assert len(index) == len(texts)


def test_the_shortlist_keeps_the_closest_text(monkeypatch):
    monkeypatch.setattr(index_module, "SHORTLIST", 5)
    numbers, index = np.random.default_rng(2), Index()
    vectors = [random_vector(numbers, 2) for _ in range(300)]
    for id, vector in enumerate(vectors):
        index.add(id, "", vector)
    for id in range(0, 300, 17):
        (hit,) = index.search("", vectors[id][DIMENSIONS:], 1)
        assert (hit.id, hit.cosine) == (id, pytest.approx(1))


def direction(*weights):
    return np.array([*weights, *[0] * (DIMENSIONS - len(weights))], np.int8).tobytes()


def test_of_two_equally_close_texts_the_one_on_the_best_texts_subject_comes_first():
    index = Index()
    index.add("elsewhere", "", direction(50, 0, 100))
    index.add("same subject", "", direction(50, 100, 0))
    for id in range(3):
        index.add(id, "", direction(100, 60, 0))
    assert found(index, "", direction(100))[3:] == ["same subject", "elsewhere"]


def test_a_weak_match_fits_among_few_texts_but_not_among_thousands():
    index = Index()
    index.add("weak", "", direction(53, 85))
    assert index.search("", direction(100), 1)[0].fits
    for id in range(2000):
        index.add(id, "", direction(0, 0, 100))
    assert not index.search("", direction(100), 1)[0].fits
