import sqlite3
import time
from contextlib import closing

import pytest

from chinwag.host.options import Server
from chinwag.store.database import Database
from chinwag.store.jobs import Owner, add
from chinwag.testing.stage import BOT, Stage


@pytest.mark.parametrize("without", [(), ("labeled-response", "echo-message")])
async def test_a_result_waits_for_its_channel_and_is_then_sent_once(tmp_path, without):
    async with Stage.open(tmp_path, without=without) as stage:
        network = Server.parse(stage.server.url).network
        database = Database(tmp_path / "data" / "chinwag.db")
        owner = Owner(network, "#later", "$ann", "ann", "a@host", "ann", "")
        payload = {"text": "one\ntwo", "due": time.time() - 7200}
        await database.run(lambda db: add(db, "say", owner, 0, time.time(), payload))
        database.close()
        await stage.owner.settle(BOT)
        await stage.owner.join("#later")
        await stage.command("admin join #later")
        await stage.server.until(lambda: any("one two" in line.params[-1] for line in stage.server.received))
        await stage.owner.settle(BOT)
        said = [line.params for line in stage.server.received if "one two" in line.params[-1]]
        assert said == [["#later", "ann: (2 hours late) one two"]]
    with closing(sqlite3.connect(tmp_path / "data" / "chinwag.db")) as db:
        assert not db.execute("SELECT * FROM jobs").fetchall()
