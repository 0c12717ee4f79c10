"""The embedding model, which turns text into vectors that stand for its meaning."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np

from chinwag.core.errors import ChinwagError

REPOSITORY, FILES = "Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json")
DIMENSIONS = 384
MOST_TOKENS = 128
# A passage is embedded in at most this many windows. The rest of it is found by words alone.
MOST_WINDOWS = 16
DOWNLOAD_SECONDS = 300
_MOST_CHARACTERS = 20_000
# The tokens [CLS] and [SEP], between which the model expects a text.
_START, _END = 101, 102


class Embedder:
    """Runs the model on the calling thread, on one core. A vector has a signed byte for each dimension."""

    @classmethod
    async def load(cls) -> "Embedder":
        """Download the model if need be, and load it. Raises `ChinwagError` if it can't be had."""
        try:
            return await asyncio.to_thread(cls, *await asyncio.wait_for(_fetch(), DOWNLOAD_SECONDS))
        except Exception as error:  # The runtime and the tokenizer raise no narrower class for a damaged file.
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise ChinwagError(f"Searching by words only: can't load {REPOSITORY} ({cause}).") from error

    def __init__(self, weights: str, vocabulary: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(vocabulary)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a vector for each short text, such as a line or a question, from its first tokens."""
        # One at a time: the model quantises a batch as a whole, so a line's vector would depend on its company.
        return [self.embed_window(self._tokens(text)[: MOST_TOKENS - 2]) for text in texts]

    def embed_passage(self, text: str) -> bytes:
        """Return the vectors of all the passage's windows, joined."""
        return b"".join(map(self.embed_window, self.windows(text)))

    def windows(self, text: str) -> list[list[int]]:
        """Split a passage into runs of tokens, of equal length, that each fit the model."""
        room = MOST_TOKENS - 2
        tokens = self._tokens(text)[: room * MOST_WINDOWS]
        count = max(1, ceil(len(tokens) / room))
        return [tokens[len(tokens) * n // count : len(tokens) * (n + 1) // count] for n in range(count)]

    def _tokens(self, text: str) -> list[int]:
        # The tokenizer refuses lone surrogates.
        encodable = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
        return list(self._tokenizer.encode(encodable, add_special_tokens=False).ids)

    def embed_window(self, tokens: list[int]) -> bytes:
        """Return the vector of one window."""
        ids = np.array([[_START, *tokens, _END]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


async def _fetch() -> list[str]:
    script = Path(__file__).with_name("fetch_model.py")
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", script, REPOSITORY, *FILES, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    try:
        paths, complaints = await child.communicate()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode:
        raise ChinwagError(complaints.decode(errors="replace").strip().rpartition("\n")[2])
    return paths.decode().splitlines()
