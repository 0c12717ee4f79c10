import asyncio
from zipfile import ZipFile

import pytest
from aiohttp.test_utils import unused_port
from click.testing import CliRunner
from cluster import PASSWORD
from sqlalchemy import create_engine

from chinwag.app.catalogue import TABLES
from chinwag.app.home import Home
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.memory.tables import memories
from chinwag.hosts.console import Console
from chinwag.infra.store import dialect
from chinwag.infra.store.database import database_url as setting
from chinwag.infra.store.schema import migrate
from chinwag.ops.cli import main

pytestmark = pytest.mark.databases("postgresql")
FACT = {"network": "net", "place": "", "person": "$ann", "text": "likes tea", "everywhere": True, "created": 0.1 + 0.2}


async def chinwag(*arguments, home, url=None):
    given = [*arguments, "--home", home, *([f"--set=plugins.LLM.databaseUrl={url}"] if url else [])]
    result = await asyncio.to_thread(CliRunner().invoke, main, [*map(str, given)], catch_exceptions=False)
    assert PASSWORD not in result.output
    return result.exit_code, result.output


async def everything(bench):
    await bench.engine.idle()
    return {table.name: set(await bench.rows(table)) for table in TABLES if table.name != "published_files"}


@pytest.fixture
async def file(bench, tmp_path_factory):
    """A backup, with a page of this bot's and one of another's, and a fact that was deleted."""
    run = bench.engine.services.database.run
    await bench.ask()
    await run(lambda db: [db.execute(memories.insert(), [FACT] * 2), db.execute(memories.delete().filter_by(id=2))])
    bench.home.prepare()
    for network, folder in (("net", "ours"), ("other", "theirs")):
        await bench.start(httpRoot=tmp_path_factory.mktemp(folder))
        line = Line(Place(network, "#chan"), Person("ann"), "", Room("chinwag"))
        await bench.engine.services.site.folder.add(line, {f"{folder}.html": b"text"})
    bench.home.config.write_text(f"supybot.networks: net\nsupybot.plugins.LLM.databaseUrl: {bench.database_url}\n")
    file = tmp_path_factory.mktemp("backup") / "bot.zip"
    status, said = await chinwag("backup", file, home=bench.home.root)
    assert (status, "1 published file" in said) == (0, True)
    with ZipFile(file) as archive:
        assert PASSWORD.encode() not in archive.read("chinwag-backup/manifest.json")
    return file


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_a_backup_goes_into_either_database_and_ids_go_on(bench, cluster, file, kind):
    before = await everything(bench)
    await bench.stop()
    bench.home, url = Home(file.parent / "new"), cluster.emptied() if kind == "postgresql" else ""
    status, said = await chinwag("restore", file, home=bench.home.root, url=url)
    assert (status, "databaseUrl is empty here, and was set" in said) == (0, not url)
    assert Console(bench.home, []).get(setting) == url
    await bench.start(databaseUrl=url)
    assert await everything(bench) == before
    added = await bench.engine.services.database.run(
        lambda db: db.execute(memories.insert(), FACT).inserted_primary_key
    )
    assert added == (3,)


async def test_a_database_with_rows_keeps_them_and_an_unreachable_one_changes_nothing(bench, cluster, file):
    await bench.ask("said after the backup")
    before, home, url = await everything(bench), Home(file.parent / "new"), bench.database_url
    status, said = await chinwag("restore", file, home=home.root, url=url)
    assert (status, "Only settings and files" in said, await everything(bench)) == (0, True, before)
    folders = dict(cluster.run(url, "SELECT name, folder FROM published_files"))
    assert (folders["ours.html"], "theirs" in folders["theirs.html"]) == (str(home.data / "web/llm"), True)

    configuration, nowhere = home.config.read_bytes(), url.replace(str(cluster.port), str(unused_port()))
    for command in ("restore", "backup"):
        status, said = await chinwag(command, file, home=home.root, url=nowhere)
        assert (status, "refused" in said) == (1, True)
    assert (home.config.read_bytes(), (home.data / "web/llm/ours.html").read_text()) == (configuration, "text")


async def test_an_older_database_is_backed_up_without_being_migrated(cluster, tmp_path):
    url, home = cluster.database(), Home(tmp_path / "home")
    with (engine := create_engine(url.replace("postgresql://", dialect.URL))).begin() as db:
        migrate(db, "0014")
        db.execute(memories.insert(), FACT)
    engine.dispose()
    home.prepare()
    assert (await chinwag("backup", tmp_path / "bot.zip", home=home.root, url=url))[0] == 0
    assert cluster.run(url, "SELECT * FROM alembic_version") == [("0014",)]
    url = cluster.emptied()
    assert (await chinwag("restore", tmp_path / "bot.zip", home=home.root, url=url))[0] == 0
    assert cluster.run(url, "SELECT text FROM memories") == [("likes tea",)]
