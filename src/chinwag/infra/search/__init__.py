"""The one search engine: by words (BM25) and by meaning (an embedding model).

`services.embeddings` (`embeddings.py`) is the model that all features share. Its methods return None while it is
turned off or can't be had, and a search then goes by words alone.

    vector = await services.embeddings.of_passage(text)    # Store it beside the text. It gives way to questions.
    index = Index()                                        # `index.py`, in memory. Ids are any hashable values.
    index.add(7, text, vector)                             # Adding an id again replaces it. `remove(7)` drops it.
    asked = await services.embeddings.of_question(query)
    hits = await asyncio.to_thread(index.search, query, asked, 5)

A `Hit` has the `id`, the combined `score` that ranks it, and two measures that compare across searches: `cosine` and
`words`. If no hit `fits`, nothing in the index bears on the question.

Recall has a smaller index of its own, for millions of short lines, and shares the model, `words.py` and `vectors.py`.

`Index` blocks and is safe in any thread, so call it through `asyncio.to_thread` unless it is small. It imports numpy,
so import `index.py` only once there is something to search. A program without a bot loads the model itself, with
`await Embedder.load()` (`embedder.py`), and calls `embed_passage(text)` and `embed([query])[0]`.
"""
