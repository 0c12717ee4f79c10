"""The embedding model, which turns a line into a vector for its meaning."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np

from chinwag.core.errors import ChinwagError

REPOSITORY, FILES = "Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json")
DIMENSIONS = 384
MOST_TOKENS = 128
DOWNLOAD_SECONDS = 300


class Embedder:
    @classmethod
    async def load(cls) -> "Embedder":
        """Raises `ChinwagError` if the model can't be had."""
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
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """A signed byte for each dimension. It blocks."""
        # One at a time: the model quantises a batch as a whole, so a line's vector would depend on its company.
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> bytes:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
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
