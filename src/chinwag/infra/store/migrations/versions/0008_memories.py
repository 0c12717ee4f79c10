"""Facts about people."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0008"
down_revision = "0007"

TEXTS = ("network", "place", "person", "text")


def upgrade() -> None:
    op.create_table(
        "memories",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in TEXTS),
        Column("everywhere", Boolean, nullable=False),
        Column("created", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "memory_candidates",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in TEXTS),
        Column("mentions", Integer, nullable=False),
        Column("last_seen", Double, nullable=False),
    )
    for table in ("memories", "memory_candidates"):
        op.create_index(f"{table}_by_person", table, ["network", "person"])
    op.create_table(
        "memory_states",
        *(Column(name, Text, primary_key=True) for name in ("network", "person", "place")),
        Column("version", Text, nullable=False),
        Column("promotions", Integer, nullable=False),
    )
