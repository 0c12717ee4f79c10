"""SQLite files as earlier versions left them, and a way to compare two databases' tables."""

import json

from sqlalchemy import NullPool, TextClause, create_engine, inspect

from chinwag.infra.store.schema import migrate, revision_of


def database_at(file, revision):
    file.parent.mkdir(parents=True, exist_ok=True)
    with create_engine(f"sqlite:///{file}", poolclass=NullPool).begin() as db:
        db.exec_driver_sql("PRAGMA journal_mode=WAL")
        migrate(db, revision)


def described(part):
    """The `repr` of an index's condition is only its address."""
    return json.dumps(part, default=lambda value: str(value) if isinstance(value, TextClause) else repr(value))


def shape(db):
    """All that the database says of its tables, but for the order of their columns."""
    seen = inspect(db)
    found = {
        (kind, table): sorted(map(described, parts)) if isinstance(parts, list) else parts
        for kind in ("columns", "pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints")
        for (_, table), parts in getattr(seen, f"get_multi_{kind}")().items()
    }
    if db.dialect.name == "sqlite":
        counted = db.exec_driver_sql("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
        found["never reused"] = set(counted.scalars())
    return found | {"revision": revision_of(db)}
