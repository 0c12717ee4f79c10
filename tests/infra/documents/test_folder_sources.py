import os

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents import limits
from chinwag.infra.documents.records import Passage


async def test_only_what_changed_is_parsed_again(read, write, tmp_path):
    write(tmp_path, {"a.md": "# A\nOne.", "sub/b.txt": "Two.", "c.py": "pass", "requirements.txt": "numpy"})
    first = await read(tmp_path)
    assert first.documents["a.md"].passages == (Passage("A", "One."),) and not first.skipped
    write(tmp_path, {"sub/b.txt": "Three."})
    second = await read(tmp_path, first.digests)
    found = {name: document.passages for name, document in second.documents.items()}
    assert found == {"a.md": None, "sub/b.txt": (Passage("", "Three."),)}


async def test_hidden_files_and_links_out_are_not_read(read, write, tmp_path):
    write(tmp_path, {"out/a.md": "private", "docs/.b.md": "private", "docs/.git/c.md": "private", "docs/d.md": "Hi."})
    links = {"file.md": "../out/a.md", "folder": "../out", "hidden.md": ".b.md", "same.md": "d.md", "loop": "."}
    for name, target in links.items():
        (tmp_path / "docs" / name).symlink_to(target)
    found = await read(tmp_path / "docs")
    assert set(found.documents) == {"d.md", "same.md"}
    assert set(found.skipped) == {"file.md", "folder", "hidden.md"}


async def test_a_bad_file_is_reported_and_the_rest_is_read(read, write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    write(tmp_path, {"big.md": "x" * 101, "broken.pdf": "no", "empty.md": "", "z.md": "Hi."})
    os.mkfifo(tmp_path / "pipe.txt")
    found = await read(tmp_path)
    assert list(found.documents) == ["z.md"]
    for name, reason in {
        "big.md": "larger",
        "broken.pdf": "damaged",
        "empty.md": "no text",
        "pipe.txt": "regular",
    }.items():
        assert reason in found.skipped[name].reason


async def test_a_document_that_takes_too_long_does_not_stop_the_rest(read, write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARSER_CPU_SECONDS", 0.3)
    found = await read(write(tmp_path, {"a.rst": "- *a* b\n\n" * 500_000, "b.txt": "Hi."}))
    assert "too much time" in found.skipped["a.rst"].reason and list(found.documents) == ["b.txt"]


async def test_a_folder_that_is_missing_or_too_large_is_an_error(read, write, tmp_path, monkeypatch):
    with pytest.raises(ChinwagError, match="no such folder") as raised:
        await read(tmp_path / "gone")
    assert str(tmp_path) not in str(raised.value)
    with pytest.raises(ChinwagError, match="A source is"):
        await read("")
    monkeypatch.setattr(limits, "DOCUMENTS", 1)
    with pytest.raises(ChinwagError, match="more than 1 documents"):
        await read(write(tmp_path, {"a.md": "A", "b.md": "B"}))
