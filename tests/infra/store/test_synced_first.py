"""What the bot confirms is on the disk first."""

import os
from pathlib import Path

from chinwag.core import files
from chinwag.core.line import Line, Person, Place, Room


def record_syncs(monkeypatch):
    """Returns a list that gets the path of each file or folder as it is synced."""
    synced, fsync = [], os.fsync

    def recording(descriptor):
        fsync(descriptor)
        synced.append(Path(f"/proc/self/fd/{descriptor}").readlink())

    monkeypatch.setattr(os, "fsync", recording)
    return synced


async def test_sqlite_syncs_each_commit(bench):
    level = await bench.engine.services.database.run(lambda db: db.exec_driver_sql("PRAGMA synchronous").scalar())
    assert level == 2  # FULL


def test_a_replaced_file_is_synced_and_then_its_folder(tmp_path, monkeypatch):
    synced = record_syncs(monkeypatch)
    files.rewrite(tmp_path / "choices", b"new")
    assert synced == [tmp_path / ".choices.part", tmp_path]


async def test_a_page_and_its_deletion_are_synced(bench, monkeypatch):
    folder, synced = bench.engine.services.site.folder, record_syncs(monkeypatch)
    line = Line(Place("net", "#chan"), Person("ann", account="ann"), "", Room("chinwag"))
    await folder.add(line, {"export_a.json": b"{}"})
    assert synced[-2:] == [folder.path / ".export_a.json.part", folder.path]
    assert folder.path.parent in synced
    synced.clear()
    await folder.withdraw_exports("net", "$ann")
    assert synced == [folder.path]


async def test_postgresql_syncs_each_commit_whatever_the_server_is_set_to(bench, cluster):
    await bench.start(databaseUrl=f"{cluster.emptied()}?options=-csynchronous_commit%3Doff")
    level = await bench.engine.services.database.run(lambda db: db.exec_driver_sql("SHOW synchronous_commit").scalar())
    assert level == "on"
