"""The facts that a channel is taught, their log of changes, and suggestions."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    """Add the three tables."""
    op.create_table(
        "facts",
        *(Column(name, Text, primary_key=True) for name in ("network", "place", "key")),
        *(Column(name, Text, nullable=False) for name in ("name", "text", "aliases")),
    )
    op.create_table(
        "fact_changes",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("network", "place", "key", "name", "action", "earlier")),
        Column("undoable", Boolean, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("person", "nick")),
        Column("at", Double, nullable=False),
    )
    op.create_index("fact_changes_by_place", "fact_changes", ["network", "place"])
    op.create_table(
        "fact_suggestions",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("network", "place", "name", "text", "person", "nick")),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
