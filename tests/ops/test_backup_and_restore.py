import asyncio
import json
import os
import random
import shutil
import sqlite3
import sys
from contextlib import AsyncExitStack, closing
from functools import partial
from pathlib import Path
from subprocess import PIPE
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from old_databases import database_at

from chinwag.app import home_locks
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.instruct import instruct
from chinwag.features.privacy.command import privacy
from chinwag.hosts.console import Console
from chinwag.infra.store import schema
from chinwag.ops.backups import places, restoring, taking
from chinwag.ops.backups.archive import unpack
from chinwag.ops.cli import main
from chinwag.testing.bot import FREE_PORT, BotProcess
from chinwag.testing.stage import BOT, Channel, Stage, environment

MANIFEST = "chinwag-backup/manifest.json"
LINE = Line(Place("net", "#chan"), Person("alice", "", "alice"), "", Room("chinwag"))


async def chinwag(*arguments):
    command = [sys.executable, "-m", "chinwag", *map(str, arguments)]
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE, env=environment())
    out, errors = await process.communicate()
    assert b"Traceback" not in errors
    return process.returncode, (errors + out).decode()


async def test_a_running_bot_comes_back_whole_in_another_home(tmp_path):
    old, new, file = tmp_path / "old", tmp_path / "new é", tmp_path / "bot.zip"
    async with Stage.open(old, {"httpListen": FREE_PORT}) as stage, AsyncExitStack() as stack:
        await stage.owner.join("#stage")
        channel = Channel(stage, "#stage", stack)
        await channel.set(assistantSystemPrompt="Sé breve")  # Limnoria would save these two only within the hour.
        await stage.command("admin ignore add *!*@pest.example")
        await stage.command("admin capability add owner llm.verse.gm")
        await channel.say("boss", "@tz UTC")
        await channel.say("boss", "@remind in 2 hours tea")
        stage.model.will_say("A long answer. " * 300)
        page = (await channel.say("boss", "chinwag: go on"))[0].rpartition("/")[2]

        status, said = await chinwag("backup", file, "--home", old)
        assert (status, "Warning" in said, "1 published file" in said) == (0, False, True)
        assert file.stat().st_mode & 0o777 == 0o600
        status, said = await chinwag("restore", file, "--home", old)
        assert (status, "A bot is running" in said) == (1, True)
        await stage.bot.stop()
        await stage.server.until(lambda: not stage.server.network.member(BOT))
        shutil.rmtree(old)

        assert (await chinwag("restore", file, "--home", new))[0] == 0
        async with BotProcess.run(new, [], environment()) as bot:
            await bot.unless_it_ends(stage.server.until_joined(BOT, "#stage"))
            assert "tea" in (await channel.say("boss", "@remind list"))[0]
            assert "pest.example" in await stage.command("admin ignore list")
            assert "llm.verse.gm" in await stage.command("user capabilities owner")
            await channel.say("boss", "chinwag: again")
            assert "Sé breve" in stage.model.requests[-1].system
            assert "go on" in stage.model.requests[-1].text
            assert "A long answer." in (published := new / "data/web/llm" / page).read_text()
            await channel.say("boss", "@privacy erase")
            await channel.say("boss", "@privacy erase confirm")
            assert not published.exists()
            assert "ERROR" not in bot.output
        assert str(old) not in (new / "chinwag.conf").read_text()
        assert not old.exists()


def settings(**values):
    return Console(Home(Path(os.devnull)), [(f"plugins.LLM.{name}", str(value)) for name, value in values.items()])


def files(root):
    wanted = (file for file in root.rglob("*") if file.is_file() and file.name != "lock")
    return {str(file.relative_to(root)): file.read_bytes() for file in wanted}


def column(file, query):
    with closing(sqlite3.connect(file)) as db:
        return [row[0] for row in db.execute(query)]


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


@pytest.fixture
async def file(bench, elsewhere):
    """A backup of the bench, with an instruction and a page."""
    bench.home.prepare()
    await bench.ask("be brief", command=instruct)
    await bench.engine.services.site.folder.add(LINE, {"page_1.html": b"one", "export_1.json": b"{}"})
    await back_up(bench.home, elsewhere / "bot.zip")
    return elsewhere / "bot.zip"


async def back_up(home, file, **values):
    return await asyncio.to_thread(taking.take, home, settings(**values), file, print)


async def restore(home, file, **values):
    return await asyncio.to_thread(restoring.restore, home, settings(**values), file, print)


def rewritten(file, change):
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(manifest := json.loads(members[MANIFEST]), members)
    with ZipFile(file, "w") as archive:
        for name, data in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, data)


async def test_what_was_there_is_set_aside_and_a_later_no_still_holds(bench, file, elsewhere):
    await bench.ask("optout", "carol", privacy)
    await back_up(bench.home, file)
    await bench.ask("optin", "carol", privacy)
    await bench.ask("optout", "bob", privacy)
    await bench.ask("be long", command=instruct)
    bench.engine.services.consent.channels.switch(Line(Place("net", "#no"), LINE.person, "", LINE.room), on=False)
    await bench.engine.services.site.folder.add(LINE, {"page_2.html": b"two"})
    with pytest.raises(ChinwagError, match="Another program has"):
        await restore(bench.home, file)
    await bench.stop()
    (bench.home.root / "plugins" / "mine.py").write_text("later")
    before = files(bench.home.root)

    aside = (await restore(bench.home, file)).aside
    assert files(aside) == before
    assert sorted(files(bench.home.data / "web")) == ["llm/page_1.html"]
    await bench.start()
    assert await bench.ask("", command=instruct) == "Your instruction: be brief"
    assert await bench.ask(nick="carol") == "OK."
    with pytest.raises(ChinwagError, match="opted out"):
        await bench.ask(nick="bob")
    with pytest.raises(ChinwagError, match="AI is off"):
        await bench.ask(channel="#no")


async def test_an_opt_out_outlasts_a_ruined_database(bench, file):
    await bench.ask("optout", "bob", privacy)
    await bench.stop()
    (bench.home.data / "chinwag.db").write_text("ruined " * 999)
    with pytest.raises(ChinwagError, match="not a database"):
        await back_up(bench.home, file)
    assert [path.name for path in file.parent.iterdir()] == [file.name]
    await restore(bench.home, file)
    await bench.start()
    with pytest.raises(ChinwagError, match="opted out"):
        await bench.ask(nick="bob")


def newer_database(_manifest, members):
    name = "chinwag-backup/database.sqlite"
    members[name] = members[name].replace(schema.REVISION.encode(), b"9999")


def with_database(statement):
    def change(_manifest, members):
        name = "chinwag-backup/database.sqlite"
        with closing(sqlite3.connect(":memory:")) as db:
            # SQLite can't hold a database in memory whose header asks for a write-ahead log.
            db.deserialize(members[name][:18] + b"\1\1" + members[name][20:])
            db.executescript(statement)
            members[name] = db.serialize()

    return change


def stray(name):
    def add(manifest, members):
        manifest["modes"][name], members[f"chinwag-backup/{name}"] = 0o600, b"x"

    return add


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-30]), "damaged or incomplete"),
        (lambda file: file.write_text("notes"), "not a backup"),
        (lambda file: rewritten(file, lambda manifest, _: manifest.update(format=2, version="9.1")), r"newer.*9\.1"),
        (lambda file: rewritten(file, lambda manifest, _: manifest.update(revision="9999")), "newer version"),
        (lambda file: rewritten(file, lambda manifest, _: manifest.update(revision="0013")), "first release"),
        (lambda file: rewritten(file, newer_database), "newer version"),
        (lambda file: rewritten(file, lambda _, members: members.pop("chinwag-backup/pages/page_1.html")), "damaged"),
        (lambda file: rewritten(file, stray("home/data/../../../out")), "no part of a home"),
    ],
)
async def test_a_bad_backup_is_refused_and_changes_nothing(bench, file, spoil, cause):
    await bench.stop()
    spoil(file)
    before = files(bench.home.root)
    with pytest.raises(ChinwagError, match=cause):
        await restore(bench.home, file)
    assert files(bench.home.root) == before


async def test_a_crafted_backup_is_refused_and_changes_nothing(bench, file):
    await bench.stop()
    whole, before = file.read_bytes(), files(bench.home.root)
    for change, cause in [
        (stray("/etc/passwd"), "no part of a home"),
        (stray("home/data/chinwag.db-wal"), "no part of a home"),
        (stray("home/data/" + "a/" * 1500 + "b"), "no part of a home"),
        (stray("home/conf/users.conf/x"), "both a file and a folder"),
        (lambda manifest, _: manifest.update(made=1e300), "damaged"),
        (lambda manifest, _: manifest["modes"].update({"database.sqlite": float("inf")}), "damaged"),
        (lambda manifest, _: manifest.update(home="\0"), "damaged"),
        (lambda _, members: members.update({"chinwag-backup/database.sqlite": b""}), "database is empty"),
        (with_database("UPDATE published_files SET name = '../../../' || name"), "no page's name"),
        (with_database("DELETE FROM alembic_version"), "belongs to another program"),
        (with_database("UPDATE alembic_version SET version_num = '0000x'"), "belongs to another program"),
        (with_database("DROP TABLE usage"), "lacks tables: usage"),
    ]:
        file.write_bytes(whole)
        rewritten(file, change)
        with pytest.raises(ChinwagError, match=cause):
            await restore(bench.home, file)
        assert files(bench.home.root) == before


async def test_a_second_home_learns_of_each_no_since_the_backup_from_the_first(bench, file, elsewhere):
    await bench.ask("optout", "bob", privacy)
    bench.engine.services.consent.channels.switch(Line(Place("net", "#no"), LINE.person, "", LINE.room), on=False)
    await bench.ask()
    first, bench.home = bench.home, Home(elsewhere / "second")
    assert (await restore(bench.home, file)).consulted == [first.root]
    await bench.start()
    with pytest.raises(ChinwagError, match="opted out"):
        await bench.ask(nick="bob")
    with pytest.raises(ChinwagError, match="AI is off"):
        await bench.ask(channel="#no")


async def test_on_another_machine_it_says_how_to_bring_later_opt_outs_and_that_works(bench, file, elsewhere):
    await bench.ask("optout", "bob", privacy)
    await bench.stop()
    rewritten(file, lambda manifest, _: manifest.update(home=str(elsewhere / "gone")))
    first, bench.home = bench.home, Home(elsewhere / "second")
    done = await asyncio.to_thread(CliRunner().invoke, main, ["restore", str(file), "--home", str(bench.home.root)])
    assert f"copy that into {bench.home.data} and restore again" in done.output
    shutil.copy(first.data / "opt-outs.json", bench.home.data)
    await restore(bench.home, file)
    await bench.start()
    with pytest.raises(ChinwagError, match="opted out"):
        await bench.ask(nick="bob")


async def test_a_backup_whose_list_of_opt_outs_is_damaged_goes_by_its_database(bench, file):
    await bench.ask("optout", "bob", privacy)
    await bench.stop()
    (bench.home.data / "opt-outs.json").write_text("[{")
    await back_up(bench.home, file)
    with pytest.raises(ChinwagError, match="Mend it, or move it away"):
        await restore(bench.home, file)
    shutil.rmtree(bench.home.data)
    await restore(bench.home, file)
    await bench.start()
    with pytest.raises(ChinwagError, match="opted out"):
        await bench.ask(nick="bob")


async def test_a_locked_database_is_not_taken_for_a_ruined_one(bench, file, monkeypatch):
    await bench.stop()
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0))
    with closing(sqlite3.connect(bench.home.data / "chinwag.db")) as other:
        other.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(ChinwagError, match="Another program has"):
            await restore(bench.home, file)


async def test_root_leaves_nothing_that_the_bots_user_cannot_open(bench, file, monkeypatch):
    await bench.stop()
    if os.geteuid() == 0:
        os.chown(bench.home.root, 12345, -1)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    await back_up(bench.home, file)
    assert (bench.home.backups / "lock").stat().st_uid == bench.home.root.stat().st_uid
    with pytest.raises(ChinwagError, match="Restore as that user"):
        await restore(bench.home, file)


async def test_a_name_that_no_archive_can_hold_is_named(bench, file):
    (bench.home.data / os.fsdecode(b"caf\xe9")).touch()
    with pytest.raises(ChinwagError, match=r"caf.*not UTF-8"):
        await back_up(bench.home, file)


@pytest.mark.databases("postgresql")
async def test_a_later_switch_is_read_from_the_postgresql_that_is_left(bench, database_url, elsewhere):
    bench.home.config.write_text(f"supybot.plugins.LLM.databaseUrl: {database_url}\n")
    await back_up(bench.home, file := elsewhere / "bot.zip", databaseUrl=database_url)
    bench.engine.services.consent.channels.switch(Line(Place("net", "#no"), LINE.person, "", LINE.room), on=False)
    await bench.stop()
    await restore(bench.home, file)
    await bench.start(databaseUrl="")
    with pytest.raises(ChinwagError, match="AI is off"):
        await bench.ask(channel="#no")


async def test_one_wrong_byte_is_refused_or_harmless(file, elsewhere):
    def unpacked(data):
        file.write_bytes(data)
        shutil.rmtree(elsewhere / "out", ignore_errors=True)
        (elsewhere / "out").mkdir()
        return unpack(file, elsewhere / "out"), files(elsewhere / "out")

    whole, chance, refused = file.read_bytes(), random.Random(1), 0
    sound = unpacked(whole)
    for at in (*chance.sample(range(len(whole)), 60), *chance.sample(range(len(whole) - 900, len(whole)), 140)):
        try:
            assert unpacked(whole[:at] + bytes([whole[at] ^ chance.randrange(1, 256)]) + whole[at + 1 :]) == sound
        except ChinwagError:
            refused += 1
    assert refused > 60


@pytest.mark.parametrize("moves", [0, 4, 12])
async def test_a_restore_that_fails_half_way_puts_everything_back(bench, file, monkeypatch, moves):
    await bench.ask("optout", "bob", privacy)
    await bench.stop()
    before, move, left = files(bench.home.root), shutil.move, iter(range(moves, -99, -1))

    def failing(source, target):
        if not next(left):
            with pytest.raises(ChinwagError, match="has not finished"):
                home_locks.require_whole(bench.home)
            raise OSError("no space")
        move(source, target)

    monkeypatch.setattr(shutil, "move", failing)
    with pytest.raises(OSError, match="no space"):
        await restore(bench.home, file)
    assert files(bench.home.root) == before


async def test_a_second_home_leaves_the_firsts_outside_data_alone(bench, elsewhere):
    outside = {"databasePath": elsewhere / "far" / "bot.db", "httpRoot": elsewhere / "far" / "www"}
    (bench.home.data / "has-database").unlink()
    await bench.start(**outside)
    await bench.engine.services.site.folder.add(LINE, {"page_1.html": b"one"})
    await back_up(bench.home, file := elsewhere / "bot.zip", **outside)
    await bench.engine.services.site.folder.add(LINE, {"page_2.html": b"two"})
    await bench.stop()
    (elsewhere / "far" / "www" / "index.html").write_text("the operator's")
    before, second = files(elsewhere / "far"), Home(elsewhere / "second")

    assert (await restore(second, file)).aside is None
    assert files(elsewhere / "far") == before
    assert column(second.data / "chinwag.db", "SELECT folder FROM published_files") == [str(second.data / "web/llm")]
    assert (second.data / "web/llm/page_1.html").read_text() == "one"

    aside = (await restore(bench.home, file, **outside)).aside
    assert sorted(files(elsewhere / "far")) == ["bot.db", "www/index.html", "www/page_1.html"]
    assert files(aside / "outside") == {
        "bot.db": before["bot.db"],
        "pages/page_1.html": b"one",
        "pages/page_2.html": b"two",
    }
    assert f"LLM.httpRoot: {outside['httpRoot']}\n" in bench.home.config.read_text()


def test_only_paths_into_the_old_home_are_changed(tmp_path):
    given = (
        "a: /h/bot/plugins, /h/bot2/data /x/h/bot/data /h/bot/database\nsupybot.plugins.LLM.httpRoot: /w\\\nww\nb: 1\n"
    )
    assert places.resettle(given.encode(), "/h/bot", tmp_path, settings()).decode().splitlines()[:3] == [
        f"a: {tmp_path}/plugins, /h/bot2/data /x/h/bot/data /h/bot/database",
        "supybot.plugins.LLM.httpRoot: ",
        "b: 1",
    ]


async def test_other_plugins_databases_and_linked_folders_are_copied_whole(bench, file, elsewhere):
    (elsewhere / "Mine").mkdir()
    (elsewhere / "Mine" / "run.sh").touch(0o700)
    (elsewhere / "Mine" / "loop").symlink_to(elsewhere / "Mine")
    (bench.home.root / "plugins" / "Mine").symlink_to(elsewhere / "Mine")
    with closing(sqlite3.connect(bench.home.data / "Karma.db")) as db:
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE k (n); INSERT INTO k VALUES (1)")
        db.execute("INSERT INTO k VALUES (2)")  # Not committed.
        await back_up(bench.home, file)
    await restore(second := Home(elsewhere / "second"), file)
    assert column(second.data / "Karma.db", "SELECT n FROM k") == [1]
    assert (second.root / "plugins/Mine/run.sh").stat().st_mode & 0o777 == 0o700


async def test_a_backup_replaces_no_other_file(bench, file):
    (notes := file.with_name("notes.txt")).write_text("mine")
    for target, cause in [
        (notes, "is not a backup"),
        (bench.home.data / "b.zip", "part of"),
        (file.parent / "no" / "b", "no folder"),
    ]:
        with pytest.raises(ChinwagError, match=cause):
            await back_up(bench.home, target)
    with pytest.raises(ChinwagError, match="No bot has run"):
        await back_up(Home(file.parent), file)
    assert notes.read_text() == "mine"


async def test_an_older_versions_backup_is_migrated(tmp_path, elsewhere):
    database_at(tmp_path / "data" / "chinwag.db", "0014")
    file = elsewhere / "old.zip"
    assert (await back_up(Home(tmp_path), file)).revision == "0014"
    await restore(Home(tmp_path), file)
    assert column(tmp_path / "data" / "chinwag.db", "SELECT * FROM alembic_version") == [schema.REVISION]
