"""From the name after `local/` to a GGUF file on this disk.

A name is a path (a GGUF file or a folder of safetensors), a hub repository, or a file in one.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from chinwag.core.errors import ChinwagError

T = TypeVar("T")

HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>.+\.gguf))?", re.IGNORECASE)
PREFERRED_QUANTISATIONS = ("q4_k_m", "q8_0")


def on_disk(name: str) -> Path | None:
    """Return the file of weights if it needs neither a download nor a conversion, and otherwise None."""
    return next((file for file in (Path(name).expanduser(), _cached(name)) if file.is_file()), None)


def fetch(name: str, started: Callable[[], None]) -> Path:
    """Gets the weights, with progress bars on standard error. Calls `started` if that takes long."""
    found = on_disk(name)
    if found:
        return found
    from filelock import FileLock

    target = _cached(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    source = Path(name).expanduser()
    download: Callable[[], Path] = (lambda: source) if (source / "config.json").is_file() else _find_on_hub(name)
    started()
    with FileLock(target.with_suffix(".lock")):
        if not target.is_file():
            _install(download(), target)
    return target


def _cached(name: str) -> Path:
    label = re.sub(r"[^\w-]+", "-", Path(name).name)
    return user_cache_path("chinwag") / f"{label}-{hashlib.sha256(name.encode()).hexdigest()[:8]}.gguf"


def _find_on_hub(name: str) -> Callable[[], Path]:
    """Checks that the hub has a model that we can run, and returns its download."""
    from huggingface_hub import hf_hub_download, model_info

    from chinwag.llm.local.convert import NEEDED, check

    match = HUB_NAME.fullmatch(name)
    if not match:
        raise ChinwagError(f"'{name}' is neither a model on this disk nor a hub name like OWNER/REPOSITORY.")
    repository = match["repository"]
    files = [file.rfilename for file in model_info(repository).siblings or []]
    file = match["file"] or _best_gguf(files)
    if file:
        if file not in files:
            raise ChinwagError(f"The repository {repository} has no file {file}.")
        return lambda: Path(hf_hub_download(repository, file))

    config = Path(hf_hub_download(repository, "config.json"))
    check(json.loads(config.read_bytes()))

    def download() -> Path:
        for file in filter(NEEDED.fullmatch, files):
            hf_hub_download(repository, file)
        return config.parent

    return download


def _best_gguf(files: list[str]) -> str | None:
    whole = [file for file in files if file.endswith(".gguf") and not re.search(r"mmproj|-of-\d", file)]
    preferred = (file for kind in PREFERRED_QUANTISATIONS for file in whole if kind in file.lower())
    return next(preferred, whole[0] if whole else None)


def _install(source: Path, target: Path) -> None:
    from chinwag.llm.local.convert import convert

    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    if source.is_file():
        partial.symlink_to(source)
    else:
        convert(source, partial, _progress)
    partial.replace(target)


def _progress(steps: Sequence[T]) -> Iterable[T]:
    from huggingface_hub.utils.tqdm import tqdm

    return tqdm(steps, desc="Converting", unit=" tensors", mininterval=0.5)  # type: ignore[no-untyped-call]
