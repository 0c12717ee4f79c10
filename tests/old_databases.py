"""SQLite files as earlier versions left them."""

from sqlalchemy import NullPool, create_engine

from chinwag.infra.store.schema import migrate


def database_at(file, revision):
    file.parent.mkdir(parents=True, exist_ok=True)
    with create_engine(f"sqlite:///{file}", poolclass=NullPool).begin() as db:
        db.exec_driver_sql("PRAGMA journal_mode=WAL")
        migrate(db, revision)
