"""Writes that nobody waits for start at once, and share a commit only if they have queued up."""

import threading
from contextlib import contextmanager

import pytest

from chinwag.infra.store.tables import opt_outs

on_both = pytest.mark.databases("sqlite", "postgresql")


@contextmanager
def held(database):
    """Keeps the database's thread busy, as a slow disk would."""
    begun, free = threading.Event(), threading.Event()
    database.later(lambda _: begun.set() or free.wait(30))
    assert begun.wait(30)
    try:
        yield
    finally:
        free.set()


def adding(person):
    return lambda db: db.execute(opt_outs.insert().values(network="n", person=person, at=0))


async def people(bench):
    return [row.person for row in await bench.rows(opt_outs)]


@on_both
async def test_writes_that_have_queued_up_share_a_commit_and_keep_their_order(bench):
    database, transactions = bench.engine.services.database, []
    with held(database):
        for work in (adding("a"), lambda db: db.execute(opt_outs.delete()), adding("b"), adding("c")):
            database.later(lambda db, work=work: (work(db), transactions.append(db.get_transaction())))
    assert await people(bench) == ["b", "c"]
    assert len(set(transactions)) == 1


@on_both
async def test_one_that_fails_takes_no_other_with_it(bench, caplog):
    database = bench.engine.services.database
    with held(database):
        for person, what in (("a", "first"), ("a", "twin"), ("b", "last")):
            database.later(adding(person), what)
    assert await people(bench) == ["a", "b"]
    assert caplog.text.count("Not saved") == caplog.text.count("Not saved (twin)") == 1
