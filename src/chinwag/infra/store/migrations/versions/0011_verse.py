"""The verse."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0011"
down_revision = "0010"

TYPES = {"text": Text, "integer": Integer, "double": Double, "boolean": Boolean}


def create(table: str, key: str, indexes: dict[str, str], **columns: str) -> None:
    """A verse's key comes first in the table's key, and in each index."""
    op.create_table(
        table,
        *(
            Column(name, Text if name in ("network", "place", "name", "noun") else Integer, primary_key=True)
            for name in f"network place {key}".split()
        ),
        *(Column(name, TYPES[kind], nullable=False) for kind, names in columns.items() for name in names.split()),
    )
    for name, names in indexes.items():
        op.create_index(f"{table}_by_{name}", table, f"network place {names}".split())


def upgrade() -> None:
    create(
        "verse_entities",
        "id",
        {"person": "person"},
        text="kind name summary attributes aliases person",
        double="created updated seen",
        boolean="active",
    )
    create(
        "verse_relations",
        "id",
        {"source": "source id", "target": "target id", "ends": "source target"},
        integer="source target",
        text="kind note",
    )
    create("verse_events", "id", {"time": "at id"}, double="at", text="summary source entities")
    create("verse_names", "name entity", {"entity": "entity"})
    create("verse_actors", "entity event", {"event": "event"})
    create(
        "verse_changes",
        "id",
        {"record": "noun record", "turn": "turn"},
        double="at",
        text="via turn nick person noun before after",
        integer="record undoes",
    )
    create("verse_counters", "noun", {}, integer="last")
    op.create_table(
        "verse_terms",
        *(Column(name, Text, primary_key=True) for name in ("network", "place", "noun", "term")),
        Column("record", Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "personas",
        *(Column(name, Text, primary_key=True) for name in ("network", "person")),
        *(Column(name, Text, nullable=False) for name in ("place", "text")),
    )
